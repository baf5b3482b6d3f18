"""Which pixels of a photograph are the object."""

from __future__ import annotations

import numpy as np

from spotlight.estimators.matting import is_loose, soft_edged
from spotlight.estimators.segmentation import find_object
from spotlight.preparation.survey import Survey


def object_alpha(survey: Survey, alpha: np.ndarray | None) -> tuple[np.ndarray, tuple[str, ...]]:
    """`alpha` is the caller's mask, if there is one."""
    picture, place = survey.picture, survey.place
    if alpha is None:
        depth = survey._depth(holds_object=True) if place.point is None and place.box is None else None
        alpha = find_object(picture, survey.device, place.point, place.box, depth)
    elif not survey.offline and is_loose(picture, alpha):
        alpha = find_object(picture, survey.device, within=alpha)
    else:
        alpha = soft_edged(picture, alpha)
    return alpha, ()
