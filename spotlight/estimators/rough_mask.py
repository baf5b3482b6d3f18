"""A first reading of which things in a picture are the object: on a plain backdrop, or in a scene."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from shadows.errors import InputError
from spotlight.estimators import regions
from spotlight.estimators.saliency import nearness
from spotlight.estimators.segmenter import Segment, Segmenter
from spotlight.imaging.filling import filled
from spotlight.imaging.planes import blurred, distance_from, smoothstep, widened
from spotlight.imaging.resizing import resized
from spotlight.networks.sam import OUTPUT

NOT_FOUND = "No object was found in the picture. Mark it with mask=, point= or box=."
GUESSED = "No one object stands out. If the wrong one was taken, pass a point or a box."
LEFT_OUT = "Something beside the object was left as it is. To relight that too, pass a mask of both."
CLICKS = 5
OUTSIDE = -8.0  # a logit
FRAME = np.pad(np.zeros((OUTPUT - 6,) * 2, bool), 3, constant_values=True)
NEAR_CORNERS = ((0.03, 0.03), (0.97, 0.03), (0.97, 0.97), (0.03, 0.97))


@dataclass(frozen=True, eq=False)
class Rough:
    """All of the object, and perhaps some of its shadow or reflection at lower logits."""

    logits: np.ndarray  # (256, 256)
    color: np.ndarray  # (256, 256, 3) sRGB
    ground: np.ndarray  # (256, 256, 3) sRGB: what lies behind it
    things: list[np.ndarray]  # the masks of its separate pieces
    readings: tuple[Segment, ...] = ()  # that may stand as they are
    doubts: tuple[str, ...] = ()

    @cached_property
    def difference(self) -> np.ndarray:
        return np.abs(self.color - self.ground).max(2)

    @cached_property
    def contrast(self) -> np.ndarray:
        return smoothstep(self.difference, 0.15, 0.35)

    @cached_property
    def shaded(self) -> np.ndarray:
        return like_shadow(self.color, self.ground)


def on_backdrop(
    segmenter: Segmenter, color: np.ndarray, ground: np.ndarray, click: np.ndarray | None, corners: np.ndarray | None
) -> Rough | None:
    """Everything that is not the backdrop, or those of its things that the caller picks.

    Asking SAM for the backdrop leaves out no part, pair or second product, and it counts soft shadows to the backdrop.
    """
    difference = np.abs(color - ground).max(2)
    clear = distance_from(difference > 0.03) > 2
    if not (clear & FRAME).any():
        return None
    places = (np.argwhere(clear)[:, ::-1] + 0.5) / OUTPUT
    spots = [places[np.square(places - (x, y)).sum(1).argmin()] for x in (0.03, 0.97) for y in (0.03, 0.97)]
    spots = [spots[i] for i in (0, 2, 3, 1)]
    backdrop = max(
        segmenter.segments(np.array(spots)), key=lambda one: one.quality + regions.agreement(one.mask, clear)
    )
    if backdrop.mask[clear & FRAME].mean() < 0.5:
        return None
    logits = blurred(np.where(FRAME & (difference < 0.1), OUTSIDE, -backdrop.logits), 0.6)
    things = regions.groups(sure_part(logits), logits > 0)
    if corners is not None:
        things = [thing for thing in things if regions.share_inside(thing, corners) > 0.9]
        if things and regions.box_agreement(np.any(things, 0), corners) < 0.5:
            return None
    elif click is not None:
        things = [thing for thing in things if widened(thing, 2)[regions.cell_at(click, OUTPUT)]]
    else:
        things = _in_frame(things, unless=0.3)
    return Rough(logits, color, ground, things) if things else None


def in_scene(segmenter: Segmenter, color: np.ndarray, subject: np.ndarray, click: np.ndarray | None) -> Rough:
    """The reading that best fills the map of the subject, short of its shadow, which that map takes in."""
    subject = resized(subject, OUTPUT, OUTPUT)
    ground = filled(blurred(color, 3), subject < 0.05)
    shaded = like_shadow(blurred(color, 1), ground)
    unlike = smoothstep(np.linalg.norm(blurred(color, 1) - ground, axis=2), 0.03, 0.2)
    evidence = subject * (0.05 + unlike * (1 - 0.85 * shaded)) + 1e-9
    inside = smoothstep(cv2.dilate(subject, np.ones((9, 9), np.uint8)), 0.05, 0.4)

    def appeal(each: Segment) -> float:
        mask, near = each.mask, widened(each.mask, 2)
        if not 12 < mask.sum() < 0.9 * mask.size:
            return 0.0
        covered = evidence[near].sum() / evidence.sum()
        return float(covered * inside[mask].mean() * each.certainty * (1 - 0.3 * shaded[mask].mean()))

    interest = blurred(evidence, 2) * nearness(OUTPUT) ** 0.5
    spots = regions.peaks(interest, CLICKS) if click is None else [click, *regions.peaks(interest, 2)]
    readings = [reading for spot in spots for reading in segmenter.segments(spot[None])]
    # A click on a plant finds a leaf or the pot; a box finds it all.
    marked = regions.tidied(blurred(evidence, 1) - 0.3 * interest.max()) > 0
    readings += segmenter.segments(box=regions.corners_of(marked))
    if click is not None:
        readings = [each for each in readings if widened(each.mask, 2)[regions.cell_at(click, OUTPUT)]]
    readings.sort(key=appeal, reverse=True)
    if not readings or appeal(readings[0]) < (0.05 if click is None else 1e-6):
        raise InputError(NOT_FOUND)
    best, logits = readings[0], blurred(readings[0].logits, 0.6)
    things = regions.groups(sure_part(logits), best.mask | (logits > 0))
    if not things:
        raise InputError(NOT_FOUND)
    if click is not None:
        clicked = min(things, key=lambda thing: distance_from(thing)[regions.cell_at(click, OUTPUT)])
        return Rough(logits, color, ground, [thing for thing in things if (widened(clicked, 8) & thing).any()], (best,))
    rivals = [each.mask for each in readings if appeal(each) > 0.25 * appeal(best) and each.certainty > 0.85]
    left_out = any(shaded[mask].mean() < 0.3 and _stands_beside(mask, best.mask) for mask in rivals)
    doubts = (LEFT_OUT,) if left_out else (GUESSED,) if appeal(best) < 0.2 else ()
    return Rough(logits, color, ground, _in_frame(things, unless=1), (best,), doubts)


def level_of(logits: np.ndarray) -> float:
    """The logit of what is plainly object, which differs from one prompt to the next."""
    return float(np.quantile(logits[logits > 0], 0.75)) if (logits > 0).any() else 1.0


def sure_part(logits: np.ndarray) -> np.ndarray:
    return regions.tidied(logits - 0.4 * level_of(logits)) > 0


def _in_frame(things: list[np.ndarray], unless: float) -> list[np.ndarray]:
    """What only reaches in from the frame is setting, `unless` it has this share of the first one's area."""
    return [each for each in things if not (each & FRAME).any() or each.sum() >= unless * things[0].sum()]


def _stands_beside(other: np.ndarray, mask: np.ndarray) -> bool:
    """Whether `other` is a whole thing of its own, and not the plinth under `mask`."""
    (left, top, right, _), own = regions.corners_of(other), regions.corners_of(mask)
    beneath = left < (own[0] + own[2]) / 2 < right and top > own[1]
    return not (beneath or (other & FRAME).any() or mask[other].mean() > 0.1)


def like_shadow(color: np.ndarray, ground: np.ndarray) -> np.ndarray:
    """0 to 1: darker than the ground, and of its hue or a little bluer, as the sky makes a shadow."""
    red, green, blue = np.moveaxis(np.log((color + 0.04) / (ground + 0.04)), 2, 0)
    tint = np.abs(green - (red + blue) / 2) + np.maximum(red - blue, 0) + np.maximum(blue - red + 0.5 * green, 0)
    return smoothstep(green, -0.05, -0.15) * smoothstep(tint, 0.25, 0.1)
