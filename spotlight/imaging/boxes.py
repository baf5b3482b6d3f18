"""Boxes and sizes, in pixels."""

import math
from collections.abc import Sequence

import numpy as np

from shadows.camera import Box

__all__ = ["Box", "fitted", "grown", "overlap", "pixel_centres", "size_of", "slices", "union"]


def size_of(box: Box) -> tuple[int, int]:
    return box[2] - box[0], box[3] - box[1]


def pixel_centres(box: Box, shape: Sequence[int]) -> list[np.ndarray]:
    """The picture's x of each column, and y of each row, of a map that covers `box`."""
    return [np.interp(np.arange(count) + 0.5, (0, count), box[axis::2]) for axis, count in enumerate(shape[::-1])]


def fitted(width: int, height: int, pixels: float) -> tuple[int, int]:
    """The size, shrunk if need be to about so many pixels."""
    scale = min(math.sqrt(pixels / (width * height)), 1)
    return max(round(width * scale), 1), max(round(height * scale), 1)


def grown(box: Box, margin: int, width: int, height: int) -> Box:
    return max(box[0] - margin, 0), max(box[1] - margin, 0), min(box[2] + margin, width), min(box[3] + margin, height)


def slices(box: Box, within: Box = (0, 0, 0, 0)) -> tuple[slice, slice]:
    """Where `box` lies in an array that covers `within`."""
    return slice(box[1] - within[1], box[3] - within[1]), slice(box[0] - within[0], box[2] - within[0])


def union(*boxes: Box) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def overlap(one: Box, other: Box) -> Box | None:
    box = max(one[0], other[0]), max(one[1], other[1]), min(one[2], other[2]), min(one[3], other[3])
    return box if min(size_of(box)) > 0 else None
