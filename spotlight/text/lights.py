"""Lights as people type them in a command, a config or a manifest.

60,35             azimuth and elevation; three numbers are a vector
60,35:softness=2  with its own softness, strength or color
60,35+-70,20      two lights at once
match             the background's own light
sky.exr           a panorama
"""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from shadows.errors import InputError
from shadows.light import Light
from spotlight.io import PICTURE_SUFFIXES, cells
from spotlight.options import LookOptions, table

# What lights one picture, as written. Each light keeps only its own fields, so that shared options fill the rest.
WrittenLights = tuple[dict[str, Any], ...] | Path | str

LOOK = {name: option.convert for name, option in table(LookOptions).items()}
_FIELDS = {"azimuth": cells.number, "elevation": cells.number, **LOOK}
_JOIN = re.compile(r"(?<=[\d%°)\]])\s*\+\s*(?=[^:]*[\d°][\s,;]+[-+−.\d])")  # a plus that a whole direction follows


def lightings(value: Any) -> tuple[WrittenLights, ...]:
    """A converter like those of `cells`. A YAML list is one direction if it holds bare numbers, else several."""
    if isinstance(value, list) and not all(isinstance(item, str) and _is_bare_number(item) for item in value):
        return tuple(lighting for item in value for lighting in lightings(item))
    if isinstance(value, dict):
        return ((_fields(value),),)
    if isinstance(value, list):
        return ((_direction(value),),)
    if value.casefold() == "match":
        return ("match",)
    if Path(value).suffix.lower() in PICTURE_SUFFIXES:
        return (Path(value),)
    return (tuple(_written(part) for part in _JOIN.split(value)),)


def as_keywords(several: tuple[WrittenLights, ...], look: dict[str, Any]) -> dict[str, Any]:
    """The keywords of `relight` that shine all of these at once, with `look` wherever a light has none of its own."""
    if len(several) == 1 and not isinstance(several[0], tuple):
        return {"light_dir": several[0], **look}
    lights: list[Light] = []
    for lighting in several:
        if not isinstance(lighting, tuple):
            raise InputError(f"The light {lighting} cannot be mixed with others. Give it alone.")
        lights += [Light(**look | fields) for fields in lighting]
    return {"light_dir": lights}


def number_list(value: float | tuple[float, ...]) -> str:
    return ",".join(f"{number:g}" for number in (value if isinstance(value, tuple) else (value,)))


def _is_bare_number(text: str) -> bool:
    return re.fullmatch(r"[-+−]?[\d.]+(e[-+]?\d+)?°?", text) is not None


def _written(text: str) -> dict[str, Any]:
    direction, *rest = text.split(":")
    pairs = (part.partition("=") for part in rest)
    return _fields({name.strip(): value for name, _, value in pairs}, _direction(direction))


def _direction(value: str | list[str]) -> dict[str, Any]:
    try:
        numbers = cells.numbers(value)
    except cells.AmbiguousError:
        raise
    except ValueError:
        numbers = ()
    if len(numbers) not in (2, 3):
        raise ValueError("Write azimuth,elevation in degrees (such as -45,30), x,y,z, match, or a panorama's file.")
    light = Light(numbers[0], numbers[1]) if len(numbers) == 2 else Light.toward(numbers)
    return {"azimuth": light.azimuth, "elevation": light.elevation}


def _fields(written: dict[str, Any], direction: dict[str, Any] | None = None) -> dict[str, Any]:
    if unknown := written.keys() - _FIELDS.keys():
        raise ValueError(f"A light has no {min(unknown)!r}. Use {', '.join(_FIELDS)}.")
    fields = (direction or {}) | {name: _FIELDS[name](value) for name, value in written.items()}
    if not {"azimuth", "elevation"} <= fields.keys():
        raise ValueError("Give the light an azimuth and an elevation.")
    Light(**fields)  # checks the ranges
    return fields
