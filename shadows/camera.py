"""A pinhole camera at the origin of the level axes (x right, y up, z toward the viewer)."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

Box = tuple[int, int, int, int]  # left, top, right, bottom, in pixels; right and bottom are excluded


@dataclass(frozen=True)
class Camera:
    """Pixel (column j, row i) has its centre at (j + ½, i + ½). Camera axes: x right, y up, looking along −z."""

    width: int
    height: int
    focal: tuple[float, float]  # pixels, across and down
    center: tuple[float, float]
    pitch: float = 0.0  # degrees below the horizon
    roll: float = 0.0  # degrees by which the picture's vertical leans to the right

    @classmethod
    def from_fov(cls, width: int, height: int, fov: float = 50.0, pitch: float = 0.0, roll: float = 0.0) -> Camera:
        """`fov` is the horizontal field of view in degrees."""
        focal = width / 2 / math.tan(math.radians(fov) / 2)
        return cls(width, height, (focal, focal), (width / 2, height / 2), pitch, roll)

    @property
    def to_level(self) -> np.ndarray:
        """(3, 3): turns camera axes into level axes."""
        pitch, roll = math.radians(self.pitch), math.radians(self.roll)
        cos, sin = math.cos(pitch), math.sin(pitch)
        tilt = np.array([[1, 0, 0], [0, cos, sin], [0, -sin, cos]])
        cos, sin = math.cos(roll), math.sin(roll)
        return (tilt @ np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])).astype(np.float32)

    def cropped(self, box: Box) -> Camera:
        """The camera that sees only `box`, which may reach beyond the picture."""
        left, top, right, bottom = box
        center = (self.center[0] - left, self.center[1] - top)
        return replace(self, width=right - left, height=bottom - top, center=center)

    def resized(self, width: int, height: int) -> Camera:
        across, down = width / self.width, height / self.height
        focal = (self.focal[0] * across, self.focal[1] * down)
        center = (self.center[0] * across, self.center[1] * down)
        return replace(self, width=width, height=height, focal=focal, center=center)

    def rays_at(self, x: np.ndarray | float, y: np.ndarray | float) -> np.ndarray:
        """(..., 3) level rays through picture positions, scaled so that ray × depth is the point seen."""
        across, up = np.broadcast_arrays((x - self.center[0]) / self.focal[0], (self.center[1] - y) / self.focal[1])
        return np.stack([across, up, np.full_like(across, -1)], -1).astype(np.float32) @ self.to_level.T

    def rays(self) -> np.ndarray:
        """(H, W, 3): `rays_at` every pixel's centre."""
        x, y = (np.arange(count, dtype=np.float32) + 0.5 for count in (self.width, self.height))
        return self.rays_at(x[None], y[:, None])

    def unproject(self, depth: np.ndarray) -> np.ndarray:
        """(H, W) depth along the view axis to (H, W, 3) level points."""
        return self.rays() * depth[..., None]

    def project(self, points: np.ndarray) -> np.ndarray:
        """(..., 3) level points to (x, y, depth). x and y mean nothing where depth is not positive."""
        seen = points @ self.to_level
        depth = -seen[..., 2]
        safe = np.maximum(depth, 1e-20)
        x = self.center[0] + self.focal[0] * seen[..., 0] / safe
        y = self.center[1] - self.focal[1] * seen[..., 1] / safe
        return np.stack([x, y, depth], -1)
