"""Transfer curves and luminance."""

import numpy as np

from shadows.srgb import to_linear, to_srgb

__all__ = ["DISPLAY_GAMMA", "LUMA", "VIDEO_LUMA", "luminance", "to_linear", "to_srgb"]

LUMA = np.array([0.2126, 0.7152, 0.0722], np.float32)  # ITU-R BT.709
# The large backbones and their published scores use a pure power, not the sRGB curve, and BT.601's weights.
DISPLAY_GAMMA = 2.2
VIDEO_LUMA = (0.299, 0.587, 0.114)


def luminance(linear: np.ndarray) -> np.ndarray:
    """(..., 3) linear RGB to (...)."""
    return linear @ LUMA
