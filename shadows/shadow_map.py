"""Soft shadows from a bundle of shadow maps, one for each of several points on the light's disc."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cache
from types import ModuleType

import numpy as np
import torch
from torch import Tensor

from shadows import kernels_cpu, kernels_torch
from shadows.light import Light
from shadows.triangles import Triangles

GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
TEXELS = 3_000_000  # shared by a light's maps: a hard light gets a few fine ones, a soft light many coarse ones
SELF_BIAS = 3.0  # in filter radii: on the mesh itself, a nearer blocker is the point's own surface


def kernels_for(device: torch.device) -> ModuleType:
    return kernels_cpu if device.type == "cpu" else kernels_torch


def disc_points(count: int) -> np.ndarray:
    """(count, 2) points spread evenly over the unit disc, with their mean at its centre."""
    index = np.arange(count)
    angle = index * GOLDEN_ANGLE
    points = np.sqrt((index + 0.5) / count)[:, None] * np.stack([np.cos(angle), np.sin(angle)], 1)
    return points - points.mean(0)


def sphere_points(count: int) -> np.ndarray:
    """(count, 3) directions spread evenly over the sphere, from the zenith down."""
    index = np.arange(count)
    up, angle = 1 - (2 * index + 1) / count, index * GOLDEN_ANGLE
    return np.stack([np.sqrt(1 - up**2) * np.sin(angle), up, np.sqrt(1 - up**2) * np.cos(angle)], 1)


def tangents(directions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Two unit vectors square to each direction, which turn smoothly as it orbits the vertical."""
    azimuth = np.arctan2(directions[..., 0], directions[..., 2])
    level = np.stack([np.cos(azimuth), np.zeros_like(azimuth), -np.sin(azimuth)], -1)
    return level, np.cross(directions, level)


def cone_directions(light: Light, disc: np.ndarray) -> np.ndarray:
    """(..., 3) directions on the light, from (..., 2) points of the unit disc; equal areas stay equal."""
    axis = np.array(light.direction)
    across, up = tangents(axis)
    chord = disc * 2 * math.sin(math.radians(light.softness) / 2)
    squared = (chord**2).sum(-1, keepdims=True)
    return (chord[..., :1] * across + chord[..., 1:] * up) * np.sqrt(1 - squared / 4) + axis * (1 - squared / 2)


@cache
def _taps(count: int) -> np.ndarray:
    """(count, TAPS, 2): a small turned pattern for each map, shuffled so that it does not follow the light's spiral."""
    angles = np.random.default_rng(0).permutation(count)[:, None] / count * 2 * math.pi
    pattern = disc_points(kernels_torch.TAPS) @ [1, 1j] * np.exp(1j * angles)
    return np.stack([pattern.real, pattern.imag], -1)[:, ::-1].copy()


