"""Numbers from the caller, checked."""

import operator
import reprlib
from typing import Any

import numpy as np

from shadows.errors import InputError


def checked_numbers(name: str, values: Any, count: int, low: float, high: float, unit: str = "") -> tuple[float, ...]:
    try:
        numbers = np.asarray(values, np.float64).ravel()
    except (TypeError, ValueError):
        numbers = np.empty(0)
    if len(numbers) != count or not (np.isfinite(numbers) & (low <= numbers) & (numbers <= high)).all():
        wanted = "a finite number" if count == 1 else f"{count} finite numbers"
        limits = f" from {low:g} to {high:g}" if np.isfinite(high) else f" from {low:g} up" if np.isfinite(low) else ""
        shown = " ".join(reprlib.repr(values).split())
        raise InputError(f"{name} is {shown}. Give {wanted}{limits}{f' ({unit})' if unit else ''}.")
    return tuple(numbers.tolist())


def checked_number(name: str, value: Any, low: float, high: float, unit: str = "") -> float:
    return checked_numbers(name, value, 1, low, high, unit)[0]


def checked_integer(name: str, value: Any, low: int, high: int) -> int:
    if not isinstance(value, int | np.integer) or not low <= value <= high:
        raise InputError(f"{name} is {value!r}. Give a whole number from {low} to {high}.")
    return operator.index(value)
