"""The see-through parts of a model that are not part of the object: invisible ones, and a shadow baked under it."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from shadows.errors import InputError
from shadows.mesh import UNSEEN, Material, Mesh
from shadows.model_files.parts import used_vertices
from shadows.srgb import to_linear
from shadows.textures import texels_at
from shadows.vectors import lengths

ON_THE_GROUND = 0.02  # of the model's height
SHADOW_ALBEDO = 0.1  # linear; a baked shadow is darker
PROBES = 4096


def only_the_object(mesh: Mesh, label: object) -> Mesh:
    """Drops those parts, which would count towards its size. Blended materials that hide nothing become solid."""
    if not any(material.reads_alpha for material in mesh.materials):
        return mesh
    mesh = _without_invisible(mesh)
    if not len(mesh.faces):
        raise InputError(f"{label} is wholly transparent. Give its materials an alpha above 0.")
    if not (shadow := _baked_shadow(mesh)).all():
        mesh = mesh.with_faces(~shadow)
    return mesh.reindexed(*used_vertices(mesh.faces, len(mesh.vertices))).with_distinct_materials()


def _without_invisible(mesh: Mesh) -> Mesh:
    kept, materials, ranges = np.ones(len(mesh.faces), bool), list(mesh.materials), {id(None): np.ones(2)}
    for index, material in enumerate(mesh.materials):
        if not material.reads_alpha:
            continue
        texture, own = material.color_texture, mesh.face_materials == index
        if texture is not None and id(texture) not in ranges:
            ranges[id(texture)] = np.array([texture[..., 3].min(), texture[..., 3].max()]) / 255
        lowest, highest = ranges[id(texture)] * material.color[3]
        corners = np.ones((1, 1)) if mesh.alphas is None else mesh.alphas[mesh.faces[own]]
        kept[own] = highest * corners.max(1) >= (UNSEEN if material.blended else material.alpha_cutoff)
        if material.blended and lowest * corners.min() > 1 - UNSEEN:
            materials[index] = replace(material, blended=False)
    return replace(mesh.with_faces(kept), materials=tuple(materials))


def _baked_shadow(mesh: Mesh) -> np.ndarray:
    """(F,) bool: dark, see-through faces that lie flat under the model. A rug is opaque, and a glass base is even."""
    shadow = np.zeros(len(mesh.faces), bool)
    blended = [index for index, material in enumerate(mesh.materials) if material.blended]
    if not blended:
        return shadow
    heights = mesh.vertices[:, 1][mesh.faces]
    grounded = (heights <= heights.min() + ON_THE_GROUND * np.ptp(heights)).all(1)
    for index in blended:
        own = mesh.face_materials == index
        albedo, alpha = _probed(mesh.with_faces(own & grounded), mesh.materials[index])
        if not alpha.any():
            continue
        dark = np.average(albedo.max(1), weights=alpha) < SHADOW_ALBEDO
        soft = (alpha > 0.98).sum() < 0.6 * (alpha > 0.02).sum()
        if dark and soft and (grounded[own].all() or alpha.min() < 0.1 * alpha.max()):
            shadow |= own & grounded
    return shadow


def _probed(mesh: Mesh, material: Material) -> tuple[np.ndarray, np.ndarray]:
    """Albedo and alpha at points spread evenly over a mesh of one material."""
    faces, areas, rng = mesh.faces, lengths(mesh.face_normals().astype(np.float64)), np.random.default_rng(0)
    if not areas.any():
        return np.empty((0, 3)), np.empty(0)
    corners, shares = faces[rng.choice(len(faces), PROBES, p=areas / areas.sum())], rng.dirichlet(np.ones(3), PROBES)
    albedo, alpha, uv = (
        np.einsum("pc,pc...->p...", shares, mesh.per_vertex(name)[corners]) for name in ("colors", "alphas", "uv")
    )
    if material.color_texture is not None:
        texels = texels_at(material.color_texture, uv[:, 0], uv[:, 1], material.color_wrap)
        albedo, alpha = albedo * to_linear(texels[:, :3]), alpha * texels[:, 3] / 255
    return albedo * material.color[:3], alpha * material.color[3]
