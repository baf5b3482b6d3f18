"""Finding the object: a rough reading of what belongs to it, which SAM then redraws, and how sure that is."""

from collections.abc import Sequence

import numpy as np
import torch

from shadows.errors import InputError
from spotlight.estimators import regions
from spotlight.estimators.backdrop import Backdrop
from spotlight.estimators.hard_rim import without_hard_rim
from spotlight.estimators.matting import matted
from spotlight.estimators.rough_mask import (
    NOT_FOUND,
    OUTSIDE,
    Rough,
    in_scene,
    level_of,
    on_backdrop,
    sure_part,
)
from spotlight.estimators.saliency import subject_map
from spotlight.estimators.segmenter import Segmenter
from spotlight.imaging.boxes import Box, grown, size_of
from spotlight.imaging.planes import bounding_box, reframed, widened
from spotlight.io import Picture
from spotlight.networks.sam import OUTPUT

UNSURE = "Part of the object's outline is unsure. Check it, or pass a mask."
HINTED, LIKELY = -3.0, 2.5  # logits
STRIP = 5  # cells
MOST_THINGS = 12  # that get a prompt of their own


def find_object(
    picture: Picture,
    device: torch.device,
    point: Sequence[float] | None = None,
    box: Sequence[float] | None = None,
    backdrop: Backdrop | None = None,
    whole_view: Segmenter | None = None,
) -> tuple[np.ndarray, tuple[str, ...]]:
    """The object's (H, W) alpha, and what is unsure about it. `point` and `box` are fractions of the picture."""
    if backdrop is not None and not backdrop.detail.any():
        raise InputError(NOT_FOUND)
    whole = (0, 0, picture.width, picture.height)
    view = whole if box is None else _view_round(box, picture)
    origin, size = np.divide(view[:2], whole[2:]), np.divide(size_of(view), whole[2:])
    click = None if point is None else (point - origin) / size
    corners = None if box is None else ((np.reshape(box, (2, 2)) - origin) / size).ravel()
    segmenter = whole_view if whole_view and view == whole else Segmenter.of(picture, view, device)
    srgb, color, rough = segmenter.srgb, segmenter.color, None
    if backdrop is not None:
        rough = on_backdrop(segmenter, color, reframed(backdrop.color, whole, view, (OUTPUT, OUTPUT)), click, corners)
    if rough is None and corners is not None:
        readings = segmenter.segments(None if click is None else click[None], corners)
        logits = max(readings, key=lambda each: each.quality + regions.box_agreement(each.mask, corners)).logits
    else:
        rough = rough or in_scene(segmenter, color, subject_map(srgb, click, device), click)
        logits = _redrawn(segmenter, rough)
    vague = regions.vague(logits)
    doubts: tuple[str, ...] = rough.doubts if rough else ()
    drawn, logits = regions.tidied(logits) > 0, regions.tidied(regions.settled(logits, vague))
    if rough and (logits > 0).any():
        logits = _with_thin_parts(logits, drawn, rough)
    if not 0 < (logits > 0).mean() < 0.97:
        raise InputError(NOT_FOUND)
    if vague.sum() > 0.015 * (logits > 0).sum():
        doubts = (*doubts, UNSURE)
    alpha = matted(picture, logits, view, backdrop is not None)
    return alpha if backdrop is None else without_hard_rim(picture, alpha, backdrop), doubts


def _view_round(box: Sequence[float], picture: Picture) -> Box:
    size = (picture.width, picture.height)
    extent = (np.multiply(box, size * 2) + np.array([0, 0, 1, 1])).astype(int).tolist()
    return grown(tuple(extent), max(size_of(extent)) // 2 + 8, *size)


def _redrawn(segmenter: Segmenter, rough: Rough) -> np.ndarray:
    """Given a box round the sure part of a thing, SAM draws a cleaner outline, but may drop a handle or a second shoe.

    So the rough reading still counts where it is sure, and needs to be less so where no shadow could have the colour.
    """
    sure, level = sure_part(rough.logits), level_of(rough.logits)
    ground = (rough.logits < -1.5) | ((rough.shaded > 0.5) & (rough.difference > 0.1))
    drawn = np.full_like(rough.logits, OUTSIDE)
    for rank, thing in enumerate(rough.things):
        own = thing & sure
        readings = [*rough.readings, *(segmenter.segments(box=regions.corners_of(own)) if rank < MOST_THINGS else ())]
        fits = [regions.agreement(each.mask & (own | ground), own) * each.certainty**0.5 for each in readings]
        best = readings[np.argmax(fits)].logits if max(fits, default=0) > 0.5 else rough.logits
        drawn = np.where(widened(thing, 16), np.maximum(drawn, best), drawn)
    distinct, chosen = rough.contrast * (1 - rough.shaded), np.any(rough.things, 0)
    lining = regions.holes_of(drawn > 0, within=rough.logits > 0.2 * level)
    kept = chosen & (lining | (rough.logits > level * (0.55 - 0.45 * distinct)))
    kept &= ~(strips := _strips_under(drawn > 0, kept))
    beyond = kept & ~widened(drawn > 0, 1)
    notches = ~widened(~widened(drawn > 0, 2), 2) & (rough.contrast > 0.9) & (rough.logits > 0.2 * level)
    parts = widened(regions.larger_than(beyond, 10) | (beyond & (distinct > 0.9)), 2)
    missed = parts | lining | ~widened(~kept, 2) | notches
    missed &= ~widened(strips, 1)
    kept |= notches | (parts & (rough.contrast > 0.9))
    return np.where(missed, np.maximum(drawn, (rough.logits - 0.3 * level * ~kept).clip(max=LIKELY)), drawn)


def _strips_under(drawn: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """What `kept` adds just beneath the foot and no further: the dark start of a shadow or a reflection."""
    _, top, _, bottom = bounding_box(drawn)
    rows = np.arange(OUTPUT)[:, None]
    lowest = np.where(drawn, rows, -OUTPUT).max(0)
    shallow = ~(kept & (rows > lowest + STRIP)).any(0) & (lowest > bottom - (bottom - top) / 3)
    return kept & shallow & (rows > lowest)


def _with_thin_parts(logits: np.ndarray, drawn: np.ndarray, rough: Rough) -> np.ndarray:
    """SAM is unsure of a cable, and only hints at an aerial. Where the picture plainly shows one, it is taken."""
    mask, rows = logits > 0, np.arange(OUTPUT)[:, None]
    _, top, _, bottom = bounding_box(mask)
    seen = (rough.contrast > 0.3) & (rough.logits > 2 * HINTED)
    thin = seen & ~mask & ~widened(~widened(~(seen | mask), 3), 3)
    # Shadows and reflections lie low, so there a hint is enough only for what has a colour of its own.
    hinted = (rough.logits > HINTED) & ((rows < (top + bottom) / 2) | ((rough.shaded < 0.5) & (rows < bottom)))
    return np.where((thin & drawn) | regions.offshoots(mask, thin & (hinted | drawn)), LIKELY, logits)
