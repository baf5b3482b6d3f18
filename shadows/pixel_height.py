"""Shadows for a 2D cutout, from its pixel height: how many pixels above its foot on the ground each point is.

With a camera, pixel heights are depths, so the same shadow maps cast these shadows, soft and onto walls too.
"""

import numpy as np

from shadows.camera import Camera
from shadows.mesh import Mesh
from shadows.primitives import grid_faces

LEAST_DIP = 0.01  # a foot on or above the horizon would be infinitely far away


def upright_pixel_height(mask: np.ndarray) -> np.ndarray:
    """(H, W): the pixel height of a flat card that stands on the mask's lowest row."""
    foot = np.flatnonzero(mask.any(1))[-1] + 1
    return np.broadcast_to(foot - 0.5 - np.arange(len(mask))[:, None], mask.shape).clip(0).astype(np.float32)


def pixel_height_of(points: np.ndarray, camera: Camera, ground: float) -> np.ndarray:
    """The pixel height of (..., 3) level points over the plane y = `ground`."""
    feet = points * [1, 0, 1] + [0, ground, 0]
    return camera.project(feet)[..., 1] - camera.project(points)[..., 1]


def depth_from_pixel_height(pixel_height: np.ndarray, camera: Camera, ground: float) -> np.ndarray:
    """(H, W) depth: each point is as far along the ground as its foot."""
    x, y = np.meshgrid(np.arange(camera.width) + 0.5, np.arange(camera.height) + 0.5)
    to_foot = camera.rays_at(x, y + pixel_height)
    foot = to_foot[..., 2] * ground / np.minimum(to_foot[..., 1], -LEAST_DIP)
    return np.abs(foot) / np.maximum(np.abs(camera.rays()[..., 2]), 1e-6)


def solid_between(front: np.ndarray, back: np.ndarray, mask: np.ndarray) -> Mesh:
    """A closed mesh between two surfaces. Points are (H + 1, W + 1, 3), at the corners of the mask's pixels."""
    rows, columns = front.shape[:2]
    faces = grid_faces(rows, columns)[mask].reshape(-1, 3)
    corner, padded, count = np.arange(rows * columns).reshape(rows, columns), np.pad(mask, 1), rows * columns
    down, across = (
        corner[:-1][padded[1:-1, :-1] != padded[1:-1, 1:]],
        corner[:, :-1][padded[:-1, 1:-1] != padded[1:, 1:-1]],
    )
    start, end = np.r_[down, across], np.r_[down + columns, across + 1]
    walls = np.r_[np.c_[start, end, start + count], np.c_[end, end + count, start + count]]
    vertices = np.r_[front.reshape(-1, 3), back.reshape(-1, 3)]
    used, faces = np.unique(np.r_[faces, faces + count, walls], return_inverse=True)
    return Mesh.build(vertices[used], faces.reshape(-1, 3))


def pixel_height_caster(
    mask: np.ndarray, camera: Camera, ground: float, pixel_height: np.ndarray | None = None
) -> Mesh:
    """A caster for `cast_shadow`, from an (H, W) mask and its pixel heights; by default those of an upright card."""
    heights = upright_pixel_height(mask) if pixel_height is None else pixel_height
    weighted = np.pad(
        np.stack([depth_from_pixel_height(heights, camera, ground) * mask, mask]), ((0, 0), (1, 1), (1, 1))
    )
    total, count = weighted[:, :-1, :-1] + weighted[:, 1:, :-1] + weighted[:, :-1, 1:] + weighted[:, 1:, 1:]
    rays = camera.rays_at(np.arange(camera.width + 1.0)[None], np.arange(camera.height + 1.0)[:, None])
    points = rays * (total / np.maximum(count, 1))[..., None]
    return solid_between(points, points, mask)
