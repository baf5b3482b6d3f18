"""Resizing a picture or a map."""

import cv2
import numpy as np


def resized(values: np.ndarray, width: int, height: int) -> np.ndarray:
    """Float32 HW or HWC, averaged by area when shrinking and interpolated when growing."""
    if values.shape[:2] == (height, width):
        return values
    if values.ndim == 3 and values.shape[2] > 4:  # OpenCV averages at most four channels at once
        return np.dstack([resized(values[..., :4], width, height), resized(values[..., 4:], width, height)])
    shrinking = width <= values.shape[1] and height <= values.shape[0]
    return cv2.resize(values, (width, height), interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR)
