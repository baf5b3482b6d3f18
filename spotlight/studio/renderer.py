"""Shots to results. The scene last used is kept at three sizes, so that only a change to it runs the estimators."""

from __future__ import annotations

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from logging.handlers import BufferingHandler
from typing import Any, Literal

import numpy as np

from spotlight import Result, Scene, relight, shrunk
from spotlight.options import BackgroundOptions, only
from spotlight.serving.scenes import Scenes
from spotlight.studio.drawing import drawing_of
from spotlight.studio.selection import Selector
from spotlight.studio.shot import Shot
from spotlight.studio.uploads import Uploads
from spotlight.text.options import keywords, split_keywords

Quality = Literal["preview", "screen", "full"]
PIXELS: dict[Quality, float] = {"preview": 1.2e5, "screen": 2e6, "full": np.inf}


class Renderer:
    def __init__(self, uploads: Uploads, device: str | None) -> None:
        self.uploads, self.device = uploads, device
        self._scenes = Scenes()
        self._selector = Selector(self._scenes)
        self._recipe: object = None
        self._sizes: dict[Quality, Scene] = {}
        self._lock = threading.RLock()
        self._log: list[logging.LogRecord] = []

    def render(self, shot: Shot, quality: Quality) -> tuple[Result, dict[str, Any]]:
        """The result, and what the page shows of it besides."""
        each = self._options(shot)[1]
        if quality == "preview":
            each["steps"] = 1
        with self._lock, _warnings() as self._log:
            if shot.strokes:
                each["shadow"] = self.drawing(shot)
            result = relight(self._prepared(shot)[quality], **each)
            if quality == "screen" and result.scene.grows:
                # Previews keep the frame on show. One that grew with each would be slow, and move under the pointer.
                self._sizes["preview"] = shrunk(replace(result.scene, grows=False), PIXELS["preview"])
        return result, _placement(result.scene) | {
            "lights": [asdict(light) for light in result.lights],
            "options": {"beta": result.beta, "gamma": result.gamma, "reflection": result.finish.reflection}
            | {"camera_height": round(room.camera_height, 2) if (room := self._scenes.last_room) else None},
            "stance": result.scene.stance,
            "doubts": result.doubts,
            "command": shot.command(self.uploads),
        }

    def logged(self, package: str) -> list[str]:
        """Its warnings during the last render, which may still be running."""
        return [record.getMessage() for record in self._log if record.name.startswith(package)]

    def drawing(self, shot: Shot) -> np.ndarray:
        return drawing_of(shot.strokes, self._prepared(shot)["full"])

    def selection(self, shot: Shot) -> np.ndarray:
        """The mask that the command is given, or else what it would take. It is in the frame of the input."""
        image, once = self.uploads[shot.image].path, self._options(shot)[0]
        background = only(BackgroundOptions, once) | {"device": self.device, "camera_height": None}
        with self._lock:
            if shot.composed:
                return self._selector.composed(image, once.get("mask"), shot.picks, **background)
            picked = {name: once[name] for name in ("mask", "point", "box") if name in once}
            return self._selector.taken(image, **picked, **background)

    def _options(self, shot: Shot) -> tuple[dict[str, Any], dict[str, Any]]:
        return split_keywords(keywords(shot.values(self.uploads)))

    def _prepared(self, shot: Shot) -> dict[Quality, Scene]:
        image, once = self.uploads[shot.image].path, self._options(shot)[0]
        with self._lock:
            if self._recipe != (recipe := (image, once, shot.picks)):
                composed: dict[str, Any] = {"mask": self.selection(shot)} if shot.composed else {}
                scene = self._scenes.prepared(image, device=self.device, **once | composed)
                self._recipe, self._sizes = recipe, {quality: shrunk(scene, count) for quality, count in PIXELS.items()}
            return self._sizes


@contextmanager
def _warnings() -> Iterator[list[logging.LogRecord]]:
    """What the package logs meanwhile, which would otherwise reach only the terminal."""
    logger, handler = logging.getLogger("spotlight"), BufferingHandler(100)
    handler.setLevel(logging.WARNING)
    logger.addHandler(handler)
    try:
        yield handler.buffer
    finally:
        logger.removeHandler(handler)


def _placement(scene: Scene) -> dict[str, Any]:
    """Boxes, places and sizes are fractions of the picture."""
    size = scene.camera.width, scene.camera.height
    boxes = [np.divide(each.subject.box, size * 2).tolist() for each in (scene, *(own.scene for own in scene.pieces))]
    pieces = [
        {
            "box": box,
            "at": np.round(own.foot, 3).tolist(),
            "size": round(box[3] - box[1], 3),
            "height": round(own.height, 2),
        }
        for own, box in zip(scene.pieces, boxes[1:], strict=True)
    ]
    return {"width": size[0], "height": size[1], "box": boxes[0], "pieces": pieces}
