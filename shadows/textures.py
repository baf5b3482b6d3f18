"""Texture coordinates, and textures at the size that a drawing needs."""

from __future__ import annotations

from typing import Any

import cv2
import numpy as np

from shadows.mesh import Wrap
from shadows.srgb import to_linear
from shadows.threads import runs

TEXELS_AT_ONCE = 1 << 22


def wrapped(coordinates: Any, wrap: Wrap) -> Any:
    """An array or a tensor of texture coordinates along one axis, brought into [0, 1]."""
    if wrap == "repeat":
        return coordinates % 1
    return coordinates.clip(0, 1) if wrap == "clamp" else 1 - abs(coordinates % 2 - 1)


def texels_at(texture: np.ndarray, u: np.ndarray, v: np.ndarray, wraps: tuple[Wrap, Wrap]) -> np.ndarray:
    """The nearest texels. `u` and `v` broadcast together."""
    column, row = (
        (wrapped(along, wrap) * side).astype(int).clip(0, side - 1)
        for along, wrap, side in zip((u, v), wraps, texture.shape[1::-1], strict=True)
    )
    return texture[row, column]


def shrunk(texture: np.ndarray, scale: float, srgb: bool) -> np.ndarray:
    """(H, W, C) uint8 as linear float32 at `scale` of its size. It goes by strips: a whole 8K one would be 800 MB."""
    height, width, channels = texture.shape
    across, down = max(round(width * scale), 1), max(round(height * scale), 1)
    narrow = np.empty((height, across, channels), np.float32)
    for rows in runs(height, TEXELS_AT_ONCE // width):
        strip = to_linear(texture[rows]) if srgb else texture[rows] / np.float32(255)
        narrow[rows] = cv2.resize(strip, (across, len(strip)), interpolation=cv2.INTER_AREA).reshape(
            len(strip), across, -1
        )
    return cv2.resize(narrow, (across, down), interpolation=cv2.INTER_AREA).reshape(down, across, channels)
