"""What lies round the subject: a floor, perhaps a wall or a table's edge, and other things with their shadows."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np
import torch
from numpy.random import Generator

from shadows.camera import Camera
from shadows.light import Light
from shadows.mesh import Mesh
from shadows.primitives import placed
from shadows.raster import rasterize
from shadows.shadow_map import ShadowMaps
from shadows.triangles import Triangles
from spotlight.imaging.planes import blurred
from spotlight.imaging.resizing import resized
from spotlight.shading.formula import ground_intensity
from spotlight.shading.reflectance import key_intensity
from spotlight.training.photographs.assets import Assets
from spotlight.training.photographs.lighting import Setup
from spotlight.training.photographs.radiosity import UP
from spotlight.training.photographs.subjects import random_subject
from spotlight.training.synthetic.textures import noise, random_color

FAR = 60.0


@dataclass(frozen=True, eq=False)
class Surfaces:
    """One point for each pixel of the empty frame."""

    points: np.ndarray  # (H, W, 3)
    normals: np.ndarray
    on_wall: np.ndarray  # (H, W) bool
    open_air: np.ndarray  # (H, W) bool: beyond the floor's end, where no shadow falls
    focal: float

    @classmethod
    def random(
        cls, rng: Generator, camera: Camera, subject: Mesh, wall: bool, rays: np.ndarray | None = None
    ) -> Surfaces:
        rays, (low, _) = camera.rays() if rays is None else rays, subject.bounds
        distance = np.minimum(low[1] / np.minimum(rays[..., 1], -1e-6), FAR)
        angle = rng.choice([0, rng.uniform(-0.6, 0.6)])
        facing = np.array([np.sin(angle), 0, np.cos(angle)], np.float32)
        back = float((subject.vertices @ facing).min()) - 0.1 - rng.exponential(0.7)
        beyond = (rays @ facing * distance < back) & (wall or rng.random() < 0.22)
        on_wall = beyond & wall
        distance = np.where(on_wall, back / np.minimum(rays @ facing, -1e-3), distance)
        normals = np.where(on_wall[..., None], facing, UP)
        return cls(
            rays * distance[..., None], normals, on_wall, (beyond | (distance >= FAR)) & ~on_wall, camera.focal[0]
        )

    def shadow(self, caster: Triangles, light: Light) -> np.ndarray:
        """(H, W, 1). A soft one is found at half the size."""
        step = 1 if light.softness < 2.5 else 2
        size = self.points.shape[1] // step, len(self.points) // step
        points, normals = (torch.from_numpy(resized(each, *size)).flatten(0, 1) for each in (self.points, self.normals))
        maps = ShadowMaps.of_light(caster, light, texels=500_000)
        shadow = maps.on_receiver(points, normals, points.norm(dim=1) * step / (2 * self.focal)).view(size[::-1])
        return (resized(shadow.numpy(), *self.points.shape[1::-1]) * ~self.open_air)[..., None]

    def facing(self, light: Light) -> np.ndarray:
        """(H, W, 1): the key's shading, where open ground has 1."""
        return ((self.normals @ np.array(light.direction, np.float32)).clip(0) / max(light.direction[1], 0.1)).clip(
            0, 2
        )[..., None]


def albedo_of(rng: Generator, assets: Assets, surfaces: Surfaces, kind: str) -> np.ndarray:
    """(H, W, 3), with the uneven light of a real place in it."""
    height, width = surfaces.on_wall.shape
    uneven = cv2.resize(rng.normal(0, rng.uniform(0, 0.2), (3, 4)), (width, height), interpolation=cv2.INTER_CUBIC)
    uneven = np.exp(uneven, dtype=np.float32)[..., None]
    if kind == "dark":
        return np.full(3, rng.uniform(0.001, 0.02), np.float32) * uneven
    if rng.random() < (0.85 if kind == "studio" else 0.1):
        paper = np.full(3, rng.uniform(0.7, 0.9), np.float32) if rng.random() < 0.4 else random_color(rng, 0.7)
        return paper * uneven**0.5
    albedo = _textured(rng, assets, surfaces.points[..., ::2])
    if surfaces.on_wall.any():
        albedo = np.where(surfaces.on_wall[..., None], _textured(rng, assets, surfaces.points[..., :2]), albedo)
    if surfaces.open_air.any():
        view = assets.panorama(rng, 256)
        view = assets.surface(rng) if view is None else np.roll(view, rng.integers(256), 1)[32:96, :90]
        view = resized(np.ascontiguousarray(view), width, height)
        view = (view / (np.median(view) + 1e-6) * rng.uniform(0.03, 0.5)).clip(0, 1.5)
        albedo = np.where(surfaces.open_air[..., None], view, albedo)
    return albedo * uneven


def other_shadows(rng: Generator, surfaces: Surfaces, light: Light) -> np.ndarray:
    """(H, W, 1): what poles, window frames and leaves outside the picture leave of the key."""
    height, width = surfaces.on_wall.shape
    shade, kind = np.zeros((height, width), np.float32), rng.random()
    if kind < 0.25:
        y, step = rng.uniform(0, height), rng.normal(0, 0.4) * width
        cv2.line(shade, (0, int(y - step / 2)), (width, int(y + step / 2)), 1, int(rng.integers(4, 26)))
    elif kind < 0.33:
        shade = (resized(noise(rng, 64, rng.uniform(1.5, 2.5)), width, height) > rng.uniform(0.7, 1.6)).astype("f4")
    return 1 - blurred(shade, rng.uniform(0.6, 3) + 1.2 * light.softness)[..., None]


def with_bystander(
    rng: Generator, assets: Assets, camera: Camera, subject: Mesh, surfaces: Surfaces, setup: Setup
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Another thing beside or behind the subject: its colour, its coverage, and its shadow under the first light."""
    (x, _, z), light = subject.bounds.mean(0), setup.lights[0]
    at = (x + rng.choice([-1, 1]) * rng.uniform(0.7, 1.8), subject.bounds[0, 1], z - rng.uniform(0.3, 1.6))
    mesh = placed(random_subject(rng, assets), at, rng.uniform(0.4, 1.1))
    drawn = rasterize(mesh, camera, samples=1)
    normals = drawn.normals.numpy()
    direct = (normals @ np.array(light.direction, np.float32)).clip(0) * min(
        key_intensity(light), ground_intensity(light)
    )
    shading = direct[..., None] + setup.ambient(light) * (0.7 + 0.3 * normals[..., 1:2]) + 0.08
    coverage = blurred(drawn.coverage.numpy(), 0.5)[..., None]
    return blurred(drawn.albedo.numpy() * shading, 0.5), coverage, surfaces.shadow(Triangles.of(mesh), light)


def _textured(rng: Generator, assets: Assets, coordinates: np.ndarray) -> np.ndarray:
    texture, angle = assets.surface(rng), rng.uniform(0, np.pi)
    repeat = np.exp(rng.uniform(-0.3, 1.8))  # in the subject's sizes
    side = min(len(texture), int(repeat * 130))  # about a texel a pixel, or it would alias
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]], np.float32)
    texels = (coordinates @ turn * np.float32(side / repeat)).clip(-3e4, 3e4)
    return cv2.remap(resized(texture, side, side), texels, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
