"""Polygons as triangles."""

from __future__ import annotations

import numpy as np
from mapbox_earcut import triangulate_float64

from shadows.vectors import unit


def triangulated(vertices: np.ndarray, corners: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(T, 3) places in `corners`, which lists the polygons' vertices one after another, and each triangle's polygon."""
    starts = np.cumsum(sizes) - sizes
    triangles, owners = [np.empty((0, 3), np.int64)], [np.empty(0, np.int64)]
    for size in np.flatnonzero(np.bincount(sizes)[3:]) + 3:
        polygons = np.flatnonzero(sizes == size)
        if size > 3:
            outlines = vertices.take(corners[starts[polygons, None] + np.arange(size)], axis=0)
            outlines = outlines - outlines[:, :1]
            normals, concave = _normals_and_concavity(outlines)
            for polygon, outline in zip(
                polygons[concave], _flattened(outlines[concave], normals[concave]), strict=True
            ):
                triangles.append(starts[polygon] + _ears(outline))
                owners.append(np.full(len(triangles[-1]), polygon))
            polygons = polygons[~concave]
        fan = np.stack([np.zeros(size - 2, int), np.arange(1, size - 1), np.arange(2, size)], 1)
        triangles.append((starts[polygons, None, None] + fan).reshape(-1, 3))
        owners.append(polygons.repeat(size - 2))
    return np.concatenate(triangles), np.concatenate(owners)


def _normals_and_concavity(outlines: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A polygon counts as concave when a fan from its first corner folds over, and so would cover more than it."""
    blades = np.cross(outlines[:, 1:-1], outlines[:, 2:])
    normals = blades.sum(1)
    along = np.einsum("pbi,pi->pb", blades, normals)
    return normals, along.min(1) < -1e-6 * along.max(1)


def _flattened(outlines: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """(P, N, 2): each outline in its own plane, running anticlockwise."""
    normals = unit(normals.astype(np.float64))
    across = unit(np.cross(normals, np.eye(3)[np.abs(normals).argmin(1)]))
    return outlines @ np.stack([across, np.cross(normals, across)], -1)


def _ears(outline: np.ndarray) -> np.ndarray:
    """Earcut gives anticlockwise triangles, as the outline is."""
    return triangulate_float64(outline, np.array([len(outline)], np.uint32)).reshape(-1, 3).astype(np.int64)
