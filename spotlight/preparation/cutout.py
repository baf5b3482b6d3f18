"""A picture of an object with its alpha, and where it lies in the scene's picture."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from shadows.camera import Camera
from shadows.errors import InputError
from spotlight.estimators.ground import Fractions
from spotlight.estimators.matting import own_colors, separated
from spotlight.estimators.transparency import FAINTEST, without_shadow, without_specks
from spotlight.imaging.boxes import Box, grown, size_of, slices
from spotlight.imaging.enlarging import enlarged
from spotlight.imaging.filling import filled
from spotlight.imaging.planes import bounding_box
from spotlight.imaging.resizing import resized
from spotlight.io import Picture
from spotlight.preparation.model import usual_size


@dataclass(frozen=True, eq=False)
class Cutout:
    box: Box  # in the scene's picture, which it may overhang
    color: np.ndarray  # (h, w, 3), linear, not premultiplied, continued beyond the outline
    alpha: np.ndarray  # (h, w)
    pixel_height: np.ndarray | None = None  # (h, w)

    @classmethod
    def of(cls, picture: Picture, pixel_height: np.ndarray | None) -> Cutout:
        if picture.alpha is None or picture.alpha.max() <= FAINTEST:
            raise InputError("The cutout is wholly transparent: it holds no object. Check its alpha channel.")
        held = _box_of(picture.alpha)
        linear, alpha = without_shadow(picture.linear(held), picture.alpha[slices(held)])
        alpha = without_specks(alpha)
        own = _box_of(alpha)
        box = (held[0] + own[0], held[1] + own[1], held[0] + own[2], held[1] + own[3])
        linear, alpha = np.ascontiguousarray(linear[slices(own)]), alpha[slices(own)].copy()
        heights = None if pixel_height is None else pixel_height[slices(box)]
        return cls(box, own_colors(linear, alpha), alpha, heights)

    @classmethod
    def lifted(cls, photo: Picture, mask: np.ndarray, pixel_height: np.ndarray | None) -> tuple[Cutout, Picture]:
        """The object of a photograph, and the photograph without it."""
        box = _box_of(mask)
        around = grown(box, 6, photo.width, photo.height)
        front, back = separated(photo.linear(around), mask[slices(around)])
        heights = None if pixel_height is None else pixel_height[slices(box)]
        cutout = cls(box, front[slices(box, around)], mask[slices(box)], heights)
        return cutout, photo.patched(box, back[slices(box, around)], cutout.alpha > 0)

    def foot(self, camera: Camera) -> Fractions:
        left, _, right, bottom = self.solid_box()
        return (self.box[0] + (left + right) / 2) / camera.width, (self.box[1] + bottom) / camera.height

    def shifted(self, across: int, down: int) -> Cutout:
        left, top, right, bottom = self.box
        return replace(self, box=(left + across, top + down, right + across, bottom + down))

    def scaled(self, scale: float) -> Cutout:
        """With its box at the picture's top left."""
        width, height = (max(round(side * scale), 1) for side in size_of(self.box))
        heights = None if self.pixel_height is None else resized(self.pixel_height, width, height) * scale
        if scale > 1:
            return Cutout((0, 0, width, height), *enlarged(self.color, self.alpha, width, height), heights)
        alpha = resized(self.alpha, width, height)
        color = resized(self.color * self.alpha[..., None], width, height) / np.maximum(alpha, 1e-6)[..., None]
        return Cutout((0, 0, width, height), filled(color, alpha > 1e-3), alpha, heights)

    def moved(self, camera: Camera, foot: Fractions, size: float | None) -> Cutout:
        """With the middle of its lowest edge at `foot`, and `size` of the picture's height."""
        solid = self.solid_box()
        width, height = size_of(solid)
        scale = (size or usual_size(width / height, camera, foot)) * camera.height / height
        left = round(foot[0] * camera.width - (solid[0] + solid[2]) / 2 * scale)
        top = round(foot[1] * camera.height - solid[3] * scale)
        return self.scaled(scale).shifted(left, top)

    def solid_box(self) -> Box:
        """Within its own arrays."""
        return bounding_box(self.alpha >= 0.5 * self.alpha.max())


def _box_of(alpha: np.ndarray) -> Box:
    return grown(bounding_box(alpha > FAINTEST), 1, alpha.shape[1], alpha.shape[0])
