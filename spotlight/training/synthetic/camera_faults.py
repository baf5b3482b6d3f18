"""What a camera and its files do to a picture."""

import cv2
import numpy as np
from numpy.random import Generator

from spotlight.imaging.color import to_linear, to_srgb


def photograph(rng: Generator, linear: np.ndarray) -> np.ndarray:
    """Linear RGB in and out, through blur or sharpening, noise, clipping and perhaps JPEG."""
    coded = to_srgb(np.clip(linear, 0, 1).astype(np.float32))
    coded = coded + rng.uniform(-0.6, 0.7) * (coded - cv2.GaussianBlur(coded, (5, 5), rng.uniform(0.5, 1.2)))
    coded += rng.standard_normal(coded.shape, np.float32) * rng.choice([0.002, 0.005, 0.015])
    levels = (coded * 255 + 0.5).clip(0, 255).astype(np.uint8)
    if rng.random() < 0.3:
        saved = cv2.imencode(".jpg", levels, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(70, 98))])[1]
        levels = cv2.imdecode(saved, cv2.IMREAD_COLOR)
    return to_linear(levels)
