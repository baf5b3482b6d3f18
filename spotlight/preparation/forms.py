"""A model or a cutout before it has a place: how much room it needs, and its subject once it has one."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

import numpy as np
import torch

from shadows.camera import Camera
from shadows.errors import InputError
from shadows.mesh import Mesh
from shadows.primitives import placed, standing
from spotlight.estimators.shape import estimate_shape
from spotlight.imaging.boxes import size_of
from spotlight.imaging.planes import reframed
from spotlight.io import Picture
from spotlight.preparation import model
from spotlight.preparation.body import LEAST_DIP
from spotlight.preparation.cutout import Cutout
from spotlight.preparation.footing import Footing
from spotlight.preparation.solid import KnownMaps, solid_subject
from spotlight.scene import Subject

CUTOUT_LENGTH = 0.7  # of its width, front to back
LARGEST_CUTOUT = 4.0  # of the picture's longer side


class _Form:
    proportions: np.ndarray  # width, height and length

    def extents(self, camera: Camera, depths: np.ndarray, height: float | None, size: float | None) -> np.ndarray:
        """(N, 3), roughly, at each depth. `height` is in the room's units, and `size` a fraction of the picture's."""
        if height is not None:
            return np.tile(self.proportions * (height / self.proportions[1]), (len(depths), 1))
        wide, high, long = self.proportions
        upright = np.hypot(high, 0.45 * long)  # as it is seen from a little above
        size = size or model.usual_size(wide / upright, camera, (0.5, 1))
        return np.outer(depths * size * camera.height / camera.focal[1] / upright, self.proportions)


class ModelForm(_Form):
    forward = 0.0

    def __init__(self, mesh: Mesh, yaw: float) -> None:
        self._mesh, self._yaw, self.own_height = mesh, yaw, float(np.ptp(mesh.bounds[:, 1]))

    @cached_property
    def _turned(self) -> Mesh:
        # Turned about the middle of its own base, so that it does not wander as it turns.
        return placed(standing(self._mesh), turn=(0, self._yaw, 0))

    @cached_property
    def proportions(self) -> np.ndarray:  # type: ignore[override]
        return np.ptp(self._turned.bounds, axis=0)

    def extents(self, camera: Camera, depths: np.ndarray, height: float | None, size: float | None) -> np.ndarray:
        self._check(height)
        return super().extents(camera, depths, height, size)

    def subject(
        self,
        camera: Camera,
        footing: Footing,
        height: float | None,
        size: float | None,
        stays: bool,
        device: torch.device,
    ) -> Subject:
        self._check(height)
        if height is None:
            return model.draw_model(model.sized(self._turned, camera, footing.base, size), camera, device)
        mesh = placed(self._turned, footing.base, height / self.proportions[1])
        if camera.project(mesh.vertices)[:, 2].min() <= 0.02 * np.linalg.norm(footing.base):
            raise InputError(
                "The model is so large that it reaches the camera. Give a smaller height, or move it further away."
            )
        return model.draw_model(mesh, camera, device)

    def _check(self, height: float | None) -> None:
        if height is not None and self.proportions[1] < 1e-6:
            raise InputError("The model is flat, so it has no height to go by. Give size, or stand it up with up.")


class CutoutForm(_Form):
    forward = 0.5  # its foot is the front of its base
    own_height = None

    def __init__(self, source: Picture, known: KnownMaps, pretrained: bool, device: torch.device) -> None:
        self.cutout, self._known = Cutout.of(source, known.pixel_height), known
        self.shape = estimate_shape(self.cutout.color, self.cutout.alpha, device, pretrained)
        width, height = size_of(self.cutout.solid_box())
        self.proportions = np.array([width, height * self._upright, CUTOUT_LENGTH * width])

    @cached_property
    def _upright(self) -> float:
        """The share of its height in the picture that is its own height. The rest is its top, seen from above."""
        shape, alpha = self.shape, self.cutout.alpha
        solid = reframed(alpha, (0, 0, *size_of(self.cutout.box)), shape.crop, shape.height.shape, extend=False)
        tallest = np.quantile(shape.height[solid >= 0.5 * solid.max()], 0.995) * size_of(shape.crop)[0]
        share = tallest * np.cos(np.radians(shape.pitch)) / size_of(self.cutout.solid_box())[1]
        return float(np.clip(1.1 * share, 0.6, 1))  # a network that is unsure of heights lowers the highest

    def subject(
        self,
        camera: Camera,
        footing: Footing,
        height: float | None,
        size: float | None,
        stays: bool,
        device: torch.device,
    ) -> Subject:
        """If it `stays`, it keeps the place and the size that it has in its own picture."""
        cutout, shape, base = self.cutout, self.shape, footing.base
        if not stays:
            x, y, depth = camera.project(base).tolist()
            if height is not None:
                size = (y - float(camera.project(base + np.array([0, height, 0]))[1])) / self._upright / camera.height
                # Straight below the camera an upright edge has no length, but the thing still has a size.
                size = max(size, 0.6 * height * camera.focal[1] / depth / camera.height)
            longest = (size or 0) * camera.height * max(self.proportions[0] / self.proportions[1], 1)
            if height is not None and longest > LARGEST_CUTOUT * max(camera.width, camera.height):
                raise InputError("The cutout would be far larger than the picture. Give a smaller height, in metres.")
            cutout = cutout.moved(camera, (x / camera.width, y / camera.height), size)
            scale = np.tile(np.divide(size_of(cutout.box), size_of(self.cutout.box)), 2)
            left, top, right, bottom = np.round(shape.crop * scale).astype(int).tolist()
            shape = replace(shape, crop=(left, top, max(right, left + 1), max(bottom, top + 1)))
        ground = min(footing.layout.ground, -LEAST_DIP * float(camera.project(footing.base)[2]))
        return solid_subject(cutout, shape, camera, ground, self._known, device)


Form = ModelForm | CutoutForm
