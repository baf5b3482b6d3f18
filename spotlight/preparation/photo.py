"""A scene for an object that is already in its photograph."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from spotlight.estimators.old_shadow import without_old_shadow
from spotlight.estimators.shape import estimate_shape
from spotlight.preparation.cutout import Cutout
from spotlight.preparation.selection import object_alpha
from spotlight.preparation.solid import KnownMaps, solid_subject, under
from spotlight.preparation.stage import build_stage
from spotlight.preparation.survey import OBJECT_SAY, Survey
from spotlight.scene import Scene


def in_photo(survey: Survey, mask: np.ndarray | None, known: KnownMaps) -> Scene:
    picture, (alpha, doubts) = survey.picture, object_alpha(survey, mask)
    cutout, background = Cutout.lifted(picture, alpha, known.pixel_height)
    shape = estimate_shape(cutout.color, cutout.alpha, survey.device, pretrained=not survey.offline)
    layout = survey.layout(cutout.foot(survey.camera), alpha, (survey.pitch_seen_in(cutout, shape), OBJECT_SAY))
    camera = survey.tilted(layout)
    known = replace(known, covers=(0, 0, picture.width, picture.height))
    subject = solid_subject(cutout, shape, camera, layout.ground, known, survey.device)
    background = without_old_shadow(picture, background, cutout.box, cutout.alpha, survey.device)
    stage = build_stage(background, survey.albedo, camera, layout, subject, alone=False, photographed=True)
    # It is already lit by this scene, so the scene's exposure and tint must not be applied twice.
    if survey.albedo is None:
        subject = under(subject, stage.irradiance.cpu().numpy())
    return Scene(background, camera, layout, stage, subject, transparent=False, photographed=True, doubts=doubts)
