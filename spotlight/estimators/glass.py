"""Clear glass in a photograph on a plain backdrop, and the alpha that lets a new backdrop through it."""

import cv2
import numpy as np

from spotlight.estimators.regions import distance_inside, is_rectangle, larger_than
from spotlight.imaging.boxes import fitted
from spotlight.imaging.color import to_linear, to_srgb
from spotlight.imaging.planes import blurred, distance_from, smoothstep, widened
from spotlight.imaging.resizing import resized

PIXELS = 320**2
CLEAR = 0.045  # in sRGB: how much of the backdrop's light two walls of glass may take
EDGE_LINE = 0.2  # in sRGB: how dark a wall is, seen edge on
WALL = 0.03  # of the object's longer side
VEIL = 0.04  # the least alpha of glass


def clear_glass(linear: np.ndarray, alpha: np.ndarray, behind: np.ndarray) -> np.ndarray | None:
    """A small map, 0 to 1, of where the object is glass. `behind` is the backdrop's sRGB at any size.

    Glass shows the backdrop right up to its outline. So does white on white, which must stay solid. So it also takes a
    dark line along that outline, or a backdrop with a colour of its own.
    """
    size = fitted(alpha.shape[1], alpha.shape[0], PIXELS)
    mask, behind = resized(alpha, *size) > 0.5, resized(behind, *size)
    change = to_srgb(resized(linear, *size).clip(0, 1)) - behind
    difference, wall = np.abs(change).max(2), max(round(WALL * max(size)), 2)
    bare = mask & (difference < CLEAR)
    bare = larger_than(widened(~widened(~bare, 2), 2), int(0.04 * mask.sum()))
    if bare.sum() < 0.12 * mask.sum() or not bare.any() or is_rectangle(mask):  # a white screen has a dark line too
        return None
    outline = mask & (distance_inside(mask) < 1.5)
    reached = outline & (distance_from(bare) < wall)
    if reached.sum() < 0.2 * outline.sum():
        return None
    lined = np.median(cv2.dilate(difference * mask, np.ones((5, 5), np.uint8))[reached]) > EDGE_LINE
    if not (lined or np.ptp(behind.mean((0, 1))) > 0.15):
        return None
    # It goes on through its own greys, and stops at a lid, a label or a drink.
    tint = np.abs(change - behind * (change.mean(2) / behind.mean(2).clip(0.05))[..., None]).max(2)
    grey = mask & (tint < 0.05) & (difference < 0.3)
    labels = cv2.connectedComponents((grey | bare).view(np.uint8), connectivity=4)[1]
    glass = np.isin(labels, np.unique(labels[bare]))
    return smoothstep(blurred((glass | (~mask & widened(glass, 3))).astype(np.float32), 1), 0.2, 0.8)


def unveiled(linear: np.ndarray, behind: np.ndarray, glass: np.ndarray, coded: bool) -> tuple[np.ndarray, np.ndarray]:
    """The colour and the least opacity that give `linear` over `behind`, when mixed as `coded` values or as light."""
    size = linear.shape[1], linear.shape[0]
    seen, behind = linear.clip(0, 1), resized(behind, *size)
    seen, behind = (to_srgb(seen), behind) if coded else (seen, to_linear(behind))
    change = seen - behind
    # Near white, noise above the backdrop would need a solid pixel.
    needed = np.maximum(-change / behind.clip(0.05), change / (1 - behind).clip(0.5)).max(2).clip(VEIL, 1)
    opacity = 1 + resized(glass, *size) * (needed - 1)
    own = (behind + change / opacity[..., None]).clip(0, 1)
    return np.where(opacity[..., None] < 1, to_linear(own) if coded else own, linear), opacity
