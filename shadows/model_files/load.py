"""Model files and trimesh objects as a Mesh. Each reader is imported when its format comes up."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np

from shadows.errors import InputError
from shadows.files import MODEL_SUFFIXES, PathLike, decoding, existing_file
from shadows.mesh import Mesh
from shadows.model_files.parts import check_count
from shadows.model_files.transparency import only_the_object

if TYPE_CHECKING:
    import trimesh

_Z_UP_TO_Y_UP = np.array([[1, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]])


def load_mesh(source: PathLike | trimesh.Trimesh | trimesh.Scene | Mesh, *, up: Literal["y", "z"] = "y") -> Mesh:
    """The model in its own coordinates and units, with node transforms applied. `up="z"` turns its +z to +y."""
    if up not in ("y", "z"):
        raise InputError(f"up={up!r} is not an axis that models stand on. Use 'y' or 'z'.")
    label: object = "The model"
    if isinstance(source, Mesh):
        mesh = source
    elif isinstance(source, str | os.PathLike):
        label = path = existing_file(source)
        mesh = _read(path)
    else:
        from shadows.model_files.from_trimesh import read_object

        mesh = read_object(source)
    return only_the_object(mesh.transformed(_Z_UP_TO_Y_UP) if up == "z" else mesh, label)


def _read(path: Path) -> Mesh:
    suffix = path.suffix.lower()
    if suffix not in MODEL_SUFFIXES:
        raise InputError(f"{path} is not a supported kind of model. Export it as one of {', '.join(MODEL_SUFFIXES)}.")
    with decoding(path, suffix[1:].upper()):
        if suffix in (".glb", ".gltf"):
            from shadows.model_files.gltf import read_gltf

            return read_gltf(path)
        check_count(_declared_faces(path), path)
        if suffix == ".obj":
            from shadows.model_files.obj import read_obj

            return read_obj(path)
        from shadows.model_files.from_trimesh import read_ply_or_stl

        return read_ply_or_stl(path)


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
