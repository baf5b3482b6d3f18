"""The part of a scene that a large backbone sees. It does not depend on the light, so nothing jumps in a sweep."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from shadows.vectors import unit
from spotlight.backbones.background import background_shading
from spotlight.backbones.large.frame import Frame, Maps
from spotlight.imaging.boxes import Box, grown, size_of, slices
from spotlight.imaging.filling import filled
from spotlight.imaging.planes import as_planes, reframed
from spotlight.lighting.guide import Guide
from spotlight.scene import Scene

SIDE = 512  # the size that the models were trained at
CELL = 8
WIDEST, TIGHTEST = 2.8, 1.15  # the crop's side, in object sizes
GROUND_ROUGHNESS = 0.7
USUAL_DISTANCE = 3.0  # metres to the object, where the scene's own units are unknown
INDOOR_DISTANCES = (0.3, 15.0)  # ZeroComp has seen only rooms, and clips depth at 20 m


@dataclass(frozen=True, eq=False)
class Crop:
    scene: Scene
    box: Box  # in the picture, which it may overhang
    size: tuple[int, int]

    @classmethod
    def around_object(cls, scene: Scene) -> Crop:
        """A square with room for the shadow on every side, kept inside the picture as far as the object allows."""
        left, top, right, bottom = scene.subject.box
        extent, limits = max(right - left, bottom - top), (scene.camera.width, scene.camera.height)
        side = math.ceil(min(WIDEST * extent, max(min(limits), TIGHTEST * extent)))
        # A shadow lies round the foot, so the centre is below the object's own, if the object still fits.
        middle = (left + right) / 2, min((top + 3 * bottom) / 4, top + (side - 0.1 * extent) / 2)
        spare = np.subtract(limits, side)
        x, y = np.subtract(middle, side / 2).clip(spare.clip(max=0), spare.clip(min=0)).round().astype(int).tolist()
        return cls(scene, (x, y, x + side, y + side), (SIDE, SIDE))

    @classmethod
    def whole(cls, scene: Scene) -> Crop:
        sides = scene.camera.width, scene.camera.height
        width, height = (max(round(SIDE * side / max(sides) / CELL), 1) * CELL for side in sides)
        return cls(scene, (0, 0, *sides), (width, height))

    @property
    def fov(self) -> float:
        return math.degrees(2 * math.atan(size_of(self.box)[0] / 2 / self.scene.camera.focal[0]))

    @cached_property
    def alpha(self) -> np.ndarray:
        return self.of(self.scene.subject.alpha, self.scene.subject.box, extend=False)

    @cached_property
    def albedo(self) -> np.ndarray:
        """The object's. A photographed one may pass 1."""
        return self._of_object(self.scene.subject.albedo, self.scene.subject.alpha)

    @cached_property
    def frame(self) -> Frame:
        scene, layout, surface = self.scene, self.scene.layout, self.scene.subject.surface
        whole, coverage = (0, 0, scene.camera.width, scene.camera.height), surface.coverage.cpu().numpy()
        depth, normals, roughness, metallic = (
            self._of_object(values.cpu().numpy(), coverage)
            for values in (surface.depth, surface.normals, surface.roughness, surface.metallic)
        )
        metres, plain = self._metres_per_unit(), np.ones_like(self.alpha)
        background, albedo = self._background()

        def maps(depth: np.ndarray, normals: np.ndarray, albedo: np.ndarray, *finish: np.ndarray) -> Maps:
            values = depth * metres, unit(normals) @ scene.camera.to_level, albedo.clip(0, 1), *finish
            return Maps(*map(as_planes, values))

        geometry = 1 / self.of(1 / layout.depth, whole), self.of(layout.normals, whole)
        behind = maps(*geometry, albedo, plain * GROUND_ROUGHNESS, plain * 0)
        own = maps(depth, normals, self.albedo, roughness, metallic)
        return Frame(as_planes(background), behind, own, as_planes(self.alpha))

    def shadows(self, guides: Sequence[Guide]) -> Tensor:
        """(L, 2, 1, H, W): each guide's shadow and negative shadow."""
        pairs = [shadow.cpu().numpy() for guide in guides for shadow in (guide.shadow, guide.negative_shadow)]
        return torch.stack([as_planes(self.of(shadow, self.scene.stage.box)) for shadow in pairs]).unflatten(0, (-1, 2))

    def of(self, values: np.ndarray, covers: Box, extend: bool = True) -> np.ndarray:
        return reframed(np.ascontiguousarray(values), covers, self.box, self.size, extend)

    def _of_object(self, values: np.ndarray, coverage: np.ndarray) -> np.ndarray:
        return self.of(filled(values, coverage > 0), self.scene.subject.box)

    def _background(self) -> tuple[np.ndarray, np.ndarray]:
        """The linear picture and its albedo. A cutout alone stands on a neutral floor."""
        scene, stage = self.scene, self.scene.stage
        irradiance, albedo = stage.irradiance.cpu().numpy(), self.of(stage.albedo.cpu().numpy(), stage.box)
        whole = (0, 0, scene.camera.width, scene.camera.height)
        seen = grown(self.box, 0, *whole[2:])
        picture = self.of(scene.background.linear(seen), seen)
        if scene.background.alpha is not None:
            opacity = self.of(scene.background.alpha[slices(seen)], seen)[..., None]
            picture = opacity * picture + (1 - opacity) * stage.floor_albedo.cpu().numpy() * irradiance
        if stage.shading is None:
            return picture, picture / irradiance / self.of(scene.derived(background_shading), whole)[..., None]
        on_stage = self.of(np.ones(stage.reach.shape, np.float32), stage.box, extend=False)[..., None] > 0.99
        return picture, np.where(on_stage, albedo, picture / irradiance)

    def _metres_per_unit(self) -> float:
        """Given depth is taken to be in metres if that is plausible. Estimated depth has no scale of its own."""
        distance = float(np.linalg.norm(self.scene.subject.caster.center))
        known = self.scene.layout.measured and INDOOR_DISTANCES[0] <= distance <= INDOOR_DISTANCES[1]
        return 1.0 if known else USUAL_DISTANCE / distance
