"""Values from the caller, checked."""

import operator
import reprlib
from collections.abc import Callable
from typing import Any

import numpy as np

from shadows.errors import InputError

Check = Callable[[str, Any], Any]  # from an option's name and value to the value in its plain form
LOWEST_FOOT = 3
_FRACTIONS = "fractions of the picture's width and height, from the top left"


def unchecked(name: str, value: Any) -> Any:
    """For a value that can be checked only by reading or loading it."""
    return value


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


def checked_flag(name: str, value: Any) -> bool:
    if not isinstance(value, int | np.bool_) or value not in (0, 1):
        raise InputError(f"{name} is {value!r}. Use True or False.")
    return bool(value)


def checked_choice(name: str, value: Any, choices: tuple[str, ...]) -> str:
    if not isinstance(value, str) or value not in choices:
        *others, last = map(repr, choices)
        raise InputError(f"{name} is {value!r}. Use {', '.join(others)} or {last}.")
    return value


def checked_place(name: str, value: Any) -> tuple[float, ...]:
    return checked_numbers(name, value, 2, 0, 1, _FRACTIONS)


def checked_foot(name: str, value: Any) -> tuple[float, ...]:
    """Like a place, but a piece may stand below the frame."""
    x, y = checked_numbers(name, value, 2, 0, LOWEST_FOOT, _FRACTIONS)
    if x > 1:
        raise InputError(f"{name} is {(x, y)}, beside the picture. Give an x from 0 to 1 ({_FRACTIONS}).")
    return x, y


def checked_box(name: str, value: Any) -> tuple[float, ...]:
    left, top, right, bottom = corners = checked_numbers(name, value, 4, 0, 1, _FRACTIONS)
    if left >= right or top >= bottom:
        raise InputError(f"{name} is {corners}, which is empty. Give left, top, right, bottom.")
    return corners


def checked_pose(name: str, value: Any) -> np.ndarray:
    matrix = np.reshape(checked_numbers(name, value, 16, -np.inf, np.inf, "a 4×4 matrix"), (4, 4))
    if not np.allclose(matrix[3], [0, 0, 0, 1], atol=1e-5) or np.linalg.matrix_rank(matrix[:3, :3]) < 3:
        raise InputError(f"{name} must be an invertible 4×4 matrix whose last row is 0, 0, 0, 1. Is it transposed?")
    return matrix
