"""Resizing a picture or a map. `planes.reframed` also moves it to another box."""

from __future__ import annotations

from typing import TYPE_CHECKING

import cv2
import numpy as np

if TYPE_CHECKING:
    from torch import Tensor


def resized(values: np.ndarray, width: int, height: int) -> np.ndarray:
    """Float32 HW or HWC, averaged by area when shrinking and interpolated when growing."""
    if values.shape[:2] == (height, width):
        return values
    if values.ndim == 3 and values.shape[2] > 4:  # OpenCV averages at most four channels at once
        return np.dstack([resized(values[..., :4], width, height), resized(values[..., 4:], width, height)])
    shrinking = width <= values.shape[1] and height <= values.shape[0]
    return cv2.resize(values, (width, height), interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR)


def resampled(values: np.ndarray, width: int, height: int) -> np.ndarray:
    """The nearest value, for maps such as depth, where a mean across an edge lies on no surface."""
    return cv2.resize(values, (width, height), interpolation=cv2.INTER_NEAREST_EXACT)


def resized_planes(planes: Tensor, shape: tuple[int, ...], antialias: bool = False) -> Tensor:
    """(..., H, W) to (..., *shape), bilinearly and on the tensor's own device."""
    from torch.nn import functional  # reading a file resizes too, and must not wait for torch

    if planes.shape[-2:] == shape:
        return planes
    flat = planes.reshape(-1, 1, *planes.shape[-2:])
    return functional.interpolate(flat, shape, mode="bilinear", antialias=antialias).view(*planes.shape[:-2], *shape)
