"""Converters for the values in manifests and configs. Each takes text, or a YAML list of it.

They raise ValueError with the fix; `tables` adds the file, the line, the key and the value.
"""

from __future__ import annotations

import math
import re
from contextlib import suppress
from typing import Any
from unicodedata import normalize

_FLAGS = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}
_UNMIXED = "Use decimal points, with one kind of separator."


class AmbiguousError(ValueError):
    """The text has two readings."""


def text(value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError("Write one value, not a list.")
    return value


def word(value: Any) -> str:
    """One of an option's fixed choices, as against free text that may name a file or a model."""
    return text(value).strip().casefold()


def number(value: Any) -> float:
    """With a decimal point or comma, and optionally a per cent or degree sign."""
    written = normalize("NFKC", text(value)).replace("−", "-").strip().removesuffix("°")
    if re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", written):
        raise ValueError("The comma could mark decimals or thousands. Use a decimal point, or no separator.")
    try:
        result = float(written.removesuffix("%").replace(",", "."))
    except ValueError:
        result = math.nan
    if not math.isfinite(result):
        raise ValueError("Write a number, such as 0.5.")
    return result / 100 if written.endswith("%") else result


def integer(value: Any) -> int:
    written = normalize("NFKC", text(value)).strip()
    if re.fullmatch(r"[+-]?[1-9]\d{0,2}[.,]\d{3}", written) or not re.fullmatch(r"[+-]?\d+([.,]0+)?", written):
        raise ValueError("Write a whole number with no separators, such as 1200.")
    return int(re.split("[.,]", written)[0])


def numbers(value: Any) -> tuple[float, ...]:
    """A list, `60,35`, `(0.5, 0.8)` or `0,5 0,8`. Commas are decimal only where they can be nothing else."""
    if isinstance(value, list):
        return tuple(number(item) for item in value)
    written = normalize("NFKC", text(value)).strip("()[] ")
    parts = re.split(r"\s*;\s*|\s*,\s+|\s+,\s*|\s+", written)
    joined = [part for part in parts if "," in part]
    by_commas = ";" not in written and re.search(r",\s|\s,", written) is not None
    could_be_decimal = len(parts) > 1 and all(re.fullmatch(r"[-+−]?\d+,\d+[%°]?", part) for part in joined)
    if not could_be_decimal or (by_commas and "." in written):
        return tuple(number(each) for part in parts for each in part.split(","))
    if joined and ";" not in written and ("." in written or (by_commas and len(joined) < len(parts))):
        raise AmbiguousError(f"The comma in {joined[0]} could mark decimals or part two numbers. {_UNMIXED}")
    return tuple(map(number, parts))


def flag(value: Any) -> bool:
    if text(value).casefold() not in _FLAGS:
        raise ValueError("Write true or false.")
    return _FLAGS[value.casefold()]


def matrix(value: Any) -> tuple[float, ...]:
    rows = value if isinstance(value, list) else [value]
    return tuple(each for row in rows for each in numbers(row))


def color(value: Any) -> str | tuple[float, ...]:
    return value if isinstance(value, str) and (value[:1].isalpha() or value[:1] == "#") else numbers(value)


def pairs(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        value = dict(part.partition("=")[::2] for part in text(value).split(","))
    if not all(value.values()):
        raise ValueError("Write NAME=VALUE, with commas between several.")
    return {name.strip().replace("-", "_"): _typed(each) for name, each in value.items()}


def _typed(value: Any) -> Any:
    for convert in (integer, number, flag):
        with suppress(ValueError):
            return convert(value)
    return text(value)
