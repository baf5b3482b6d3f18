"""Pieces as people type them in a command, a config or a manifest.

table.glb                                          a file alone, placed by the other options
table.glb:at=0.45,0.9:height=0.45                  with its own place
table.glb:height=0.45 + vase.png:at=0.45,0.7       several
[{source: table.glb, at: [0.45, 0.9]}, vase.png]   in YAML, also a list of those or of mappings
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from shadows.files import MODEL_SUFFIXES, as_path
from spotlight.insert import PLACING, Insert
from spotlight.io import PICTURE_SUFFIXES, cells
from spotlight.options import ObjectOptions, table

WrittenPieces = Path | tuple[Insert, ...]

_FIELD = re.compile(r"\s*:\s*(?=[A-Za-z_]+\s*=)")  # not a drive's colon


def pieces(value: Any) -> WrittenPieces:
    """A converter like those of `cells`."""
    listed = value if isinstance(value, list) else [value]
    found = [_piece(part) for item in listed for part in ([item] if isinstance(item, dict) else _parts(item))]
    if not found:
        raise ValueError("Name at least one model or cutout.")
    alone = isinstance(value, str) and len(found) == 1 and not found[0].placement
    return files_of(found)[0] if alone else tuple(found)


def placement(text: str) -> dict[str, Any]:
    """`at=0.45,0.9:height=0.45`, as keywords of `Insert`."""
    return _converted(_pairs(_FIELD.split(text)) if text.strip() else {})


def files_of(written: WrittenPieces | list[Insert]) -> list[Path]:
    return [written] if isinstance(written, Path) else [Path(str(each.source)) for each in written]


def beside(folder: Path, written: WrittenPieces) -> WrittenPieces:
    """With each file named from the folder of its config or manifest, which may have been written on Windows."""
    paths = [folder / as_path(str(path).replace("\\", "/")) for path in files_of(written)]
    if isinstance(written, Path):
        return paths[0]
    return tuple(replace(each, source=path) for each, path in zip(written, paths, strict=True))


def _parts(value: Any) -> list[str]:
    """A plus or a new line parts two pieces only after a whole one, so a file's name may hold a plus."""
    parts, text, start = list[str](), cells.text(value), 0
    for join in re.finditer(r"\s*(?<!=)(?<!\d[eE])[+\n](?!\d[\d.,\s]*(?::|\+|$))\s*", text):
        before = text[start : join.start()]
        if _FIELD.search(before) or before.lower().endswith((*MODEL_SUFFIXES, *PICTURE_SUFFIXES)):
            parts, start = [*parts, before], join.end()
    return [part for part in (*parts, text[start:]) if part.strip()]


def _piece(written: str | Mapping[str, Any]) -> Insert:
    if isinstance(written, str):
        source, *rest = _FIELD.split(written)
        written = _pairs(rest) | {"source": source}
    own = {name.strip().casefold(): value for name, value in written.items() if value not in ("", "null", "~")}
    if "source" not in own:
        raise ValueError("Give each piece a source, which is its file.")
    return Insert(as_path(cells.text(own.pop("source"))), **_converted(own))


def _pairs(parts: list[str]) -> dict[str, Any]:
    pairs = [(name.strip().casefold(), value.strip()) for name, _, value in (part.partition("=") for part in parts)]
    if len(dict(pairs)) < len(pairs):
        raise ValueError("A piece has one of its fields twice. Remove one.")
    return dict(pairs)


def _converted(written: Mapping[str, Any]) -> dict[str, Any]:
    if unknown := written.keys() - set(PLACING):
        raise ValueError(f"A piece has no {min(unknown)!r}. Use {', '.join(PLACING)}.")
    return {name: table(ObjectOptions)[name].convert(value) for name, value in written.items()}
