"""A scene for an object with no background: a cutout, or the object of a photograph on a new backdrop."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from shadows.camera import Camera
from shadows.errors import InputError
from spotlight.estimators.ground import flat_layout, looking_down
from spotlight.estimators.shape import estimate_shape
from spotlight.estimators.stance import OVERHEAD, stance_of
from spotlight.imaging.boxes import fitted, slices
from spotlight.preparation.backdrop_stage import backdrop_stage
from spotlight.preparation.cutout import Cutout
from spotlight.preparation.framing import Frame, moved_along
from spotlight.preparation.selection import object_alpha
from spotlight.preparation.solid import KnownMaps, solid_subject
from spotlight.preparation.stance import in_stance
from spotlight.preparation.survey import ESTIMATED_PIXELS, Survey
from spotlight.scene import Scene

STUDIO_DISTANCE = 4.0  # from the camera to a cutout alone, in the object's sizes
STUDIO_LOOK_DOWN = 17.0  # degrees at its foot, at least: any flatter and its shadow is a sliver
FADE, CANVAS_FADE = 0.1, 0.3  # of the frame's shorter side: how far in from it a shadow starts to fade


def on_its_own(survey: Survey, known: KnownMaps, frame: Frame) -> Scene:
    _refuse_depth(survey)
    return _in_frame(survey, Cutout.of(survey.picture, known.pixel_height), known, frame)


def out_of_photo(survey: Survey, mask: np.ndarray | None, known: KnownMaps, frame: Frame) -> Scene:
    _refuse_depth(survey)
    alpha, doubts = object_alpha(survey, mask)
    cutout = Cutout.lifted(survey.picture, alpha, known.pixel_height)[0]
    scene = _in_frame(survey, cutout, known, frame, survey.shadow_rim(alpha))
    return replace(scene, doubts=doubts + scene.doubts, true_color=True)


def _refuse_depth(survey: Survey) -> None:
    if survey.depth is not None:
        raise InputError("depth describes a background, and an object alone has none. Give its shape as normals=.")


def _in_frame(survey: Survey, source: Cutout, known: KnownMaps, frame: Frame, rim: float | None = None) -> Scene:
    picture, place, background = survey.picture, survey.place, frame.blank(survey.picture)
    cutout, doubts = frame.sized(source)
    shape = estimate_shape(cutout.color, cutout.alpha, survey.device, pretrained=not survey.offline)
    stance = place.stance or "standing"
    if place.stance is None and known.pixel_height is None:
        stance = stance_of(cutout.alpha, cutout.color, shape, place.pitch, rim)
    cutout = frame.placed(cutout, stance)
    covers = moved_along((0, 0, picture.width, picture.height), source.box, cutout.box)
    left, top, right, bottom = cutout.box
    if place.fov is None:  # a cutout's canvas says nothing of the lens, so look straight at the object
        focal = STUDIO_DISTANCE * max(right - left, bottom - top)
        camera = Camera(*frame.size, (focal, focal), ((left + right) / 2, (top + bottom) / 2))
    else:
        camera = survey.camera.resized(covers[2] - covers[0], covers[3] - covers[1])
        camera = camera.cropped((-covers[0], -covers[1], frame.size[0] - covers[0], frame.size[1] - covers[1]))
    foot, pitch = cutout.foot(camera), place.pitch
    if pitch is None:
        standing = looking_down(replace(camera, pitch=shape.pitch), foot, STUDIO_LOOK_DOWN)
        pitch = OVERHEAD if stance == "flat" else standing.pitch
    camera = replace(camera, pitch=pitch)
    layout = flat_layout(camera.resized(*fitted(camera.width, camera.height, ESTIMATED_PIXELS)), pitch, foot)
    subject = solid_subject(cutout, shape, camera, layout.ground, replace(known, covers=covers), survey.device)
    subject = replace(subject, pixels=cutout.color[slices(subject.box, cutout.box)])
    framed = frame.fill is not None
    stage = backdrop_stage(background, camera, layout, subject, (CANVAS_FADE if framed else FADE) * min(frame.size))
    scene = Scene(background, camera, layout, stage, subject, transparent=frame.color is None, photographed=True)
    return in_stance(replace(scene, doubts=doubts, true_color=framed, grows=frame.grows), stance)
