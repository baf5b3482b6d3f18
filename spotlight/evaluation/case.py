"""One test case, whichever set it comes from."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from shadows.light import Light
from spotlight.scene import Scene


@dataclass(frozen=True, eq=False)
class Task:
    """What `relight` is given."""

    scene: Scene
    light: Light
    other_light: Light | None = None  # that of the case's `other` picture, if a method is to render it too
    options: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Case:
    """Pictures are (H, W, 3) display values in [0, 1]."""

    name: str
    truth: np.ndarray
    mask: np.ndarray  # (H, W): the object's coverage
    background: np.ndarray | None  # None for a photographed object, of which only the object is scored
    other: np.ndarray | None  # the truth under another light, to score light control
    task: Callable[[str | None], Task]  # given a device; not called when another method's pictures are scored
