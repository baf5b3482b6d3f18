"""Telling a plain backdrop, such as a paper sweep or a shop's white, from a scene."""

from dataclasses import dataclass

import cv2
import numpy as np

from spotlight.imaging.boxes import fitted
from spotlight.imaging.color import to_srgb
from spotlight.imaging.planes import blurred, distance_from
from spotlight.io import Picture

PIXELS = 256 * 256
FRAME = 0.04  # of each side: the strip round the picture that is taken to show the backdrop
LEAST_CLEAR = 0.7  # of that strip; a cropped product or its shadow may cover the rest
GRAIN = 0.008  # in sRGB: finer detail than this is noise or paper
DRIFT = 0.03  # in sRGB: how far a backdrop may stray from a smooth gradient


@dataclass(frozen=True, eq=False)
class Backdrop:
    """Maps of the whole picture, at a small size."""

    color: np.ndarray  # (h, w, 3) sRGB, as it would be with nothing on it
    detail: np.ndarray  # (h, w) bool: the edges and texture of whatever is on it

    @property
    def is_empty(self) -> bool:
        return bool(self.detail.mean() < 0.001)


def plain_backdrop(picture: Picture) -> Backdrop | None:
    """None unless most of the picture's frame is one smooth gradient, with no texture and no horizon."""
    width, height = fitted(picture.width, picture.height, PIXELS)
    if min(width, height) < 16:
        return None
    srgb = to_srgb(picture.preview(width, height).clip(0, 1))
    detail = np.abs(blurred(srgb, 0.7) - blurred(srgb, 2)).max(2) > GRAIN
    x, y = np.meshgrid(*(np.linspace(-1, 1, count, dtype=np.float32) for count in (width, height)))
    frame = np.maximum(np.abs(x), np.abs(y)) > 1 - 2 * FRAME
    smooth = distance_from(detail) > 2
    if smooth[frame].mean() < LEAST_CLEAR:
        return None
    terms = np.dstack([x**across * y**down for across in range(4) for down in range(4 - across)])
    color = _gradient(srgb, terms, frame & smooth)
    clear = smooth & (np.abs(srgb - color).max(2) < DRIFT)
    if clear[frame].mean() < LEAST_CLEAR or _is_divided(detail):
        return None
    return Backdrop(color, detail)


def _gradient(srgb: np.ndarray, terms: np.ndarray, known: np.ndarray) -> np.ndarray:
    """The polynomial that fits most of the known pixels."""
    seen, basis = srgb[known].astype(np.float64), terms[known].astype(np.float64)
    level = np.median(seen, 0)
    misfit = seen - level
    for tolerance in (4 * DRIFT, 2 * DRIFT, DRIFT, DRIFT / 2):
        weighted = basis.T / (1 + np.square(misfit / tolerance).sum(1)) ** 2
        factors = np.linalg.solve(weighted @ basis + 0.1 * np.eye(basis.shape[1]), weighted @ (seen - level))
        misfit = seen - level - basis @ factors
    return (level + terms @ factors).clip(0, 1).astype(np.float32)


def _is_divided(detail: np.ndarray) -> bool:
    """Whether a thin line runs from side to side, as where a wall meets a floor of its own colour."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats((distance_from(detail) < 3).astype(np.uint8))
    for label in np.flatnonzero(stats[1:, cv2.CC_STAT_WIDTH] == detail.shape[1]) + 1:
        if max((labels[:, side] == label).mean() for side in (0, -1)) < 0.12:
            return True
    return False
