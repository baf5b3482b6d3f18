"""Some points of the object's surface, with all of their shading that no light changes."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import torch
from torch import Tensor

from spotlight.shading.reflectance import DIELECTRIC, dot, rough_ambient, schlick


@dataclass(frozen=True, eq=False)
class Points:
    normals: Tensor  # (3, N)
    to_camera: Tensor  # (3, N)
    albedo: Tensor  # (3, N)
    roughness: Tensor  # (N,)
    metallic: Tensor  # (N,)
    seen: Tensor  # (2, N): the shares of the view that are sky, and ground
    places: Tensor  # (2, N), in the latent's window
    floor_albedo: Tensor  # (3,)
    log_old_shading: Tensor  # (3, N) for a photographed object, and (0, N) for a model
    coats: Tensor | None = None  # (C, N), as `shadows.coats` lists them

    def select(self, chosen: slice | Tensor) -> Points:
        own = ("normals", "to_camera", "albedo", "roughness", "metallic", "seen", "places", "log_old_shading")
        coats = None if self.coats is None else self.coats[:, chosen].contiguous()
        return replace(self, coats=coats, **{name: getattr(self, name)[..., chosen].contiguous() for name in own})

    @cached_property
    def guides(self) -> Tensor:
        """(G, N): with the formula, what the correction is fitted to."""
        return torch.cat([self.normals * 0.5, self.seen.sum(0, keepdim=True) * 2, self.log_old_shading[1:2]])

    @cached_property
    def of_ambient(self) -> Tensor:
        return rough_ambient(self.normals, self.to_camera, self.roughness)

    @cached_property
    def head_on(self) -> Tensor:
        """(3, N): the specular reflectance."""
        return DIELECTRIC + self.metallic * (self.albedo - DIELECTRIC)

    def upward(self, roughness: Tensor) -> Tensor:
        """(N,): how much of what each point mirrors is sky, and not floor."""
        rise = 2 * dot(self.normals, self.to_camera) * self.normals[1] - self.to_camera[1]
        return torch.sigmoid(rise / (0.04 + 0.5 * roughness**2))

    @cached_property
    def mirrored(self) -> tuple[Tensor, Tensor, Tensor]:
        """(3, N) each: a sky of 1, the floor, and the object under shading of 1, as blurry as the roughness asks."""
        facing, openness = dot(self.normals, self.to_camera), self.seen.sum(0).clamp(0, 1)
        upward = self.upward(self.roughness)
        reflectance = self.head_on + (1 - self.head_on) * schlick(facing) * (1 - self.roughness) ** 1.5
        seen = upward * openness, (1 - upward) * openness * self.floor_albedo[:, None], (1 - openness) * self.albedo
        return reflectance * seen[0], reflectance * seen[1], reflectance * seen[2]
