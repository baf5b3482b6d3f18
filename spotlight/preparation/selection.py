"""Which pixels of a photograph are the object, and what is unsure about that."""

from __future__ import annotations

import numpy as np

from shadows.errors import InputError
from spotlight.estimators.matting import is_loose, soft_edged
from spotlight.estimators.segmentation import find_object
from spotlight.imaging.planes import bounding_box, widened
from spotlight.preparation.survey import Survey

TIGHTENED = "The mask was a loose stroke, so it was tightened to the object inside it."
CROPPED = "The object runs out of the bottom of the picture, so where it stands is a guess."
NOT_A_CUTOUT = "The picture is nearly opaque, so it was taken as a photograph. If it is a cutout, add a clear margin."


def object_alpha(survey: Survey, alpha: np.ndarray | None) -> tuple[np.ndarray, tuple[str, ...]]:
    """`alpha` is the caller's mask, if there is one."""
    picture, place = survey.picture, survey.place
    doubts: tuple[str, ...] = ()
    if alpha is None:
        alpha, doubts = find_object(picture, survey.device, place.point, place.box, survey.backdrop, survey.segmenter)
        if picture.alpha is not None and place.point is None and place.box is None and picture.alpha.mean() < 0.99:
            doubts += (NOT_A_CUTOUT,)
    elif not survey.offline and is_loose(picture, alpha) and (tight := _inside_stroke(survey, alpha)) is not None:
        alpha, doubts = tight, (TIGHTENED,)
    else:
        alpha = soft_edged(picture, alpha)
    left, _, right, bottom = bounding_box(alpha > 0.5)
    if bottom == picture.height and alpha[-1].sum() > 0.2 * (right - left):
        doubts += (CROPPED,)
    return alpha, doubts


def _inside_stroke(survey: Survey, mask: np.ndarray) -> np.ndarray | None:
    """The object that a stroke was painted over. None if the mask may itself be an object's outline."""
    picture, stroke = survey.picture, mask > 0.5
    box = np.divide(bounding_box(stroke), (picture.width, picture.height) * 2)
    try:
        alpha, doubts = find_object(picture, survey.device, None, box.tolist(), survey.backdrop)
    except InputError:
        return None
    found, outline = alpha > 0.5, stroke & widened(~stroke, 1)
    fills = 0.2 < found.sum() / stroke.sum() < 0.85 and stroke[found].mean() > 0.95
    # A true mask meets the object's edge somewhere, even where SAM sees only its label or its lid.
    if doubts or not fills or widened(found, 1)[outline].mean() > 0.2:
        return None
    return alpha * stroke
