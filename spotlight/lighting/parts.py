"""A background as walls and ground, which take shadows, and the things among them, which also cast."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from shadows.camera import Camera
from shadows.pixel_height import solid_between
from shadows.triangles import Triangles
from shadows.vectors import unit
from spotlight.estimators.ground import clearest_spot
from spotlight.estimators.levels import pixel_of
from spotlight.imaging.boxes import fitted
from spotlight.imaging.filling import filled
from spotlight.imaging.planes import distance_from
from spotlight.imaging.resizing import resampled, resized
from spotlight.lighting.things import standing_out, with_feet
from spotlight.scene import Site

PIXELS = 192 * 144
FARTHEST = 4.0  # times the open ground's distance: beyond it, depth says little of shape
MOST_WALLS = 4
SMALLEST_WALL = 0.04  # of the picture


@dataclass(frozen=True, eq=False)
class Parts:
    """Maps cover the whole picture, at a small size."""

    camera: Camera
    depth: np.ndarray
    normals: np.ndarray  # in level axes
    ground: np.ndarray  # bool
    walls: np.ndarray  # bool
    things: np.ndarray  # bool
    caster: Triangles | None  # the things, given backs; None if there are none
    spot: np.ndarray  # (3,): the middle of the open ground, for which the light is found

    @classmethod
    def of(cls, site: Site) -> Parts:
        layout = site.layout
        size = fitted(layout.camera.width, layout.camera.height, PIXELS)
        camera = layout.camera.resized(*size)
        # A mean across an edge would lie in mid-air.
        depth = resampled(layout.depth, *size)
        normals, ground = unit(resized(layout.normals, *size)), resized(layout.on_ground, *size) > 0.5
        x, y = clearest_spot(layout)
        spot = camera.rays_at(x * size[0], y * size[1]) * layout.depth[pixel_of(layout, (x, y))]
        points, near = camera.unproject(depth), depth < FARTHEST * np.linalg.norm(spot)
        tolerance = 0.01 if layout.measured else 0.04
        walls, enclosed = _walls(points, normals, near & ~ground, tolerance)
        things = near & enclosed & ~ground & (points[..., 1] > layout.ground * (1 - tolerance))
        if not layout.measured:
            things, depth = with_feet(standing_out(things, depth), ground, depth, site.picture.preview(*size))
            ground &= ~things
        caster = _caster(camera, depth, things, layout.ground) if things.any() else None
        return cls(camera, depth, normals, ground, walls, things, caster, spot)


def _walls(
    points: np.ndarray, normals: np.ndarray, candidates: np.ndarray, tolerance: float
) -> tuple[np.ndarray, np.ndarray]:
    """The large planes that have next to nothing behind them, and what stands clear in front of them all.

    They cast no shadow: a real room's lamps are inside it, and a distant light would be shut out.
    """
    walls, enclosed = np.zeros_like(candidates), np.ones_like(candidates)
    for _ in range(MOST_WALLS):
        free = candidates & enclosed
        if free.mean() < SMALLEST_WALL:
            break
        seeds = np.linspace(0, free.sum() - 1, 64).astype(int)
        facing, through = normals[free][seeds], points[free][seeds]
        planes = facing / np.minimum((facing * through).sum(1, keepdims=True), -1e-9)
        for _ in range(2):  # one pixel's normal is too rough for a whole wall
            near = np.abs(points[free] @ planes.T - 1) < tolerance
            moments = (near.T @ (points[free][:, :, None] * points[free][:, None]).reshape(-1, 9)).reshape(-1, 3, 3)
            planes = (np.linalg.pinv(moments.astype(np.float64)) @ (near.T @ points[free])[..., None])[..., 0]
        beyond = points @ planes.T.astype(np.float32) - 1
        support = ((np.abs(beyond) < tolerance) & free[..., None]).mean((0, 1))
        merit = support - (beyond > 3 * tolerance).mean((0, 1))
        if merit.max() < SMALLEST_WALL:
            break
        walls |= free & (np.abs(beyond[..., merit.argmax()]) < 1.5 * tolerance)
        enclosed &= beyond[..., merit.argmax()] < -1.5 * tolerance
    return walls, enclosed


def _caster(camera: Camera, depth: np.ndarray, things: np.ndarray, ground: float) -> Triangles:
    """Each thing is taken to be about as deep as it is wide."""
    inward = np.minimum(distance_from(~things), 0.15 * max(things.shape))
    labels, count = ndimage.label(things)
    widest = ndimage.maximum(inward, labels, np.arange(count + 1))[labels]
    thickness = 2 * np.sqrt(inward * widest) * depth / camera.focal[0]
    rays = camera.rays_at(np.arange(camera.width + 1.0)[None], np.arange(camera.height + 1.0)[:, None])
    near, far = (np.pad(filled(values, things), ((0, 1), (0, 1)), "edge") for values in (depth, depth + thickness))
    far = np.minimum(far, np.maximum(ground / np.minimum(rays[..., 1], -1e-6), near))
    return Triangles.of(solid_between(rays * near[..., None], rays * far[..., None], things))
