"""Vertex normals for models that come without any."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from shadows.mesh import Mesh
from shadows.vectors import unit

# Below 45, so that a chamfer stays sharp; above 36, so that a ten-sided cylinder is round.
CREASE_DEGREES = 40.0


def with_smooth_normals(mesh: Mesh) -> Mesh:
    """Averages face normals round each vertex, and splits the vertex where a crease runs through it."""
    corners = mesh.vertices[mesh.faces].astype(np.float64)  # (F, 3, 3)
    sides = np.roll(corners, -1, axis=1) - corners
    area_normals = np.cross(sides[:, 0], sides[:, 1])
    sides = unit(sides)
    angles = np.arccos(np.clip(-(sides * np.roll(sides, 1, axis=1)).sum(-1), -1, 1))

    fans = _smooth_fans(_welded(mesh.vertices)[mesh.faces], unit(area_normals))
    # By area, so that a fillet does not bend the flat face beside it; by angle, so that triangulation does not show.
    weighted = (angles[..., None] * area_normals[:, None]).reshape(-1, 3)
    normals = unit(np.stack([np.bincount(fans, weighted[:, axis]) for axis in range(3)], axis=1))

    kept, faces = np.unique(fans * len(mesh.vertices) + mesh.faces.ravel(), return_inverse=True)
    fan, vertex = np.divmod(kept, len(mesh.vertices))
    return replace(mesh.reindexed(vertex, faces.reshape(-1, 3)), normals=normals[fan].astype(np.float32))


def _welded(vertices: np.ndarray) -> np.ndarray:
    """One id for each distinct position: STL files and texture seams repeat vertices."""
    cells = np.rint((vertices - vertices.min(0)) / np.ptp(vertices, axis=0).max() * 2**20).astype(np.int64)
    return np.unique(cells[:, 0] << 42 | cells[:, 1] << 21 | cells[:, 2], return_inverse=True)[1]


def _smooth_fans(faces: np.ndarray, face_normals: np.ndarray) -> np.ndarray:
    """(3F,) labels, equal for the corners at one position that no crease separates."""
    vertex = faces.ravel()
    start = np.arange(faces.size)
    end = np.roll(start.reshape(-1, 3), -1, axis=1).ravel()
    low, high = np.where(vertex[start] < vertex[end], (start, end), (end, start))
    edges = vertex[low] * (vertex.max() + 1) + vertex[high]
    order = np.argsort(edges)
    one, other = order[:-1], order[1:]
    shared = edges[one] == edges[other]
    one, other = one[shared], other[shared]
    smooth = (face_normals[one // 3] * face_normals[other // 3]).sum(1) > np.cos(np.radians(CREASE_DEGREES))
    one, other = one[smooth], other[smooth]
    links = np.concatenate([low[one], high[one]]), np.concatenate([low[other], high[other]])
    graph = coo_array((np.ones(len(links[0]), bool), links), shape=(faces.size, faces.size))
    return connected_components(graph, directed=False)[1].astype(np.int64)
