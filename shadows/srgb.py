"""The sRGB transfer curve (IEC 61966-2-1), mirrored below 0 and continued above 1."""

from __future__ import annotations

from functools import cache

import cv2
import numpy as np


def to_linear(coded: np.ndarray) -> np.ndarray:
    """Float32 linear light from sRGB floats, uint8 or uint16."""
    coded = np.asarray(coded)
    if coded.dtype == np.uint8 and coded.ndim == 3 and coded.size > 1 << 10:  # several times faster than indexing
        return cv2.LUT(coded, _table(255)).reshape(coded.shape)
    if coded.dtype in (np.uint8, np.uint16):
        return _table(np.iinfo(coded.dtype).max).take(coded, mode="clip")
    coded = coded.astype(np.float32, copy=False)
    curve = np.abs(coded, out=np.empty(coded.shape, np.float32))
    toe = curve <= 0.04045
    curve += 0.055
    curve /= 1.055
    curve **= 2.4
    np.copysign(curve, coded, out=curve)
    return np.divide(coded, 12.92, out=curve, where=toe)


def to_srgb(linear: np.ndarray) -> np.ndarray:
    """Float32 sRGB from linear light. Nothing is clipped."""
    linear = np.asarray(linear, np.float32)
    if linear.size and linear.min() < 0:
        return np.copysign(to_srgb(np.abs(linear)), linear)
    curve = np.maximum(linear, 0.0031308, out=np.empty_like(linear))
    curve **= 1 / 2.4
    # 1.055 x - 0.055, in an order that keeps white at exactly 1.
    curve -= 1
    curve *= 1.055
    curve += 1
    with np.errstate(over="ignore"):
        return np.minimum(curve, linear * np.float32(12.92), out=curve)  # beyond the toe, its line is above the curve


@cache
def _table(white: int) -> np.ndarray:
    return to_linear(np.arange(white + 1) / white)
