"""Pictures worked on a band of rows at a time, on all cores. A huge one is then never held as floats all at once."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from shadows.threads import in_parallel, runs

BAND_PIXELS = 1 << 17  # a few arrays of this size stay in cache


@dataclass(frozen=True)
class Banded:
    """A float32 map whose rows are made when they are read. `np.asarray` makes it whole."""

    shape: tuple[int, ...]
    rows_of: Callable[[slice], np.ndarray]

    def __getitem__(self, rows: slice) -> np.ndarray:
        return self.rows_of(rows)

    def __array__(self, dtype: np.dtype | None = None, copy: bool | None = None) -> np.ndarray:
        return in_bands(self.rows_of, self.shape, dtype or np.float32)


Layer = np.ndarray | Banded


def each_band(work: Callable[[slice], object], height: int, width: int) -> None:
    in_parallel(work, runs(height, BAND_PIXELS // width), cv2.getNumThreads())


def in_bands(make: Callable[[slice], np.ndarray], shape: tuple[int, ...], dtype: np.dtype | type) -> np.ndarray:
    """The array whose rows `make` gives."""
    whole = np.empty(shape, dtype)
    each_band(lambda rows: np.copyto(whole[rows], make(rows), "unsafe"), *shape[:2])
    return whole


def pointwise(formula: Callable[..., np.ndarray], *arrays: np.ndarray) -> np.ndarray:
    """`formula(*arrays)`, where it treats each pixel by itself and gives float32 in the shape of the first."""
    return in_bands(lambda rows: formula(*(array[rows] for array in arrays)), arrays[0].shape, np.float32)
