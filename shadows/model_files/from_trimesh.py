"""trimesh objects, and the PLY and STL files that trimesh reads."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import trimesh
from PIL import Image
from trimesh.visual.material import PBRMaterial

from shadows.errors import InputError
from shadows.mesh import Material, Mesh
from shadows.model_files.headers import ply_header, ply_textures
from shadows.model_files.images import as_rgba, read_textures
from shadows.model_files.normals import with_smooth_normals
from shadows.model_files.parts import (
    CUTOFF,
    PLAIN,
    WHITE,
    check_count,
    check_finite,
    check_indices,
    has_extent,
    joined,
    phong_roughness,
    used_vertices,
)
from shadows.model_files.polygons import triangulated
from shadows.model_files.side_files import SideFiles
from shadows.srgb import to_linear
from shadows.vectors import unit


def read_object(source: object) -> Mesh:
    if not isinstance(source, trimesh.Trimesh | trimesh.Scene):
        raise InputError(f"A {type(source).__name__} is not a model. Pass a path, or a trimesh Trimesh or Scene.")
    return _flattened(source if isinstance(source, trimesh.Scene) else trimesh.Scene(source), _Materials(), None)


def read_ply_or_stl(path: Path) -> Mesh:
    kind, texture = path.suffix[1:].lower(), None
    if kind == "ply" and (names := ply_textures(path)):
        picture = SideFiles(path).need(names[-1])
        texture = read_textures({picture: str(picture)})[picture]
    # trimesh renumbers the vertices to give each corner its UV. Only a file that lists UVs by face needs that.
    renumbered = kind == "ply" and b" texcoord" in ply_header(path)
    with path.open("rb") as file:
        scene = trimesh.load_scene(file, kind, process=False, skip_materials=True, fix_texture=renumbered)
    for name, geometry in list(scene.geometry.items()):
        if kind == "ply" and not renumbered and isinstance(geometry, trimesh.Trimesh):
            scene.geometry[name] = _retriangulated(geometry, path)
    return _flattened(scene, _Materials(texture), path)


def _retriangulated(geometry: trimesh.Trimesh, path: Path) -> trimesh.Trimesh:
    """trimesh cuts a PLY's polygons into fans, which fill the concave ones."""
    element = geometry.metadata["_ply_raw"].get("face")
    if element is None or element["length"] == len(geometry.faces):
        return geometry
    columns = element["data"]
    polygons = columns[next(name for name in element["properties"] if name.startswith("vertex_ind"))]
    polygons = polygons["f1"] if polygons.dtype.names else polygons  # in a binary file, each follows its length
    sizes = np.array([len(polygon) for polygon in polygons])
    corners = (polygons.ravel() if polygons.ndim == 2 else np.concatenate(polygons)).astype(np.int64)
    check_indices(corners, len(geometry.vertices), path)
    triangles, owners = triangulated(np.asarray(geometry.vertices), corners, sizes)
    normals = geometry._cache["vertex_normals"]
    mesh = trimesh.Trimesh(geometry.vertices, corners[triangles], vertex_normals=normals, process=False)
    if geometry.visual.kind == "face":
        mesh.visual.face_colors = np.column_stack([columns[name] for name in ("red", "green", "blue")])[owners]
    else:
        mesh.visual, mesh.vertex_attributes = geometry.visual.copy(), geometry.vertex_attributes
    return mesh


def _flattened(scene: trimesh.Scene, materials: _Materials, path: Path | None) -> Mesh:
    label = path or "The model"
    surfaces = {
        name: geometry
        for name, geometry in scene.geometry.items()
        if isinstance(geometry, trimesh.Trimesh) and len(geometry.faces)
    }
    instances = [scene.graph[node] for node in scene.graph.nodes_geometry]
    instances = [(matrix, name) for matrix, name in instances if name in surfaces]
    check_count(sum(len(surfaces[name].faces) for _, name in instances), label)
    for geometry in surfaces.values():
        check_finite(geometry.vertices, label)
        check_indices(geometry.faces, len(geometry.vertices), label)
    parts = {
        name: _part(geometry, materials, in_memory=path is None)
        for name, geometry in surfaces.items()
        if has_extent(np.asarray(geometry.vertices))
    }
    return joined([parts[name].transformed(matrix) for matrix, name in instances if name in parts], label)


