"""Pictures worked on a band of rows at a time, on all cores. A huge one is then never held as floats all at once."""

from collections.abc import Callable

import cv2
import numpy as np

from shadows.threads import in_parallel, runs

BAND_PIXELS = 1 << 17  # a few arrays of this size stay in cache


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
