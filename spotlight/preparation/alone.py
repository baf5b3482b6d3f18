"""A scene for a cutout with no background."""

from __future__ import annotations

from dataclasses import replace

from shadows.camera import Camera
from shadows.errors import InputError
from spotlight.estimators.ground import flat_layout, looking_down
from spotlight.estimators.shape import estimate_shape
from spotlight.imaging.boxes import fitted
from spotlight.preparation.cutout import Cutout, canvas
from spotlight.preparation.options import Numbers
from spotlight.preparation.solid import KnownMaps, solid_subject
from spotlight.preparation.stage import build_stage
from spotlight.preparation.survey import ESTIMATED_PIXELS, Survey
from spotlight.scene import Scene

STUDIO_DISTANCE = 4.0  # from the camera to a cutout alone, in the object's sizes
STUDIO_LOOK_DOWN = 17.0  # degrees at its foot, at least: any flatter and its shadow is a sliver


def on_its_own(survey: Survey, known: KnownMaps, pad: float, backdrop: str | Numbers | None) -> Scene:
    if survey.depth is not None:
        raise InputError("depth describes a background, and a cutout alone has none. Give its shape as normals=.")
    background, margin = canvas(survey.picture, pad, backdrop)
    cutout = Cutout.of(survey.picture, known.pixel_height).shifted(margin)
    shape = estimate_shape(cutout.color, cutout.alpha, survey.device, pretrained=not survey.offline)
    left, top, right, bottom = cutout.box
    if survey.place.fov is None:  # a cutout's canvas says nothing of the lens, so look straight at the object
        focal = STUDIO_DISTANCE * max(right - left, bottom - top)
        camera = Camera(background.width, background.height, (focal, focal), ((left + right) / 2, (top + bottom) / 2))
    else:
        camera = survey.camera.cropped((-margin, -margin, background.width - margin, background.height - margin))
    foot, pitch = cutout.foot(camera), survey.place.pitch
    if pitch is None:
        pitch = looking_down(replace(camera, pitch=shape.pitch), foot, STUDIO_LOOK_DOWN).pitch
    camera = replace(camera, pitch=pitch)
    layout = flat_layout(camera.resized(*fitted(camera.width, camera.height, ESTIMATED_PIXELS)), pitch, foot)
    known = replace(known, covers=(margin, margin, background.width - margin, background.height - margin))
    subject = solid_subject(cutout, shape, camera, layout.ground, known, survey.device)
    stage = build_stage(background, None, camera, layout, subject, alone=True, photographed=False)
    return Scene(background, camera, layout, stage, subject, transparent=backdrop is None, photographed=True)
