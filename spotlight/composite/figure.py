"""The relit object as it is laid over the background."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from shadows.coats import SHINE
from spotlight.composite import kernels
from spotlight.composite.finish import Finish
from spotlight.composite.mixing import mixed
from spotlight.composite.stretched import Stretched
from spotlight.composite.true_color import TrueColor
from spotlight.imaging.boxes import Box, slices
from spotlight.lighting.guide import Relit
from spotlight.scene import Scene

KNEE = 0.88  # brighter values roll off toward white instead of clipping
BRIGHTEST = float(np.finfo(np.float32).max)


class Figure(Protocol):
    box: Box
    alpha: np.ndarray  # (h, w), over the box

    def color(self, box: Box) -> np.ndarray:
        """A new array of linear colours, not premultiplied, over part of its box."""


class RelitObject:
    def __init__(self, scene: Scene, relits: Sequence[Relit], weights: Sequence[float], finish: Finish) -> None:
        self.subject, self.weights, self.amount = scene.subject, weights, finish.amount
        self.box, self.alpha = scene.subject.box, scene.subject.alpha
        # Glass is nearly transparent, so a highlight on it must be far brighter than white to show at all.
        coats = [piece.scene.subject.surface.coats for piece in scene.pieces]
        has_glass = any(each is not None and each[..., SHINE].max() > 1.01 for each in coats)
        self.white = BRIGHTEST if scene.background.is_hdr or has_glass else 1.0
        self._lights = [(Stretched(each.shading, self.box), Stretched(each.highlights, self.box)) for each in relits]
        self._true = TrueColor(scene.subject, relits, weights, finish.tint, self.white) if finish.true_color else None

    def color(self, box: Box) -> np.ndarray:
        if self.subject.pixels is None or (self.amount == 1 and self._true is None):
            return self._shaded(box)
        before = self.subject.pixels[slices(box, self.box)]
        after = self._shaded(box) if self._true is None else self._true.color(before, box)
        return before + np.float32(self.amount) * (after - before)

    def _shaded(self, box: Box) -> np.ndarray:
        """Each light is rolled off by itself, so they mix as their pictures do."""
        # A model clips as in any renderer; a photographed product must keep its hue.
        knee = KNEE if self.subject.estimated and self.white == 1 else self.white
        albedo, colors = kernels.contiguous(self.subject.albedo[slices(box, self.box)]), []
        for shading, highlights in self._lights:
            colors.append(shading.over(box))
            kernels.shade(albedo, colors[-1], highlights.over(box), knee, self.white)
        return mixed(colors, self.weights)
