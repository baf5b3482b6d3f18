"""Prepared scenes, kept so that a repeated picture costs only its light."""

from __future__ import annotations

import hashlib
import os
from collections import OrderedDict
from collections.abc import Hashable
from pathlib import Path
from typing import Any

import numpy as np

from shadows import files_read
from spotlight import Scene, prepare

MOST_SCENES = 8
MOST_PIXELS = 50e6  # in all, though the newest scene is kept whatever its size


class Scenes:
    """Those used longest ago make room. It is for one thread at a time."""

    def __init__(self) -> None:
        self._kept: OrderedDict[Hashable, Scene] = OrderedDict()

    def find(self, image: Any, **options: Any) -> tuple[Hashable, Scene | None]:
        """The key of these inputs, which goes by their contents, and their scene if it is kept."""
        key = _contents(image), frozenset((name, _contents(value)) for name, value in options.items())
        if key in self._kept:
            self._kept.move_to_end(key)
        return key, self._kept.get(key)

    def keep(self, key: Hashable, scene: Scene) -> Scene:
        self._kept[key] = scene
        while len(self._kept) > MOST_SCENES or (len(self._kept) > 1 and self._pixels() > MOST_PIXELS):
            self._kept.popitem(last=False)
        return scene

    def prepared(self, image: Any, **options: Any) -> Scene:
        key, scene = self.find(image, **options)
        return scene or self.keep(key, prepare(image, **options))

    def _pixels(self) -> int:
        return sum(scene.camera.width * scene.camera.height for scene in self._kept.values())


def _contents(value: Any) -> Hashable:
    if isinstance(value, np.ndarray):
        return value.shape, value.dtype.str, hashlib.sha256(np.ascontiguousarray(value).data).digest()
    if isinstance(value, Path):
        main, *sides = files_read(value)
        return main.suffix.lower(), _digest(main), *((os.path.relpath(at, main.parent), _digest(at)) for at in sides)
    return repr(value)


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
