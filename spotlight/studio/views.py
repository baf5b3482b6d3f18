"""A result, or one of its guides or maps, as a picture for the page."""

from collections.abc import Callable

import cv2
import numpy as np

from shadows.srgb import to_srgb
from spotlight import Result
from spotlight.io import Picture, encode_picture, read_picture
from spotlight.sheets.grids import as_jpeg, small_copy

ACCENT = (255, 196, 92)
OUTLINED_SIDE = 1200


def _nearness(result: Result) -> np.ndarray:
    disparity = 1 / result.layers()["depth"]
    return (disparity - disparity.min()) / max(np.ptp(disparity), 1e-9)


MAPS: dict[str, Callable[[Result], np.ndarray]] = {
    "shadow": lambda result: result.shadow,
    "negative_shadow": lambda result: result.negative_shadow,
    "mask": lambda result: result.mask,
    "albedo": lambda result: to_srgb(result.layers()["albedo"]),
    "shading": lambda result: to_srgb(result.layers()["shading"] / 2),  # lit faces pass 1
    "normals": lambda result: (result.layers()["normals"] + 1) / 2,
    "depth": _nearness,
}


def view_of(result: Result, name: str) -> Picture:
    return read_picture(MAPS[name](result).clip(0, 1)) if name in MAPS else result.picture


def outlined(mask: np.ndarray) -> Picture:
    """To lay over the photo: a uint8 mask's outline, with a veil over all that is outside it."""
    scale = OUTLINED_SIDE / max(mask.shape)
    size = [max(round(side * scale), 1) for side in mask.shape[::-1]]
    inside = cv2.resize(mask, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR) > 127
    line = cv2.dilate(inside.view(np.uint8), np.ones((5, 5), np.uint8)) > inside
    return read_picture(np.array([(0, 0, 0, 90), (0, 0, 0, 0), (*ACCENT, 255)], np.uint8)[inside + 2 * line])


def box_round(mask: np.ndarray) -> list[float]:
    """Left, top, right and bottom, as fractions."""
    left, top, width, height = cv2.boundingRect((mask > 5).view(np.uint8))
    return np.divide([left, top, left + width, top + height], mask.shape[::-1] * 2).tolist()


def for_browser(picture: Picture) -> tuple[bytes, str]:
    """The bytes and their media type."""
    if picture.alpha is not None:
        return encode_picture(picture, ".png", bits=8), "image/png"
    return as_jpeg(small_copy(picture, max(picture.width, picture.height)), 95), "image/jpeg"
