"""Shots to results. The scene last used is kept at three sizes, so that only a change to it runs the estimators."""

from __future__ import annotations

import threading
from dataclasses import asdict
from typing import Any, Literal

import numpy as np

from spotlight import Result, Scene, prepare, relight, shrunk
from spotlight.studio.shot import Shot
from spotlight.studio.uploads import Uploads
from spotlight.text.options import keywords, split_keywords

Quality = Literal["preview", "screen", "full"]
PIXELS: dict[Quality, float] = {"preview": 1.2e5, "screen": 2e6, "full": np.inf}


class Renderer:
    def __init__(self, uploads: Uploads, device: str | None) -> None:
        self.uploads, self.device = uploads, device
        self._recipe: object = None
        self._scenes: dict[Quality, Scene] = {}
        self._lock = threading.Lock()

    def render(self, shot: Shot, quality: Quality) -> tuple[Result, dict[str, Any]]:
        """The result, and what the page shows of it besides."""
        image = self.uploads[shot.image].path
        once, each = split_keywords(keywords(shot.values(self.uploads)))
        with self._lock:
            if self._recipe != (image, once):
                scene = prepare(image, device=self.device, **once)
                self._recipe, self._scenes = (image, once), {q: shrunk(scene, pixels) for q, pixels in PIXELS.items()}
            if quality == "preview":
                each["steps"] = 1
            result = relight(self._scenes[quality], **each)
            return result, _placement(self._scenes["full"]) | {
                "lights": [asdict(light) for light in result.lights],
                "beta": result.beta,
                "gamma": result.gamma,
                "command": shot.command(self.uploads),
            }


def _placement(scene: Scene) -> dict[str, Any]:
    """The object's box and foot are fractions of the picture."""
    subject, size = scene.subject, (scene.camera.width, scene.camera.height)
    left, _, right, bottom = subject.box
    x, _, z = subject.caster.center
    base = scene.camera.project(np.array([x, scene.layout.ground, z]))[:2]
    foot = ((left + right) / 2, bottom) if subject.estimated else base
    box = np.divide(subject.box, size * 2)
    return {"width": size[0], "height": size[1], "box": box.tolist(), "foot": np.divide(foot, size).tolist()}
