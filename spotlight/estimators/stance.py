"""Whether an object stands, lies flat under the camera, or floats."""

import cv2
import numpy as np

from spotlight.estimators.backdrop import Backdrop
from spotlight.estimators.regions import distance_inside, is_rectangle
from spotlight.imaging.boxes import Box, fitted, grown, size_of
from spotlight.imaging.color import luminance, to_linear, to_srgb
from spotlight.imaging.planes import bounding_box, distance_from, reframed
from spotlight.imaging.resizing import resized
from spotlight.io import Picture
from spotlight.options import Stance

OVERHEAD = 90.0  # the pitch of a flat-lay
STEEP = 75.0  # a pitch from which on things are taken to lie
PIXELS = 256**2
FACE = 128
# Of its height: how far up an outline may rest on the ground, and a foot, which appears higher the further back it is.
BASE, FEET = 0.25, 0.6
RIMMED = 0.25  # of the upper outline: how much of it a shadow runs along, if the object lies flat


def stance_by_shape(alpha: np.ndarray, color: np.ndarray, pitch: float) -> Stance:
    """For an object with no shadow. `pitch` is the estimate of how far it is seen from above."""
    mask = _small_mask(alpha)
    if pitch >= STEEP or _is_printed_face(mask, color):
        return "flat"
    if _topples(mask):
        return "flat" if _is_slender(mask) else "floating"
    return "standing"


def stance_by_shadow(picture: Picture, alpha: np.ndarray, covers: Box, backdrop: Backdrop) -> Stance | None:
    """For an object on a plain backdrop, whose `alpha` covers a box of the picture. None if it casts no shadow."""
    whole = (0, 0, picture.width, picture.height)
    own = tuple(np.add(bounding_box(alpha >= 0.5 * alpha.max()), covers[:2] * 2).tolist())
    box = grown(own, max(size_of(own)) // 2, *whole[2:])
    size = fitted(*size_of(box), 2 * PIXELS)
    mask = reframed(alpha, covers, box, size, extend=False) > 0.05
    clear = luminance(to_linear(reframed(backdrop.color, whole, box, size)))
    dark = 1 - luminance(picture.preview(*size, box)) / (clear + 1e-3)
    left, top, right, bottom = found = bounding_box(mask)
    away, upper = distance_from(mask) / max(*size_of(found), 1), np.arange(size[1])[:, None] < (top + bottom) / 2
    upper = upper & ~np.logical_or.accumulate(mask)  # not in a hole or under an arm, where any object casts a shadow
    near, far = (away > 0.005) & (away < 0.02), (away > 0.12) & (away < 0.2)
    if not (near & upper).any() or not (far & upper).any():
        return None
    touching = np.quantile(dark[near], 0.97)
    # A median across the middle passes over a caption, and a quantile of its rows over a rule.
    beneath = dark[bottom:, (3 * left + right) // 4 : (left + 3 * right) // 4 + 1]
    if len(beneath) > 10 and np.quantile(np.median(beneath, 1), 0.9) > max(3 * touching, 0.12):
        return "floating"
    if np.quantile(dark[near], 0.9) < 0.05:
        return None
    # A shadow that hugs the top of an outline falls on ground just behind it.
    rimmed = (dark[near & upper] > 0.08 + 2 * max(np.quantile(dark[far & upper], 0.9), 0)).mean()
    return "flat" if rimmed > (0.2 * RIMMED if _topples(_small_mask(alpha)) else RIMMED) else "standing"


def _small_mask(alpha: np.ndarray) -> np.ndarray:
    small = resized(alpha, *fitted(alpha.shape[1], alpha.shape[0], 4 * PIXELS))
    return small >= 0.3 * small.max()


def _topples(mask: np.ndarray) -> bool:
    """Whether it is one thing, whose middle lies beside all that it could rest on."""
    areas = cv2.connectedComponentsWithStats(mask.view(np.uint8))[2][1:, cv2.CC_STAT_AREA]
    rows, columns = np.nonzero(mask)
    underside = np.where(mask, np.arange(len(mask), dtype=np.float32)[:, None], 0).max(0)
    feet = underside >= cv2.dilate(underside[None], np.ones((1, mask.shape[1] // 8 | 1), np.uint8))[0]
    base = np.flatnonzero(mask.any(0) & (underside >= rows.max() - np.where(feet, FEET, BASE) * np.ptp(rows)))
    slack = 0.02 * np.ptp(columns) + 1
    return areas.max() > 0.9 * areas.sum() and not base.min() - slack <= columns.mean() <= base.max() + slack


def _is_slender(mask: np.ndarray) -> bool:
    return bool(distance_inside(mask).max() < 0.1 * np.hypot(*mask.shape))


def _is_printed_face(mask: np.ndarray, color: np.ndarray) -> bool:
    """A book, a card or a phone: one rectangle that shows no top and no side. A blank one says nothing."""
    if not is_rectangle(mask):
        return False
    corners = cv2.boxPoints(cv2.minAreaRect(cv2.findNonZero(mask.view(np.uint8))))
    square = np.array([(0, 0), (FACE - 1, 0), (FACE - 1, FACE - 1)], np.float32)
    face = cv2.warpAffine(mask.astype(np.float32), cv2.getAffineTransform(corners[:3], square), (FACE, FACE))
    middle = slice(FACE // 7, -FACE // 7)
    bowed = max(np.ptp(face.mean(axis)[middle]) for axis in (0, 1))  # as the ends of a can are
    lopsided = np.abs(face - face[::-1, ::-1]).mean()  # as a box is that shows its top
    inward = distance_inside(mask)
    tones = to_srgb(resized(color, *mask.shape[::-1]).clip(0, 1))[inward > 0.16 * inward.max()]
    return bool(bowed < 0.012 and lopsided < 0.012 and tones.std(0).max() > 0.03)
