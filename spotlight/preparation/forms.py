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
from spotlight.io import Picture
from spotlight.preparation import model
from spotlight.preparation.body import LEAST_DIP
from spotlight.preparation.cutout import Cutout
from spotlight.preparation.footing import Footing
from spotlight.preparation.solid import KnownMaps, solid_subject
from spotlight.scene import Subject

CUTOUT_LENGTH = 0.7  # of its width, front to back
UPRIGHT = (0.65, 0.85, 1.0)  # the least, usual and greatest share of its height in the picture that is its own height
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
        self.proportions = np.array([width, height * UPRIGHT[1], CUTOUT_LENGTH * width])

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
        base = footing.base
        x, y, depth = camera.project(base).tolist()
        ground = min(footing.layout.ground, -LEAST_DIP * depth)
        if stays:
            return solid_subject(self.cutout, self.shape, camera, ground, self._known, device)

        def at_size(size: float | None) -> Subject:
            cutout = self.cutout.moved(camera, (x / camera.width, y / camera.height), size)
            scale = np.tile(np.divide(size_of(cutout.box), size_of(self.cutout.box)), 2)
            left, top, right, bottom = np.round(self.shape.crop * scale).astype(int).tolist()
            shape = replace(self.shape, crop=(left, top, max(right, left + 1), max(bottom, top + 1)))
            return solid_subject(cutout, shape, camera, ground, self._known, device)

        if height is None:
            return at_size(size)
        # Straight below the camera an upright edge has no length, but the thing still has a size.
        edge = max(y - camera.project(base + np.array([0, height, 0]))[1], 0.6 * height * camera.focal[1] / depth)
        if edge * max(self.proportions[0] / self.proportions[1], 1) > LARGEST_CUTOUT * max(camera.width, camera.height):
            raise InputError("The cutout would be far larger than the picture. Give a smaller height, in metres.")
        # Some of its height in the picture is its top, seen from above. Its estimated body tells how much.
        least, usual, most = UPRIGHT
        tall = at_size(edge / usual / camera.height).caster.vertices[:, 1].max().item() - ground
        return at_size(float(edge / np.clip(usual * tall / height, least, most) / camera.height))


Form = ModelForm | CutoutForm
