"""Soft shadows from a bundle of shadow maps, one for each of several points on the light's disc."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import torch
from torch import Tensor

from shadows.kernels import kernels_for
from shadows.kernels.any_device import Bundle
from shadows.light import Light
from shadows.triangles import Triangles

GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
TEXELS = 3_000_000  # shared by a light's maps: a hard light gets a few fine ones, a soft light many coarse ones
TAPS = 5  # filter taps in each map
SELF_BIAS = 3.0  # in filter radii: on the mesh itself, a nearer blocker is the point's own surface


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
def _taps(count: int, device: torch.device) -> Tensor:
    """(count, TAPS, 2): a small turned pattern for each map, shuffled so that it does not follow the light's spiral."""
    angles = np.random.default_rng(0).permutation(count)[:, None] / count * 2 * math.pi
    pattern = disc_points(TAPS) @ [1, 1j] * np.exp(1j * angles)
    return torch.tensor(np.stack([pattern.real, pattern.imag], -1)[:, ::-1].astype(np.float32), device=device)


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
        kernels = kernels_for(axes.device)
        low, high = kernels.extents(axes[:, :2].flatten(0, 1), triangles).view(2, -1, 2)
        scale = (size - 2) / (high - low).clamp_min(triangles.radius * 0.05)  # leaves an empty border
        frames = torch.nn.functional.pad(axes, (0, 1))
        frames[:, :2, :3] *= scale[..., None]
        frames[:, :2, 3] = 1 - low * scale
        return cls(triangles, kernels.draw_maps(frames, triangles, size), frames, spread)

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

    def received(
        self, points: Tensor, normals: Tensor, footprints: Tensor | None = None, bias: float = 0.0
    ) -> tuple[Tensor, Tensor]:
        """(N,) each: the light that would arrive with nothing in the way, and the part of it that the mesh stops.

        See `any_device.received_light`. Only points off the mesh have `footprints`.
        """
        # Looking for blockers as far out as the filter reaches lets a penumbra end without a step.
        search = 0.0 if footprints is None else self.spread
        footprints = points.new_zeros(len(points)) if footprints is None else footprints
        taps = _taps(len(self.maps), points.device) * self.frames[:, None, :2, :3].norm(dim=-1)
        bundle = Bundle(self.maps, self.frames, taps, self.spread, self.triangles.center)
        return kernels_for(points.device).received_light(bundle, points, normals, footprints, search, bias)

    def incident(self, normals: Tensor) -> Tensor:
        return self.received(torch.zeros_like(normals), normals)[0]

    def blocked(self, points: Tensor, normals: Tensor) -> Tensor:
        return self.received(points, normals)[1]

    def on_receiver(self, points: Tensor, normals: Tensor, footprints: Tensor) -> Tensor:
        """(N,) the cast shadow, 0 (lit) to 1 (dark), on points that are not part of the mesh."""
        incident, blocked = self.received(points, normals, footprints)
        # The floor under the divisor fades the shadow out where the receiver turns away from the light.
        return blocked.div_(incident.clamp_min_(0.02)).clamp_(0, 1)

    def on_surface(self, points: Tensor, normals: Tensor, face_normals: Tensor) -> Tensor:
        """(N,) the cosine-weighted light that reaches points of the mesh itself."""
        # Lifting each point by about a texel clears its own surface in every map, so there is no acne.
        lifted = points.add(face_normals, alpha=1.8 * self.triangles.radius / self.maps.shape[1])
        incident, blocked = self.received(lifted, normals, bias=SELF_BIAS)
        return incident.sub_(blocked).clamp_min_(0)
