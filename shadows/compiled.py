"""How our CPU kernels are compiled: once, to a cache on disk, and so that threads can run them side by side."""

from collections.abc import Callable
from typing import Any

import numba

_OPTIONS = {"nogil": True, "fastmath": True, "error_model": "numpy"}


def compiled(function: Callable[..., Any]) -> Any:
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # neither the install nor the home folder can be written to, so each process compiles anew
        return numba.njit(**_OPTIONS)(function)
