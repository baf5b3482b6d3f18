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
            "options": {"beta": result.beta, "gamma": result.gamma, "reflection": result.finish.reflection},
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
        background = only(BackgroundOptions, once) | {"device": self.device}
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
                composed = {"mask": self.selection(shot)} if shot.composed else {}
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
    """The object's box and foot are fractions of the picture."""
    subject, size = scene.subject, (scene.camera.width, scene.camera.height)
    left, _, right, bottom = subject.box
    x, _, z = subject.caster.center
    base = scene.camera.project(np.array([x, scene.layout.ground, z]))[:2]
    foot = ((left + right) / 2, bottom) if subject.estimated else base
    box = np.divide(subject.box, size * 2)
    return {"width": size[0], "height": size[1], "box": box.tolist(), "foot": np.divide(foot, size).tolist()}
