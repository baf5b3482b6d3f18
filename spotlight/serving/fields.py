"""The options that a request may set, read from text as the command reads them. None can name a path or a model."""

from __future__ import annotations

import difflib
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from shadows.errors import InputError
from shadows.files import one_line
from spotlight.insert import Insert
from spotlight.io import cells
from spotlight.options import Option, RelightOptions, table
from spotlight.text.options import OPTIONS, Values, flag_name, input_files, load_config, preset_names
from spotlight.text.pieces import placement

# Free text can name a folder, a model to download or a device, so only whoever starts the program sets these.
OWNERS = {name: each for name, each in table(RelightOptions).items() if each.convert in (cells.text, cells.pairs)}
FIELDS = {"light": OPTIONS["light"]} | {
    name: each for name, each in table(RelightOptions).items() if name not in OWNERS
}
FILES = tuple(name for name, each in FIELDS.items() if each.convert is Path)
PIECE = Option(
    placement, "at=X,Y:height=METRES:…", "The place of one insert, with any of at, height, size, yaw and up."
)

Given = Iterable[tuple[str, str | Path]]  # names and values. A Path is a file that came with the request.


def field_name(written: str) -> str:
    """From any spelling that the command or Python has."""
    name = written.strip().lstrip("-").replace("-", "_")
    return "light" if name == "light_dir" else name


def spelling(name: str) -> str:
    return flag_name(name).removeprefix("--")


@cache
def presets() -> dict[str, Values]:
    """Those that set nothing but what a request could. Their output formats are left to the request."""
    converters = {name: option.convert for name, option in (FIELDS | OWNERS).items()}
    loaded = {name: load_config(name, converters) for name in preset_names()}
    return {name: each for name, each in loaded.items() if not each.keys() & OWNERS.keys() and not input_files(each)}


def read_fields(given: Given, **more: Option) -> Values:
    """Only `light`, `insert` and `piece` may be repeated. Each `piece` places the `insert` of the same number.

    Empty text leaves an option out, but turns a switch on, as a bare flag does.
    """
    fields = FIELDS | {"piece": PIECE} | more
    values: Values = {}
    inserts, places = list[Path](), list[dict[str, Any]]()
    for written, value in given:
        name = field_name(written)
        if name == "config":
            values[name] = _preset(value)
        elif name not in fields:
            raise InputError(_unknown(written, name, fields))
        elif name == "piece":
            places.append(_read(name, PIECE, value) or {})
        elif name == "insert":
            inserts += filter(None, [_read(name, fields[name], value)])
        elif name in values and name != "light":
            raise InputError(f"{spelling(name)} is given twice. Give it once.")
        elif (read := _read(name, fields[name], value)) is not None:
            values[name] = values.get(name, ()) + read if name == "light" else read
    return values.pop("config", {}) | values | _inserted(inserts, places)


def _inserted(files: list[Path], places: list[dict[str, Any]]) -> Values:
    if len(files) < 2 and not any(places):
        return {"insert": files[0]} if files else {}
    if places and len(places) != len(files):
        raise InputError(
            f"There are {len(files)} of insert and {len(places)} of piece. Give one piece for each insert."
        )
    return {
        "insert": tuple(Insert(file, **place) for file, place in zip(files, places or [{}] * len(files), strict=True))
    }


def _read(name: str, option: Option, value: str | Path) -> Any:
    if isinstance(value, Path):
        if name != "light" and name not in FILES:
            raise InputError(f"{spelling(name)} is a file. Give it as text: {option.metavar or 'true or false'}.")
        return (value,) if name == "light" else value
    if not value.strip():
        return True if option.convert is cells.flag else None
    try:
        read = option.convert(value.strip())
    except ValueError as error:
        raise InputError(f"{spelling(name)} cannot be {value[:80]!r}. {one_line(error)}.") from None
    if any(isinstance(each, Path) for each in (read if isinstance(read, tuple) else (read,))):
        raise InputError(f"{spelling(name)} names a file, which a request cannot do. Send the file itself.")
    return read


def _preset(name: str | Path) -> Values:
    if name not in presets():
        raise InputError(f"config must name one of these presets: {', '.join(presets())}.")
    return presets()[str(name)]


def _unknown(written: str, name: str, fields: Iterable[str]) -> str:
    if name in OWNERS:
        return f"{spelling(name)} cannot be set by a request. Leave it out."
    nearest = difflib.get_close_matches(name, fields, n=1)
    return (
        f"{written[:80]!r} is not an option. {f'Did you mean {spelling(nearest[0])}?' if nearest else 'Leave it out.'}"
    )
