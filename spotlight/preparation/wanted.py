"""The pieces that a caller asks for, read from their files."""

from __future__ import annotations

import hashlib
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

import shadows
from shadows.errors import InputError
from shadows.files import MODEL_SUFFIXES, existing_file
from shadows.mesh import Mesh
from spotlight.insert import IN_METRES, MOST_PIECES, PLACING, Insert
from spotlight.io import Picture, is_source, read_picture
from spotlight.io.reading import label_of
from spotlight.preparation.recent import Recent


@dataclass(frozen=True, eq=False)
class Wanted:
    insert: Insert
    name: str  # for a doubt
    thing: Mesh | Picture
    own_metres: bool  # its units say how large it is
    alone: bool  # it was given as a bare source, with the options to place it


def wanted_pieces(options: Mapping[str, Any], recent: Recent) -> list[Wanted]:
    """`options` are those of `prepare` that were given."""
    given, placing = options.get("insert"), {name: options[name] for name in PLACING if name in options}
    if given is None:
        return []
    if not isinstance(given, Insert | list | tuple):
        insert = Insert(given, **placing)
        return [Wanted(insert, "The object", _read(insert, recent), own_metres=False, alone=True)]
    listed = [given] if isinstance(given, Insert) else given
    if not 1 <= len(listed) <= MOST_PIECES:
        raise InputError(f"insert lists {len(listed)} pieces. Give from 1 to {MOST_PIECES}.")
    if unused := [name for name, value in placing.items() if (name, value) != ("up", "y")]:
        raise InputError(f"{unused[0]} places a single file, and these pieces have their own. Give it for each piece.")
    inserts = [each if isinstance(each, Insert) else Insert(each) for each in listed]
    wanted = []
    for number, insert in enumerate(inserts, 1):
        name = f"Piece {number} ({own})" if (own := _name(insert)) else f"Piece {number}"
        metres = _suffix(insert) in IN_METRES and insert.height is None and insert.size is None
        wanted.append(Wanted(insert, name, _read(insert, recent), metres, alone=False))
    return wanted


def _name(insert: Insert) -> str:
    return Path(insert.source).name if isinstance(insert.source, str | PathLike) else ""


def _suffix(insert: Insert) -> str:
    return Path(_name(insert)).suffix.lower()


def _read(insert: Insert, recent: Recent) -> Mesh | Picture:
    source, up = insert.source, insert.up or "y"

    def read() -> Mesh | Picture:
        if _suffix(insert) in MODEL_SUFFIXES or isinstance(source, Mesh) or not is_source(source):
            return shadows.load_mesh(source, up=up)  # type: ignore[arg-type]  # looked up late: trimesh is slow to load
        cutout = read_picture(source, "insert")  # type: ignore[arg-type]
        if cutout.alpha is None:
            name = label_of(source, "insert")
            raise InputError(
                f"{name} has no transparency, so it is not a cutout. Insert an RGBA picture or a 3D model."
            )
        return cutout

    identity = _identity(source)
    thing = read() if identity is None else recent.get(("read", identity, up), read)
    if isinstance(thing, Picture) and (turning := sorted(insert.placement.keys() & {"yaw", "pose"})):
        raise InputError(f"{turning[0]} needs a 3D model; a cutout cannot be turned. Use at and size.")
    return thing


def _identity(source: object) -> Hashable | None:
    """The same for as long as the source is. None for what could change unseen."""
    if isinstance(source, str | PathLike):
        stamps = ((path.resolve(), path.stat()) for path in shadows.files_read(existing_file(source)))
        return tuple((path, own.st_ino, own.st_size, own.st_mtime_ns, own.st_ctime_ns) for path, own in stamps)
    if isinstance(source, np.ndarray) and not source.dtype.hasobject:
        return source.shape, source.dtype.str, hashlib.sha256(np.ascontiguousarray(source).data).digest()
    return source if isinstance(source, Mesh | Picture | bytes) else None
