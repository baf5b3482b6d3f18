"""One light as it is handed to a backbone, and what comes back."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import torch
import torch.nn.functional as F
from torch import Tensor

from shadows.light import Light
from shadows.receiver import Receiver
from shadows.shadow_map import ShadowMaps
from spotlight.scene import Scene

SOFT, LARGE_STAGE = 5.0, 7e5  # degrees, and pixels


@dataclass(frozen=True, eq=False)
class Guide:
    """One light, and the shadows that steer a backbone toward it. Maps are (h, w), over the stage."""

    scene: Scene
    light: Light
    opposite: bool  # the negative branch has the opposite light's shadow; otherwise it has none
    drawn: Tensor | None = None  # replaces the rendered shadow
    weight: float = 1.0  # relative to the other lights of the same picture
    others: tuple[Guide, ...] = ()  # the same light on the other pieces of a room

    @cached_property
    def maps(self) -> ShadowMaps:
        return ShadowMaps.of_light(self.scene.subject.caster, self.light)

    def among(self, others: Sequence[Guide]) -> Guide:
        guide = replace(self, others=tuple(others))
        vars(guide)["maps"] = self.maps
        return guide

    def direct(self, points: Tensor, normals: Tensor, face_normals: Tensor) -> Tensor:
        """(N,): the cosine-weighted light that reaches points of the object, past itself and the other pieces."""
        return self.past_others(self.maps.on_surface(points, normals, face_normals), points, normals, face_normals)

    def past_others(self, direct: Tensor, points: Tensor, normals: Tensor, face_normals: Tensor) -> Tensor:
        """`direct`, changed in place, less the other pieces' shadows."""
        for other in self.others:
            # Lifted as on the other's own surface, where the two touch.
            lift = 1.8 * other.maps.triangles.radius / other.maps.maps.shape[1]
            lifted = points.add(face_normals, alpha=lift)
            direct *= 1 - other.maps.on_receiver(lifted, normals, torch.full_like(direct, lift / 3))
        return direct

    @cached_property
    def shadow(self) -> Tensor:
        stage = self.scene.stage
        if self.drawn is not None:
            return self.drawn * stage.reach
        if self.light.softness < SOFT or stage.reach.numel() < LARGE_STAGE or self.scene.subject.estimated:
            return stage.receiver.shadow(self.maps) * stage.reach
        # A shadow this soft is found at every other pixel.
        half = Receiver(*(values[::2, ::2] for values in vars(stage.receiver).values())).shadow(self.maps)
        rows, columns = stage.reach.shape
        whole = F.interpolate(
            half[None, None], [2 * side - 1 for side in half.shape], mode="bilinear", align_corners=True
        )
        return F.pad(whole, (0, 1 - columns % 2, 0, 1 - rows % 2), "replicate")[0, 0] * stage.reach

    @cached_property
    def negative_shadow(self) -> Tensor:
        if not self.opposite:
            return torch.zeros_like(self.scene.stage.reach)
        return Guide(self.scene, self.light.opposite(), opposite=False).shadow

    def release(self) -> None:
        """Drop the shadow maps, which are large: a sweep's results would otherwise hold one set each."""
        vars(self).pop("maps", None)


@dataclass(frozen=True, eq=False)
class Relit:
    """A scene under one light, in linear values: object = albedo × shading + highlights; background × ratio."""

    shading: Tensor  # (3, h, w), over the subject's box at any resolution, and filled in beyond its outline
    highlights: Tensor  # (3, h, w), likewise
    ratio: Tensor  # (3, h, w), over the stage at the receiver's resolution; exactly 1 where nothing changes
    scene_ratio: Tensor | None = None  # (3, h, w), over the whole picture; multiplies the background too