def _part(geometry: trimesh.Trimesh, materials: _Materials, in_memory: bool) -> Mesh:
    visual, normals = geometry.visual, _stated_normals(geometry, in_memory)
    uv, colors, material = None, None, PLAIN
    if visual.kind == "texture":
        material = materials.convert(visual.material)
        uv = None if visual.uv is None else np.asarray(visual.uv)[:, :2] * (1, -1) + (0, 1)
        if "color" in visual.vertex_attributes:  # from glTF: linear, and a factor
            colors = _fractions(visual.vertex_attributes["color"])[:, :3]
        elif "color" in geometry.vertex_attributes and material.color_texture is None:  # from OBJ or PLY
            colors = to_linear(trimesh.visual.color.to_rgba(geometry.vertex_attributes["color"])[:, :3])
            material = replace(material, color=WHITE)
    elif visual.kind == "vertex":
        colors, material = to_linear(visual.vertex_colors[:, :3]), Material()
    mesh = Mesh.build(geometry.vertices, geometry.faces, normals, uv, colors, material)
    if visual.kind == "face":
        mesh = mesh.reindexed(mesh.faces.ravel(), np.arange(mesh.faces.size).reshape(-1, 3))
        mesh = replace(mesh, colors=to_linear(visual.face_colors[:, :3]).repeat(3, axis=0), materials=(Material(),))
    if normals is None:
        return with_smooth_normals(mesh)
    return mesh.reindexed(*used_vertices(mesh.faces, len(mesh.vertices)))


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


def _fractions(values: np.ndarray) -> np.ndarray:
    """Integers as fractions of their type's largest value; floats as they are."""
    return values / np.iinfo(values.dtype).max if values.dtype.kind in "iu" else values


class _Materials:
    """Converts the materials of one model, decoding each texture once.

    All are double-sided: trimesh says single-sided of every material that was not told otherwise.
    """

    def __init__(self, file_texture: np.ndarray | None = None) -> None:
        self._file_texture = file_texture
        self._textures: dict[tuple[int, int, int], tuple[Image.Image, np.ndarray]] = {}

    def convert(self, material: Any) -> Material:
        return self._from_pbr(material) if isinstance(material, PBRMaterial) else self._from_mtl(material)

    def _from_pbr(self, material: Any) -> Material:
        cutoff = CUTOFF if material.alphaCutoff is None else material.alphaCutoff
        return Material(
            color=WHITE if material.baseColorFactor is None else tuple(_fractions(material.baseColorFactor).tolist()),
            roughness=1.0 if material.roughnessFactor is None else material.roughnessFactor,
            metallic=1.0 if material.metallicFactor is None else material.metallicFactor,
            color_texture=self._texture(material.baseColorTexture),
            finish_texture=self._texture(material.metallicRoughnessTexture, 1, 3),
            alpha_cutoff=cutoff if material.alphaMode == "MASK" else None,
            blended=material.alphaMode == "BLEND",
            normal_texture=self._texture(material.normalTexture, 0, 3),
        )

    def _from_mtl(self, material: Any) -> Material:
        stated = material.kwargs
        # trimesh gives a mesh with texture coordinates and no material a 2×2 grey stand-in.
        stand_in = material.image is not None and material.image.size == (2, 2) and material.image.format is None
        texture = self._file_texture if stand_in else self._texture(material.image)
        color: Any
        if texture is not None:
            color = WHITE  # as when we read the MTL file ourselves
        elif "kd" in stated:
            color = (*np.broadcast_to(stated["kd"], 3).clip(0, 1).tolist(), 1.0)
        elif stand_in:
            return PLAIN
        else:
            color = tuple(_fractions(material.diffuse).tolist())
        roughness = phong_roughness(stated["ns"]) if "ns" in stated else PLAIN.roughness
        return Material(
            color=color,
            roughness=float(stated.get("pr", [roughness])[0]),
            metallic=float(stated.get("pm", [0])[0]),
            color_texture=texture,
            blended=texture is not None,
        )

    def _texture(self, image: Image.Image | None, start: int = 0, stop: int = 4) -> np.ndarray | None:
        if image is None:
            return None
        if (key := (id(image), start, stop)) not in self._textures:
            self._textures[key] = (
                image,
                as_rgba(image)[..., start:stop],
            )  # the image is kept so that its id stays its own
        return self._textures[key][1]
