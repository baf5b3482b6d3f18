"""The relit object and its shadow, as a patch on the background. It is painted band by band, as it is saved or read."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from spotlight.composite import kernels
from spotlight.composite.figure import Figure, RelitObject
from spotlight.composite.filmed import Filmed, steepened
from spotlight.composite.finish import Finish
from spotlight.composite.mirror import Mirrored
from spotlight.composite.mixing import mixed
from spotlight.composite.reflection import Reflected
from spotlight.composite.stretched import Stretched
from spotlight.estimators.film import Film
from spotlight.imaging.boxes import Box, overlap, size_of, slices, union
from spotlight.imaging.color import DISPLAY_GAMMA, LUMA, to_linear, to_srgb
from spotlight.imaging.planes import bounding_box
from spotlight.io import Picture
from spotlight.io.bands import each_band
from spotlight.lighting.guide import Relit
from spotlight.scene import Scene

LAST_REACH = 0.05  # of `Stage.reach`, over which all that is left of a shadow on a backdrop goes


def shadow_opacity(ratio: Tensor, linear: bool) -> Tensor:
    """(1, h, w): the alpha of black that darkens as `ratio` does. Ordinary files are composited on coded values."""
    remaining = torch.tensordot(ratio.new_tensor(LUMA[None]), ratio, 1).clamp_(0, 1)
    return torch.where(remaining > 1 - 1e-6, 0, 1 - (remaining if linear else remaining ** (1 / DISPLAY_GAMMA)))


class RelitPatch:
    def __init__(self, scene: Scene, relits: Sequence[Relit], weights: Sequence[float], finish: Finish) -> None:
        self.scene, self.weights = scene, weights
        whole = (0, 0, scene.camera.width, scene.camera.height)
        self.figure: Figure = RelitObject(scene, relits, weights, finish)
        if scene.pieces and scene.site is not None and scene.site.film != Film():
            self.figure = Filmed(self.figure, scene, scene.site.film, scene.camera.width / scene.site.camera.width)
        if any(finish.mirrors):
            self.figure = Mirrored(self.figure, scene, finish.mirrors)
        elif finish.reflection:
            self.figure = Reflected(self.figure, scene, finish.reflection)
        self._scenes = [Stretched(relit.scene_ratio, whole) for relit in relits if relit.scene_ratio is not None]
        ratios = [relit.ratio for relit in relits]
        if scene.pieces and scene.site is not None and (contrast := scene.site.film.contrast):
            ratios = [steepened(ratio, contrast) for ratio in ratios]
        if scene.stage.is_backdrop:  # whatever a backbone did, the frame has exactly the backdrop's colour
            kept = (scene.stage.reach / LAST_REACH).clamp_max_(1)
            ratios = [(ratio - 1).mul_(kept).add_(1) for ratio in ratios]
        if scene.transparent:
            ratios = [shadow_opacity(mixed(ratios, weights), scene.background.is_hdr)]
        elif not self._scenes:
            ratios = [mixed(ratios, weights)]
        self._shadows = [Stretched(ratio, scene.stage.box) for ratio in ratios]
        untouched = 0 if scene.transparent else 1
        self.box = whole if self._scenes else self._changed_box(np.any(self._shadows[0].planes != untouched, 0))
        self.alpha = None if scene.background.alpha is None else self._alpha(scene.background.alpha)

    def picture(self) -> Picture:
        return self.scene.background.with_patch(self, self.alpha)

    def paint(self, part: Box, linear: np.ndarray, changed: np.ndarray, covers: Box) -> None:
        scene, figure = self.scene, self.figure
        if not scene.transparent:
            ratio = self.ratio(part, linear[slices(part, covers)])
            kernels.multiply(linear, changed, part[1] - covers[1], part[0] - covers[0], ratio)
        if own := overlap(part, figure.box):
            color, share = figure.color(own), figure.alpha[slices(own, figure.box)]
            if self.alpha is not None:
                share = np.minimum(share / np.maximum(self.alpha[slices(own)], 1e-6), 1)
            if scene.transparent and not scene.background.is_hdr:  # the shadow's black is mixed in coded values
                edge = np.nonzero((share > 0) & (share < 1))
                color[edge], share[edge] = to_linear(to_srgb(color[edge]) * share[edge][:, None]), 1
            kernels.lay_over(linear, changed, own[1] - covers[1], own[0] - covers[0], color, kernels.contiguous(share))

    def ratio(self, box: Box, background: np.ndarray) -> np.ndarray:
        """What multiplies the linear `background` of a box."""
        if not self._scenes:
            return self._shadows[0].over(box)
        ratios = [each.over(box) for each in self._scenes]
        for ratio, shadow in zip(ratios, self._shadows, strict=True):
            if not self.scene.background.is_hdr:
                kernels.short_of_white(ratio, kernels.contiguous(background))
            if part := overlap(box, shadow.covers):
                ratio[slices(part, box)] *= shadow.over(part)
        return mixed(ratios, self.weights)

    def _changed_box(self, changed: np.ndarray) -> Box:
        """The box that holds the object and all that `changed` marks on the stage."""
        stage, own = self.scene.stage.box, self.figure.box
        if not changed.any():
            return own
        scale = np.tile(np.divide(size_of(stage), changed.shape[::-1]), 2)
        found = (np.add(bounding_box(changed), (-1, -1, 1, 1)) * scale).round().astype(int) + stage[:2] * 2
        return union(own, tuple(found.clip(stage[:2] * 2, stage[2:] * 2).tolist()))

    def _alpha(self, behind: np.ndarray) -> np.ndarray:
        (left, top, right, _), figure, transparent = self.box, self.figure, self.scene.transparent
        alpha = np.zeros(behind.shape, np.float32) if transparent else behind.copy()

        def fill(rows: slice) -> None:
            band = left, top + rows.start, right, top + rows.stop
            if transparent:
                alpha[slices(band)] = self._shadows[0].over(band)[..., 0]
            if own := overlap(band, figure.box):
                under = alpha[slices(own)]
                under += figure.alpha[slices(own, figure.box)] * (1 - under)
                under.clip(0, 1, out=under)

        each_band(fill, *size_of(self.box)[::-1])
        return alpha
