"""Wavefront OBJ files."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np

from shadows.mesh import Mesh
from shadows.model_files.normals import with_smooth_normals
from shadows.model_files.obj_materials import Paint, read_paints
from shadows.model_files.obj_text import ObjText
from shadows.model_files.parts import check_count, check_finite, check_indices, has_extent, joined, used_vertices
from shadows.model_files.polygons import triangulated
from shadows.srgb import to_linear
from shadows.vectors import unit


def read_obj(path: Path) -> Mesh:
    text = ObjText(path)
    (corners, sizes), face_lines = text.faces(), text.lines(b"f")
    check_count(int((sizes - 2).clip(0).sum()), path)
    tables = _Tables(text, path)
    for column, (keyword, kind) in enumerate(((b"v", "vertices"), (b"vt", "UVs"), (b"vn", "normals"))):
        indices, defined = corners[:, column], text.lines(keyword)
        if column and not len(defined):  # exporters that were told to leave a table out may still point into it
            indices[:] = 0
        if (backward := indices < 0).any():  # counted back from the face's own line
            indices[backward] += np.searchsorted(defined, face_lines).repeat(sizes)[backward] + 1
        check_indices(indices[backward] - 1, len(defined), path, kind)
        check_indices(indices if column else indices - 1, len(defined) + bool(column), path, kind)

    triangles, polygon = triangulated(tables.points, corners[:, 0], sizes)
    names, named = np.unique(["", *text.material_names()], return_inverse=True)
    material = named[np.searchsorted(text.lines(b"usemtl"), face_lines)][polygon]
    paints = read_paints(path, names[np.unique(material)].tolist())
    # Faces with and without normals are apart, since only the second kind is smoothed.
    groups = 2 * material + (corners[:, 2] > 0)[triangles].all(1)
    order = np.argsort(groups, kind="stable")
    parts = []
    for own in np.split(order, np.flatnonzero(np.diff(groups[order])) + 1) if len(order) else []:
        index, has_normals = divmod(groups[own[0]], 2)
        parts.append(tables.part(corners.take(triangles[own].ravel(), axis=0), paints[names[index]], has_normals))
    return joined(parts, path)


class _Tables:
    """What faces point into. Each has a row of zeros first, for corners that name nothing: OBJ counts from 1."""

    def __init__(self, text: ObjText, path: Path) -> None:
        (rows, counts), uv, normals = text.table(b"v", 6), text.table(b"vt", 2)[0], text.table(b"vn", 3)[0]
        if (counts < 3).any():
            raise ValueError("a vertex has fewer than three numbers")
        check_finite(rows[:, :3], path)
        self.points, self.colors, self.uv, self.normals = (
            np.pad(np.nan_to_num(table, posinf=0, neginf=0).astype(np.float32), ((1, 0), (0, 0)))
            for table in (rows[:, :3], rows[:, 3:], uv, normals)
        )
        self.colored = np.r_[False, counts >= 6]
        if self.colors[self.colored].max(initial=0) > 1.5:  # written as bytes
            self.colors /= 255

    def part(self, corners: np.ndarray, paint: Paint, has_normals: bool) -> Mesh:
        """corners: (3F, 3). Those that agree in all three indices become one vertex."""
        vertex, ids = used_vertices(corners[:, 0], len(self.points))
        count = len(vertex)
        for column in corners.T[1:]:
            if not np.array_equal(_per_id(column, ids, count)[ids], column):
                distinct, ids = np.unique(ids.astype(np.int64) * (column.max() + 1) + column, return_inverse=True)
                count = len(distinct)
        point, uv, normal = (_per_id(column, ids, count) for column in corners.T)

        fields = {
            field: (self.uv[uv] * scale + offset) * (1, -1) + (0, 1) for field, (scale, offset) in paint.frames.items()
        }
        material = paint.material
        if material.color_texture is None and self.colored[point].any():
            fields["colors"] = np.where(self.colored[point, None], to_linear(self.colors[point]), material.color[:3])
            material = replace(material, color=(1.0, 1.0, 1.0, material.color[3]))
        if has_normals and self.normals[normal].any():
            fields["normals"] = unit(self.normals[normal])
        mesh = Mesh.build(self.points[point], ids.reshape(-1, 3), material=material, **fields)
        return mesh if "normals" in fields or not has_extent(mesh.vertices) else with_smooth_normals(mesh)


def _per_id(values: np.ndarray, ids: np.ndarray, count: int) -> np.ndarray:
    """One of the values that go with each id."""
    table = np.empty(count, values.dtype)
    table[ids] = values
    return table
