"""The files that one result is saved as, none of which may be an input."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import shadows
from shadows.errors import InputError
from spotlight.io import OUTPUT_SUFFIXES, cells
from spotlight.io.checks import checked_integer
from spotlight.io.formats import BITS, LAYERS, SCALES_FILE, is_exr

_LOSSY = (".jpg", ".jpeg", ".webp")


def formats(value: Any) -> tuple[str, ...]:
    """A converter like those of `cells`, from `jpg,psd` to suffixes."""
    written = " ".join(map(cells.text, value if isinstance(value, list) else [value]))
    suffixes = tuple(dict.fromkeys(f".{name}" for name in re.findall(r"[^\s,;+.]+", written.lower())))
    if not suffixes or not set(suffixes) <= set(OUTPUT_SUFFIXES):
        raise ValueError(f"Use one or more of {', '.join(each[1:] for each in OUTPUT_SUFFIXES)}.")
    return suffixes


def quality(value: Any) -> int:
    return checked_integer("quality", cells.integer(cells.text(value).removesuffix("%")), 1, 100)


def savings(values: Mapping[str, Any], own: str | None = None) -> dict[str, dict[str, int]]:
    """The keywords of `Result.save`, by suffix. `own` is the suffix of a name that the user chose.

    That one is written alone unless it is among the formats. `bits` goes to the formats that can hold it.
    """
    suffixes = values.get("format", (".png",))
    if own is not None:
        suffixes = (own, *(each for each in suffixes if each != own.lower())) if own.lower() in suffixes else (own,)
    deep = [each for each in suffixes if values.get("bits") in BITS.get(each.lower(), ())] or suffixes
    takers = {"bits": deep, "quality": [each for each in suffixes if each.lower() in _LOSSY]}
    return {
        each: {name: values[name] for name in takers if name in values and each in takers[name]} for each in suffixes
    }


def layer_files(path: Path) -> list[Path]:
    """What `Result.save_layers` may write."""
    return [path] if is_exr(path) else [path / SCALES_FILE, *(path / f"{name}.png" for name in LAYERS)]


def check_not_inputs(destinations: Iterable[Path], inputs: Iterable[Path]) -> None:
    """A model's buffers and textures are inputs too. Files are told apart by what they are, whatever their names."""
    read = {_identity(part) for path in set(inputs) for part in shadows.files_read(path)}
    for destination in destinations:
        if _identity(destination) in read:
            raise InputError(f"{destination} is an input, which is never overwritten. Choose another place.")


def _identity(path: Path) -> object:
    try:
        status = path.stat()
    except OSError:
        return os.path.realpath(path)
    return (status.st_dev, status.st_ino) if status.st_ino else path.resolve()  # some shares number no files
