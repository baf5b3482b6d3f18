"""Transfer curves and luminance."""

import numpy as np

from shadows.srgb import to_linear, to_srgb

__all__ = ["LUMA", "luminance", "to_linear", "to_srgb"]

LUMA = np.array([0.2126, 0.7152, 0.0722], np.float32)  # ITU-R BT.709


def luminance(linear: np.ndarray) -> np.ndarray:
    """(..., 3) linear RGB to (...)."""
    return linear @ LUMA
