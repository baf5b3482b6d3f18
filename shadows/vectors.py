"""Arrays of 3D vectors, (..., 3). NumPy's own reductions are slow along so short an axis."""

import numpy as np


def lengths(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("...i,...i", vectors, vectors))


def unit(vectors: np.ndarray) -> np.ndarray:
    """Zero vectors stay zero."""
    length = lengths(vectors)
    return vectors / np.maximum(length, np.sqrt(np.finfo(length.dtype).tiny))[..., None]


def bounds_of(points: np.ndarray) -> np.ndarray:
    """(2, D): the lowest and the highest corner of (N, D) points."""
    return np.array([(column.min(), column.max()) for column in points.T]).T
