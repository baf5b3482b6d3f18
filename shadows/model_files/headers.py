"""What a model file says about itself, read without its geometry."""

from __future__ import annotations

import json
import mmap
import os
import re
import struct
from pathlib import Path
from urllib.parse import unquote

from shadows.model_files.side_files import SideFiles


def gltf_header(path: Path) -> tuple[dict, int | None]:
    """The JSON of a glTF or GLB file, and where a GLB's binary chunk starts."""
    with path.open("rb") as file:
        start = file.read(20)
        if not start.startswith(b"glTF"):
            return json.loads(start + file.read()), None
        (length,) = struct.unpack_from("<I", start, 12)
        return json.loads(file.read(length)), file.tell() + 8


def gltf_file_name(entry: dict) -> str | None:
    """The file that a buffer or an image is in, unless it is embedded."""
    uri = entry.get("uri", "data:")
    return None if uri.startswith("data:") else unquote(uri)


def obj_libraries(side_files: SideFiles) -> list[str]:
    """The names of an OBJ's material libraries. A line holds several, or one with spaces in it."""
    with side_files.model.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
        lines = [
            os.fsdecode(match[1]).strip()
            for match in re.finditer(rb"mtllib[ \t]+([^\r\n]+)", text)
            if b"#" not in re.split(rb"[\r\n]", text[max(match.start() - 200, 0) : match.start()])[-1]
        ]
    names: list[str] = []
    for line in filter(None, dict.fromkeys(lines)):
        names += [line] if side_files.find(line) else re.split(r"(?i)(?<=\.mtl)\s+", line)
    return [name for name in names if not name.startswith("#")]


def ply_header(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(1 << 16).partition(b"end_header")[0]


def ply_textures(path: Path) -> list[str]:
    return [os.fsdecode(name).strip() for name in re.findall(rb"(?i)TextureFile[ \t]+([^\r\n]+)", ply_header(path))]
