"""Enlarging a cutout so that it stays crisp, with no halo and no steps along its outline."""

import cv2
import numpy as np

from spotlight.imaging.planes import blurred
from spotlight.imaging.resizing import resized

SHARPENING = 0.5
STEEPEST = 2.0  # times the slope of an enlarged outline
_NEIGHBOURS = np.ones((3, 3), np.uint8)


def enlarged(linear: np.ndarray, alpha: np.ndarray, width: int, height: int) -> tuple[np.ndarray, np.ndarray]:
    """Colour, which continues beyond the outline, and alpha."""
    scale = width / alpha.shape[1]
    growth = min(scale - 1, 1)
    # In linear light, bright detail would swell and dark detail ring.
    coded = np.sign(linear) * np.sqrt(np.abs(linear))
    crisp = coded + SHARPENING * growth * (coded - blurred(coded, 0.8))
    low, high = _limits(coded, width, height)
    coded = cv2.resize(crisp, (width, height), interpolation=cv2.INTER_LANCZOS4).clip(low, high)

    # Smoothing takes the pixels' steps out of the outline. It is then steepened, between the levels on its two sides.
    smooth = blurred(cv2.resize(alpha, (width, height), interpolation=cv2.INTER_CUBIC), 0.45 * growth * scale)
    low, high = _limits(alpha, width, height)
    middle = (low + high) / 2
    return coded * np.abs(coded), (middle + min(scale, STEEPEST) * (smooth - middle)).clip(low, high)


def _limits(values: np.ndarray, width: int, height: int) -> list[np.ndarray]:
    """The least and the greatest value near each pixel of the larger size."""
    return [resized(extreme(values, _NEIGHBOURS), width, height) for extreme in (cv2.erode, cv2.dilate)]
