"""Alpha as the drawing kernels read it: square stencils that repeat, and are False at holes."""

from __future__ import annotations

from functools import cache

import cv2
import numpy as np

from shadows.mesh import REPEAT, Material, Mesh
from shadows.textures import texels_at

STENCIL_SIZE = 1024
CLEAREST = 0.88  # the rest is reflected, or bent aside
# From a point to a place on a stencil. The numbers are arbitrary, so that no usual face is edge-on to it. It
# repeats many times over, so that shadow maps meet different holes even where they agree on the point.
_SLANT = 64 * np.array([[0.83, -0.31], [0.37, 0.89], [-0.53, 0.47]], np.float32)


def stencils_of(mesh: Mesh) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each vertex's place on its stencil, each face's stencil or -1, and the (S, size, size) stencils."""
    uv, face_stencils = mesh.uv, np.full(len(mesh.faces), -1, np.int32)
    stencils: list[np.ndarray] = []
    planes: dict[int, np.ndarray] = {}  # materials share textures
    for index, material in enumerate(mesh.materials):
        if not (material.reads_alpha or material.transmission) or not (own := mesh.face_materials == index).any():
            continue
        texture, vertex = material.color_texture if material.reads_alpha else None, mesh.faces[own].ravel()
        if id(texture) not in planes:
            planes[id(texture)] = _alpha_plane(texture)
        alpha, places = planes[id(texture)], None
        if texture is None and material.is_see_through:  # it may have no UVs to spread its holes by
            low, high = mesh.bounds
            places = (mesh.vertices[vertex] - low) @ _SLANT / (high - low).max()
        elif texture is not None and material.color_wrap != REPEAT:
            alpha, places = _unwrapped(alpha, mesh.uv[vertex], material)
        if places is not None:
            uv = uv.copy() if uv is mesh.uv else uv
            uv[vertex] = places
        face_stencils[own] = len(stencils)
        alpha = alpha * material.color[3] if material.reads_alpha else alpha
        solid = alpha if material.blended else alpha >= (material.alpha_cutoff or 0)
        # A see-through surface is a fine sieve that lets its share of the light through.
        stencils.append(solid * (1 - _transmitted(material)) >= _sieve() if material.is_see_through else solid)
    if stencils and mesh.alphas is not None:  # a stencil cannot follow the vertices, so each face stays or goes
        cutoffs = np.array([0.5 if each.blended else each.alpha_cutoff or 0 for each in mesh.materials])
        face_stencils[mesh.alphas[mesh.faces].mean(1) < cutoffs[mesh.face_materials]] = len(stencils)
        stencils.append(np.zeros_like(stencils[0]))
    return uv, face_stencils, np.stack(stencils) if stencils else np.ones((1, 1, 1), bool)


def _transmitted(material: Material) -> float:
    """The share of the light that one surface of glass lets through to where its shadow falls."""
    if not material.transmission:
        return 0.0

    def mean(texture: np.ndarray | None, channels: slice) -> float:
        return 1.0 if texture is None else float(texture[::8, ::8, channels].mean()) / 255

    glass = material.transmission * mean(material.transmission_texture, np.s_[:1])
    metal = material.metallic * mean(material.finish_texture, np.s_[1:])
    color = float(np.mean(material.color[:3])) * mean(material.color_texture, np.s_[:3]) ** 2.2
    return glass * (1 - metal) * color * CLEAREST


def _alpha_plane(texture: np.ndarray | None) -> np.ndarray:
    alpha = np.full((1, 1), 255, np.float32) if texture is None else texture[..., 3].astype(np.float32)
    return cv2.resize(alpha, (STENCIL_SIZE, STENCIL_SIZE)) / 255


def _unwrapped(alpha: np.ndarray, uv: np.ndarray, material: Material) -> tuple[np.ndarray, np.ndarray]:
    """A plane and UVs that give, by repeating, what these give by clamping or mirroring."""
    start, period = np.zeros(2), np.ones(2)
    for axis, wrap in enumerate(material.color_wrap):
        if wrap == "mirror":
            period[axis] = 2
        elif wrap == "clamp":  # everything that the faces reach, and a margin that keeps the two ends apart
            reach = max(float(np.ptp(uv[:, axis])), 1e-6)
            start[axis], period[axis] = uv[:, axis].min() - 0.002 * reach, 1.004 * reach
    u, v = (start + (np.arange(STENCIL_SIZE)[:, None] + 0.5) / STENCIL_SIZE * period).T
    return texels_at(alpha, u[None], v[:, None], material.color_wrap), (uv - start) / period


@cache
def _sieve() -> np.ndarray:
    """Thresholds spread evenly over (0, 1]."""
    return 1 - np.random.default_rng(0).random((STENCIL_SIZE, STENCIL_SIZE), np.float32)
