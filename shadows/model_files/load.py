"""Model files and trimesh objects as a Mesh."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np
import trimesh

from shadows.errors import InputError
from shadows.files import MODEL_SUFFIXES, PathLike, decoding, existing_file
from shadows.mesh import Material, Mesh
from shadows.model_files.gltf import Gltf
from shadows.model_files.materials import PLAIN, Materials, SideFiles, fractions
from shadows.model_files.normals import with_smooth_normals
from shadows.srgb import to_linear
from shadows.vectors import unit

MAX_TRIANGLES = 20_000_000

_Z_UP_TO_Y_UP = np.array([[1, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]])


def load_mesh(source: PathLike | trimesh.Trimesh | trimesh.Scene | Mesh, *, up: Literal["y", "z"] = "y") -> Mesh:
    """The model in its own coordinates and units, with node transforms applied. `up="z"` turns its +z to +y."""
    if up not in ("y", "z"):
        raise InputError(f"up={up!r} is not an axis that models stand on. Use 'y' or 'z'.")
    if isinstance(source, Mesh):
        mesh = source
    elif isinstance(source, trimesh.Trimesh | trimesh.Scene):
        scene = source if isinstance(source, trimesh.Scene) else trimesh.Scene(source)
        mesh = _flatten(scene, partial(_part, in_memory=True), "The model")
    elif isinstance(source, str | os.PathLike):
        mesh = _read(existing_file(source))
    else:
        raise InputError(f"A {type(source).__name__} is not a model. Pass a path, or a trimesh Trimesh or Scene.")
    return mesh.transformed(_Z_UP_TO_Y_UP) if up == "z" else mesh


def _read(path: Path) -> Mesh:
    suffix = path.suffix.lower()
    if suffix not in MODEL_SUFFIXES:
        raise InputError(f"{path} is not a supported kind of model. Export it as one of {', '.join(MODEL_SUFFIXES)}.")
    side_files = SideFiles(path)
    with decoding(path, suffix[1:].upper()):
        if suffix in (".glb", ".gltf"):
            gltf = Gltf(path)
            _check_count(gltf.triangle_count(), path)
            try:
                scene = gltf.scene(side_files)
            except FileNotFoundError:
                side_files.check()
                raise
            return _flatten(scene, gltf.part, path)
        _check_count(_declared_faces(path), path)
        with path.open("rb") as file:
            scene = trimesh.load_scene(file, suffix[1:], resolver=side_files, process=False)
        side_files.check()
        side_files.check_material_names()
        side_files.check_textures()
        return _flatten(scene, _part, path)


def _declared_faces(path: Path) -> int:
    """A lower bound on the triangles of an OBJ, PLY or STL file, found without parsing it."""
    suffix = path.suffix.lower()
    with path.open("rb") as file:
        head = file.read(1 << 16)
        if suffix == ".ply":
            declared = re.search(rb"element face (\d+)", head)
            return int(declared[1]) if declared else 0
        count = int.from_bytes(head[80:84], "little")
        if suffix == ".stl" and path.stat().st_size == 84 + 50 * count:
            return count
        if suffix == ".stl" and b"solid" not in head[:80].lower():
            raise ValueError(f"its size does not fit the {count:,} triangles in its header")
        marker = b"\nf " if suffix == ".obj" else b"endfacet"
        return head.count(marker) + sum(block.count(marker) for block in iter(lambda: file.read(1 << 24), b""))


def _check_count(triangles: int, label: object) -> None:
    if triangles > MAX_TRIANGLES:
        raise InputError(f"{label} has {triangles:,} triangles; the limit is {MAX_TRIANGLES:,}. Decimate it first.")


def _flatten(scene: trimesh.Scene, convert: Callable[[trimesh.Trimesh, Materials], Mesh], label: object) -> Mesh:
    surfaces = {
        name: geometry
        for name, geometry in scene.geometry.items()
        if isinstance(geometry, trimesh.Trimesh) and len(geometry.faces)
    }
    instances = [scene.graph[node] for node in scene.graph.nodes_geometry]
    instances = [(matrix, name) for matrix, name in instances if name in surfaces]
    _check_count(sum(len(surfaces[name].faces) for _, name in instances), label)
    for geometry in surfaces.values():
        if not np.isfinite(geometry.vertices).all():
            raise InputError(f"{label} has vertices that are NaN or infinite. Repair it or export it again.")
        if geometry.faces.min() < 0 or geometry.faces.max() >= len(geometry.vertices):
            raise InputError(f"{label} has faces that name vertices it lacks. Repair it or export it again.")

    materials = Materials()
    parts = {name: convert(part, materials) for name, part in surfaces.items() if np.ptp(part.vertices, axis=0).any()}
    placed = [_without_loose_vertices(parts[name]).transformed(matrix) for matrix, name in instances if name in parts]
    if not placed:
        raise InputError(f"{label} has no triangles: it is empty, or only points or lines. Export it as a surface.")
    return Mesh.join(placed)


def _without_loose_vertices(mesh: Mesh) -> Mesh:
    """They would count towards the bounds, and lift the model off the ground."""
    used = np.zeros(len(mesh.vertices), bool)
    used[mesh.faces] = True
    if used.all():
        return mesh
    faces = (np.cumsum(used, dtype=np.int32) - 1)[mesh.faces]
    return Mesh.build(
        mesh.vertices[used], faces, mesh.normals[used], mesh.uv[used], mesh.colors[used], mesh.materials[0]
    )


def _part(geometry: trimesh.Trimesh, materials: Materials, in_memory: bool = False) -> Mesh:
    visual, faces = geometry.visual, np.asarray(geometry.faces)
    normals = _stated_normals(geometry, in_memory)
    uv, colors, material = None, None, PLAIN
    vertex = np.arange(len(geometry.vertices))
    if visual.kind == "texture":
        material = materials.convert(visual.material)
        uv = None if visual.uv is None else np.asarray(visual.uv)[:, :2] * (1, -1) + (0, 1)
        if "color" in visual.vertex_attributes:  # from glTF: linear, and a factor
            colors = fractions(visual.vertex_attributes["color"])[:, :3]
        elif "color" in geometry.vertex_attributes and material.color_texture is None:  # from OBJ or PLY
            colors = to_linear(trimesh.visual.color.to_rgba(geometry.vertex_attributes["color"])[:, :3])
            material = replace(material, color=Material.color)
    elif visual.kind == "vertex":
        colors, material = to_linear(visual.vertex_colors[:, :3]), Material()
    elif visual.kind == "face":
        colors, material = to_linear(visual.face_colors[:, :3]).repeat(3, axis=0), Material()
        vertex, faces = faces.ravel(), np.arange(faces.size).reshape(-1, 3)
    mesh = Mesh.build(geometry.vertices[vertex], faces, uv=uv, colors=colors, material=material)
    return with_smooth_normals(mesh) if normals is None else replace(mesh, normals=normals[vertex].astype(np.float32))


def _stated_normals(geometry: trimesh.Trimesh, in_memory: bool) -> np.ndarray | None:
    """Asking trimesh for vertex normals computes them, with no creases; only its cache tells whether there were any."""
    normals = geometry._cache["vertex_normals"]
    if normals is None or not np.any(normals):
        return None
    if in_memory:  # where an earlier call may have filled the cache
        computed = trimesh.Trimesh(geometry.vertices, geometry.faces, process=False).vertex_normals
        if np.allclose(normals, computed, rtol=0, atol=1e-12):
            return None
    return unit(np.nan_to_num(normals))
