"""The options of `prepare` that say where things are."""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import Any, Literal

import numpy as np

from shadows.errors import InputError
from spotlight.options import Numbers, SceneOptions, Stance

__all__ = ["Numbers", "Placement"]


@dataclass(frozen=True)
class Placement:
    """Where the object is, and how the camera sees it. None leaves a value to be found."""

    point: tuple[float, ...] | None
    box: tuple[float, ...] | None
    at: tuple[float, float] | None
    size: float | None
    yaw: float | None
    pose: np.ndarray | None
    up: Literal["y", "z"]
    fov: float | None
    pitch: float | None
    stance: Stance | None

    def __post_init__(self) -> None:
        if self.pose is not None and any(value is not None for value in (self.at, self.size, self.yaw)):
            raise InputError("pose already places the model. Leave out at, size and yaw, or leave out pose.")

    @classmethod
    def of(cls, options: SceneOptions) -> Placement:
        """From options that are checked and complete."""
        values: dict[str, Any] = dict(options)
        return cls(**{field.name: values[field.name] for field in fields(cls)})
