"""Whether an object stands, lies flat under the camera, or floats."""

import cv2
import numpy as np

from spotlight.estimators.backdrop import Backdrop
from spotlight.estimators.shape import Shape
from spotlight.imaging.boxes import fitted, grown, size_of
from spotlight.imaging.color import luminance, to_linear, to_srgb
from spotlight.imaging.planes import bounding_box, distance_from, reframed
from spotlight.imaging.resizing import resized
from spotlight.io import Picture
from spotlight.options import Stance

OVERHEAD = 90.0  # the pitch of a flat-lay
STEEP = 75.0  # a pitch from which on things are taken to lie
PIXELS = 256**2
BASE = 0.3  # of its height: the part of an outline that may rest on the ground, for far feet appear higher
RIMMED = 0.25  # a `shadow_rim` that shows the ground close behind the object


def stance_of(alpha: np.ndarray, color: np.ndarray, shape: Shape, pitch: float | None, rim: float | None) -> Stance:
    """`pitch` is the camera's, if it is known. `rim` is the `shadow_rim` of a photograph."""
    if pitch is not None:
        return "flat" if pitch >= STEEP else "standing"
    mask = _small_mask(alpha)
    if shape.pitch >= STEEP or lies_on_backdrop(alpha, rim) or (rim is None and _is_printed_face(mask, color, shape)):
        return "flat"
    if _topples(mask):
        return "flat" if _is_slender(mask) else "floating"
    return "standing"


def lies_on_backdrop(alpha: np.ndarray, rim: float | None) -> bool:
    """A shadow that hugs the top of an outline falls on ground just behind it."""
    return rim is not None and rim > (0.2 * RIMMED if _topples(_small_mask(alpha)) else RIMMED)


def shadow_rim(picture: Picture, alpha: np.ndarray, backdrop: Backdrop) -> float | None:
    """The share of the upper outline that a narrow shadow runs along. None if the object casts no shadow at all."""
    own = bounding_box(alpha >= 0.5 * alpha.max())
    whole = (0, 0, picture.width, picture.height)
    box = grown(own, max(size_of(own)) // 4, *whole[2:])
    size = fitted(*size_of(box), PIXELS)
    mask = reframed(alpha, whole, box, size) > 0.05
    clear = luminance(to_linear(reframed(backdrop.color, whole, box, size)))
    dark = 1 - luminance(picture.preview(*size, box)) / (clear + 1e-3)
    _, top, _, bottom = found = bounding_box(mask)
    away, upper = distance_from(mask) / max(*size_of(found), 1), np.arange(size[1])[:, None] < (top + bottom) / 2
    near, far = (away > 0.005) & (away < 0.02), (away > 0.12) & (away < 0.2)
    if not (near & upper).any() or not (far & upper).any() or np.quantile(dark[near], 0.9) < 0.05:
        return None
    return float((dark[near & upper] > 0.08 + 2 * max(np.quantile(dark[far & upper], 0.9), 0)).mean())


def _small_mask(alpha: np.ndarray) -> np.ndarray:
    small = resized(alpha, *fitted(*alpha.shape[::-1], 4 * PIXELS))
    return small >= 0.3 * small.max()


def _topples(mask: np.ndarray) -> bool:
    """Whether it is one thing, whose middle lies beside all that it could rest on."""
    areas = cv2.connectedComponentsWithStats(mask.view(np.uint8))[2][1:, cv2.CC_STAT_AREA]
    rows, columns = np.nonzero(mask)
    base, slack = columns[rows >= rows.max() - BASE * np.ptp(rows)], 0.02 * np.ptp(columns) + 1
    return areas.max() > 0.9 * areas.sum() and not base.min() - slack <= columns.mean() <= base.max() + slack


def _is_slender(mask: np.ndarray) -> bool:
    return bool(distance_from(np.pad(~mask, 1, constant_values=True)).max() < 0.1 * np.hypot(*mask.shape))


def _is_printed_face(mask: np.ndarray, color: np.ndarray, shape: Shape) -> bool:
    """A book, a card or a phone: one flat rectangle that shows no top and no side. A blank one says nothing."""
    points = cv2.findNonZero(mask.view(np.uint8))
    width, height = cv2.minAreaRect(points)[1]
    if mask.sum() < 0.97 * (width + 1) * (height + 1):
        return False
    inner = distance_from(np.pad(~mask, 1, constant_values=True))[1:-1, 1:-1] > 0.08 * min(width, height)
    size, whole = mask.shape[::-1], (0, 0, *color.shape[1::-1])
    tones = to_srgb(resized(color, *size).clip(0, 1))[inner]
    sideways = reframed(shape.normals, shape.crop, whole, size)[inner][:, 0]
    return bool(tones.std(0).max() > 0.03 and sideways.std() < 0.25)
