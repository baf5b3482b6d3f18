"""Normals fit to shade a whole background. Estimated depth ripples and rounds every edge, which light would show."""

import numpy as np

from shadows.vectors import unit
from spotlight.imaging.planes import along_edges, blurred, smoothstep
from spotlight.imaging.resizing import resized
from spotlight.lighting.parts import Parts

REACH = 4  # neighbours on each side, in each pass
STRIDES = (5, 3, 2, 1)  # pixels of the room between them
COLOR_SPREAD, DEPTH_SPREAD = 0.06, 0.12  # in sRGB, and in log depth


def calm_normals(room: Parts, picture: np.ndarray) -> np.ndarray:
    """Normals at the size of the sRGB `picture`, even over each surface of one colour, and changing at its edges."""
    size = room.depth.shape[::-1]
    color = blurred(resized(picture, *size), 0.5)
    guide = np.dstack([color / COLOR_SPREAD, np.log(room.depth) / DEPTH_SPREAD]).astype(np.float32)
    # A surface that seems edge-on is mostly the smear between two others.
    facing = np.abs(np.einsum("...i,...i", room.normals, unit(room.camera.rays())))
    trust = np.where(room.ground, 1, 0.02 + smoothstep(facing, 0.25, 0.6)).astype(np.float32)
    values = np.dstack([room.normals, np.ones_like(trust)]) * trust[..., None]
    for stride in STRIDES:
        for axis in (0, 1):
            values = _among_likes(values, guide, stride, axis)
    normals = values[..., :3] / values[..., 3:]
    # Where neighbours disagree the mean is short. It stays so, and that surface answers the light less.
    return along_edges(normals, picture, 2, 1e-3).clip(-1, 1)


def _among_likes(values: np.ndarray, guide: np.ndarray, stride: int, axis: int) -> np.ndarray:
    """One axis of a joint bilateral filter."""
    total, weights, places = np.zeros_like(values), np.zeros_like(values[..., :1]), np.arange(values.shape[axis])
    for offset in range(-REACH * stride, REACH * stride + 1, stride):
        others, their_guide = (each.take(places + offset, axis, mode="clip") for each in (values, guide))
        weight = np.exp(-0.5 * np.square(their_guide - guide).sum(-1, keepdims=True))
        total += weight * others
        weights += weight
    return total / weights
