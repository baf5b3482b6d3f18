"""The files that a model is made of."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from shadows.errors import InputError
from shadows.files import PathLike, as_path, decoding
from shadows.model_files.headers import gltf_file_name, gltf_header, obj_libraries, ply_textures
from shadows.model_files.mtl import read_library
from shadows.model_files.side_files import SideFiles


def files_read(model: PathLike) -> list[Path]:
    """The model's own path, then each buffer, material library and texture that it names, drawn or not.

    Nothing is decoded. Side files that are missing are left out, and a damaged model lists what it can: `load_mesh`
    reports both. Any other kind of file lists only itself.
    """
    paths = [as_path(model)]
    with suppress(InputError), decoding(model, "model data"):
        for path in _named(SideFiles(paths[0])):
            paths += [path] if path else []
    return list(dict.fromkeys(paths))


def _named(side_files: SideFiles) -> Iterator[Path | None]:
    suffix = side_files.model.suffix.lower()
    if suffix in (".glb", ".gltf"):
        header = gltf_header(side_files.model)[0]
        names = map(gltf_file_name, header.get("buffers", []) + header.get("images", []))
        yield from map(side_files.find, filter(None, names))
    elif suffix == ".ply":
        yield from map(side_files.find, ply_textures(side_files.model))
    elif suffix == ".obj":
        for library in filter(None, map(side_files.find, obj_libraries(side_files))):
            yield library
            for definition in read_library(library).values():
                yield from (side_files.find(texture.name, library) for texture in definition.maps.values())
