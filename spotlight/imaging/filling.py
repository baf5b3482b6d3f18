"""Filling the gaps in a map, smoothly, from what is known round them (push-pull)."""

import cv2
import numpy as np
from numpy import float32

from shadows.compiled import compiled


def filled(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Keeps values of weight 1, and fills the others from the nearest ones that have weight. (H, W) or (H, W, C)."""
    planes, weights = (np.require(each, np.float32, ["C", "W"]) for each in (np.atleast_3d(values), weights))
    return _filled(planes, weights).reshape(values.shape)


def _filled(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    if weights.size == 1 or weights.min() >= 1:
        return values * (weights[..., None] > 0)
    (height, width), whole = weights.shape, np.empty_like(values)
    half = np.empty(((height + 1) // 2, (width + 1) // 2, values.shape[2]), np.float32)
    half_weights = np.empty(half.shape[:2], np.float32)
    _halve(values, weights, half, half_weights)
    whole = cv2.resize(_filled(half, half_weights), (width, height), whole).reshape(values.shape)
    _keep_known(values, weights, whole)
    return whole


@compiled
def _halve(values: np.ndarray, weights: np.ndarray, half: np.ndarray, half_weights: np.ndarray) -> None:
    """The weighted mean of each four, which is fully known if their weights add up to 1."""
    for row in range(half.shape[0]):
        top, bottom = 2 * row, min(2 * row + 1, len(values) - 1)
        for column in range(half.shape[1]):
            left, right = 2 * column, min(2 * column + 1, values.shape[1] - 1)
            a, b, c, d = weights[top, left], weights[top, right], weights[bottom, left], weights[bottom, right]
            half_weights[row, column], scale = min(a + b + c + d, 1), float32(1) / max(a + b + c + d, float32(1e-20))
            for channel in range(half.shape[2]):
                upper = a * values[top, left, channel] + b * values[top, right, channel]
                lower = c * values[bottom, left, channel] + d * values[bottom, right, channel]
                half[row, column, channel] = (upper + lower) * scale


@compiled
def _keep_known(values: np.ndarray, weights: np.ndarray, guess: np.ndarray) -> None:
    for row in range(values.shape[0]):
        for column in range(values.shape[1]):
            weight = min(weights[row, column], float32(1))
            for channel in range(values.shape[2] if weight > 0 else 0):
                guess[row, column, channel] += weight * (values[row, column, channel] - guess[row, column, channel])