@dataclass(frozen=True, eq=False)
class ShadowMaps:
    """What a mesh hides from each of K directions."""

    triangles: Triangles
    maps: Tensor  # (K, size, size): how far toward the light the nearest surface is
    frames: Tensor  # (K, 3, 4): from a point to (column, row, nearness)
    spread: float  # half the angle between neighbouring directions, in radians; 0 turns filtering off

    @classmethod
    def along(cls, triangles: Triangles, directions: np.ndarray, size: int, spread: float = 0.0) -> ShadowMaps:
        across, up = tangents(directions)
        # Each map's grid is turned differently, so that their staircases average out.
        turn = np.arange(len(directions))[:, None] * GOLDEN_ANGLE
        across, up = across * np.cos(turn) + up * np.sin(turn), up * np.cos(turn) - across * np.sin(turn)
        axes = triangles.vertices.new_tensor(np.stack([across, up, directions], 1))
        flat = axes[:, :2].flatten(0, 1)
        ranges = [torch.aminmax(flat @ part.T, dim=1) for part in triangles.vertices.split(1 << 14)]
        low = torch.stack([part.min for part in ranges]).amin(0).view(-1, 2)
        high = torch.stack([part.max for part in ranges]).amax(0).view(-1, 2)
        scale = (size - 2) / (high - low).clamp_min(triangles.radius * 0.05)  # leaves an empty border
        frames = torch.nn.functional.pad(axes, (0, 1))
        frames[:, :2, :3] *= scale[..., None]
        frames[:, :2, 3] = 1 - low * scale
        return cls(triangles, kernels_for(frames.device).draw_maps(frames, triangles, size), frames, spread)

    @classmethod
    def of_light(cls, triangles: Triangles, light: Light, texels: int = TEXELS) -> ShadowMaps:
        count = int(min(8 + 8 * light.softness, 30 + 2 * light.softness, 72))
        spread = max(math.radians(light.softness) / math.sqrt(count), 1e-6)
        directions = cone_directions(light, disc_points(count))
        return cls.along(triangles, directions, int(math.sqrt(texels / count)), spread)

    @property
    def directions(self) -> Tensor:
        return self.frames[:, 2, :3]

    def select(self, views: slice) -> ShadowMaps:
        return replace(self, maps=self.maps[views], frames=self.frames[views])

    def incident(self, normals: Tensor) -> Tensor:
        """(N,) mean of max(n·l, 0) over the directions: the light that would arrive with nothing in the way."""
        return torch.cat([(part @ self.directions.T).clamp_min_(0).mean(1) for part in normals.split(1 << 13)])

    def blocked(self, points: Tensor, normals: Tensor, radii: Tensor | None = None, bias: float = 0) -> Tensor:
        """(N,) the part of `incident` that the mesh stops. See `kernels_torch.blocked_light`."""
        taps = points.new_tensor(_taps(len(self.maps)))
        radii = points.new_zeros(len(points), 2) if radii is None else radii
        kernel = kernels_for(points.device).blocked_light
        return kernel(self.maps, self.frames, taps, self.spread, bias, points, normals, radii)

    def on_receiver(self, points: Tensor, normals: Tensor, footprints: Tensor) -> Tensor:
        """(N,) the cast shadow, 0 (lit) to 1 (dark), on points that are not part of the mesh."""
        shadow = points.new_zeros(len(points))
        near = self._within_reach(points, footprints).nonzero()[:, 0]
        points, normals, footprints = points[near], normals[near], footprints[near]
        # Looking for blockers as far out as the filter reaches lets a penumbra end without a step.
        search = self.spread * (points - points.new_tensor(self.triangles.center)).norm(dim=1)
        radii = torch.stack([torch.maximum(footprints, search), footprints], 1)
        # The floor under the divisor fades the shadow out where the receiver turns away from the light.
        shadow[near] = self.blocked(points, normals, radii) / self.incident(normals).clamp_min(0.02)
        return shadow.clamp_(0, 1)

    def on_surface(self, points: Tensor, normals: Tensor, face_normals: Tensor) -> Tensor:
        """(N,) the cosine-weighted light that reaches points of the mesh itself."""
        # Lifting each point by about a texel clears its own surface in every map, so there is no acne.
        lifted = points + face_normals * (1.8 * self.triangles.radius / self.maps.shape[1])
        return (self.incident(normals) - self.blocked(lifted, normals, bias=SELF_BIAS)).clamp_min_(0)

    def _within_reach(self, points: Tensor, footprints: Tensor) -> Tensor:
        """Which points lie in the cone of shadow behind the mesh's bounding sphere."""
        axis = torch.nn.functional.normalize(self.directions.mean(0), dim=0)
        cosine = (self.directions @ axis).min().clamp(0.1, 1)
        offset = points.new_tensor(self.triangles.center) - points
        behind = offset @ axis
        reach = (self.triangles.radius + footprints + behind.clamp_min(0) * (1 - cosine**2).sqrt()) / cosine
        return (behind > -self.triangles.radius) & (offset.square() @ torch.ones_like(axis) - behind**2 < reach**2)
