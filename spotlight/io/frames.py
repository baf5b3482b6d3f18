"""The options that size and colour a picture's frame: read from text, and checked."""

import re
from typing import Any, Literal

from shadows.errors import InputError
from spotlight.io import cells
from spotlight.io.checks import checked_number, checked_numbers

TRANSPARENT = "transparent"
CANVAS_SIDES = (16, 14_000)  # the largest square is just within the limit of 200 MP


def read_canvas(value: Any) -> tuple[int, ...]:
    """`1600x1200`, `1600,1200`, or one number for a square."""
    parts = value if isinstance(value, list) else re.split(r"\s*[xX×,;\s]\s*", cells.text(value).strip("()[] "))
    if len(parts) not in (1, 2) or re.fullmatch(r"\d,\d{3}", str(value).strip()):
        raise ValueError("Write the width and height in pixels, such as 1600x1200.")
    return cells.integer(parts[0]), cells.integer(parts[-1])


def checked_canvas(name: str, value: Any) -> tuple[int, int]:
    width, height = checked_numbers(name, value, 2, *CANVAS_SIDES, "a width and a height in pixels")
    if width % 1 or height % 1:
        raise InputError(f"{name} is {value!r}. Give whole numbers of pixels.")
    return int(width), int(height)


def read_pad(value: Any) -> float | str:
    return "auto" if cells.word(value) == "auto" else cells.number(value)


def checked_pad(name: str, value: Any) -> float | Literal["auto"]:
    if isinstance(value, str) and value == "auto":
        return "auto"
    return checked_number(name, value, 0, 2, "a fraction of the longer side, or 'auto'")


def checked_backdrop(name: str, value: Any) -> str | tuple[float, ...]:
    """`TRANSPARENT`, or sRGB fractions."""
    if not isinstance(value, str):
        return checked_numbers(name, value, 3, 0, 1, "sRGB")
    if value.strip().casefold() == TRANSPARENT:
        return TRANSPARENT
    from PIL import ImageColor  # the command starts without it

    try:
        return tuple(code / 255 for code in ImageColor.getrgb(value.strip())[:3])
    except ValueError:
        raise InputError(f"{name} is {value!r}. Give a colour, as 'white' or '#f4f1ea', or 'transparent'.") from None
