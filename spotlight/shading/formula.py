"""The light that a formula can give. Shading is relative: open ground has 1."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import torch
from torch import Tensor

from shadows.light import Light
from shadows.shadow_map import ShadowMaps, sphere_points
from shadows.triangles import Triangles
from spotlight.networks.denoiser import DARKEST
from spotlight.shading.reflectance import dot, key_intensity

DIRECTIONS = 128  # half of them toward the sky, half toward the ground
MAP_SIZE = 192
GRAZING = 0.1
FAINTEST = 0.004  # a smaller change to the background is dropped, so that far pixels stay exactly as they were


@dataclass(frozen=True, eq=False)
class Surroundings:
    """What the object hides of the sky and of the ground. It does not depend on the light."""

    sky: ShadowMaps
    ground: ShadowMaps

    @staticmethod
    @lru_cache(maxsize=1)  # taking the old light off asks for it, and then each size of the scene does
    def of(triangles: Triangles) -> Surroundings:
        maps = ShadowMaps.along(triangles, sphere_points(DIRECTIONS), MAP_SIZE)
        return Surroundings(maps.select(slice(DIRECTIONS // 2)), maps.select(slice(DIRECTIONS // 2, None)))

    def seen_from_object(self, points: Tensor, normals: Tensor, face_normals: Tensor) -> Tensor:
        """(2, N): the cosine-weighted shares of each point's view that are sky, and ground."""
        return 2 * torch.stack([half.on_surface(points, normals, face_normals) for half in (self.sky, self.ground)])

    def hidden_from_receiver(self, points: Tensor, normals: Tensor) -> Tensor:
        """(N,): the share of each point's view that the object fills."""
        return 2 * (self.sky.blocked(points, normals) + self.ground.blocked(points, normals))


def object_shading(direct: Tensor, seen: Tensor, floor_albedo: Tensor, light: Light) -> Tensor:
    """(3, N): direct light, the visible sky, and bounce from an unshadowed floor."""
    key, ambient = key_intensity(light), 1 - light.strength
    floor = floor_albedo[:, None] * (key * max(light.direction[1], 0) + ambient)
    return torch.addcmul((key * direct).add_(seen[0], alpha=ambient), floor, seen[1])


def ground_intensity(light: Light) -> float:
    """Like `key_intensity`, but keeps the light's share, and so its shadow's depth, down to a grazing angle."""
    return light.strength / max(light.direction[1], GRAZING)


def shadow_ratio(shadow: Tensor, normals: Tensor, floor_albedo: Tensor, light: Light) -> Tensor:
    """What a guiding shadow (...) leaves of the light on receivers with the given normals (..., 3)."""
    key = dot(normals.movedim(-1, 0), light.direction).relu_().mul_(ground_intensity(light))
    sky, floor = (1 - light.strength) / 2, floor_albedo.mean() / 2
    total = torch.addcmul(key, normals[..., 1], sky - floor).add_(sky + floor)
    return 1 - key.mul_(shadow).div_(total.clamp_min_(1e-4))


def corrected(formula: Tensor, change: Tensor) -> Tensor:
    """Adds `change` to `log_shading(formula)`; where it is 0 the formula comes back exactly."""
    return torch.addcmul(formula, formula + DARKEST, change.exp().sub_(1)).relu_()
