"""A scene for an object with no background: a cutout, or the object of a photograph on a new backdrop."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from shadows.camera import Camera
from shadows.errors import InputError
from spotlight.estimators.glass import clear_glass, unveiled
from spotlight.estimators.ground import flat_layout, looking_down
from spotlight.estimators.shape import estimate_shape
from spotlight.estimators.stance import OVERHEAD, stance_by_shape
from spotlight.imaging.boxes import fitted, slices
from spotlight.imaging.planes import reframed
from spotlight.options import Stance
from spotlight.preparation.backdrop_stage import backdrop_stage
from spotlight.preparation.cutout import Cutout
from spotlight.preparation.framing import Frame, moved_along
from spotlight.preparation.selection import CROPPED, object_alpha
from spotlight.preparation.settling import settled
from spotlight.preparation.solid import KnownMaps, solid_subject
from spotlight.preparation.stance import in_stance
from spotlight.preparation.survey import ESTIMATED_PIXELS, Survey
from spotlight.scene import Scene

STUDIO_DISTANCE = 4.0  # from the camera to a cutout alone, in the object's sizes
STUDIO_LOOK_DOWN = 17.0  # degrees at its foot, at least: any flatter and its shadow is a sliver
CUT_OFF = "The object runs out of the picture, so it is cut off inside the new frame."
FLOATS = "The object could not stand as it is seen, so it was taken to float. If it does not, give its stance."
GLASS = "Part of the object looks like clear glass, and was made see-through. If it is solid, pass a mask."


def on_its_own(survey: Survey, known: KnownMaps, frame: Frame) -> Scene:
    _refuse_depth(survey)
    return _in_frame(survey, Cutout.of(survey.picture, known.pixel_height), known, frame, survey.place.given_stance)


def out_of_photo(survey: Survey, mask: np.ndarray | None, known: KnownMaps, frame: Frame) -> Scene:
    _refuse_depth(survey)
    picture, (alpha, doubts) = survey.picture, object_alpha(survey, mask)
    cutout = Cutout.lifted(picture, alpha, known.pixel_height)[0]
    if frame.fill is not None or frame.margin or frame.grows:
        edges = (alpha[0], alpha[-1], alpha[:, 0], alpha[:, -1])
        if CROPPED not in doubts and max(edge.sum() for edge in edges) > 2:
            doubts += (CUT_OFF,)
    scene = _in_frame(survey, cutout, known, frame, survey.stance(cutout.alpha, cutout.box))
    if mask is None and survey.backdrop is not None:
        behind = reframed(survey.backdrop.color, (0, 0, picture.width, picture.height), cutout.box, (32, 32))
        if (glass := clear_glass(cutout.color, cutout.alpha, behind)) is not None:
            scene, doubts = _see_through(scene, behind, glass, frame), (*doubts, GLASS)
    return replace(scene, doubts=doubts + scene.doubts, true_color=True)


def _see_through(scene: Scene, behind: np.ndarray, glass: np.ndarray, frame: Frame) -> Scene:
    """Its surface and its caster stay whole, for glass still stands on the ground."""
    subject = scene.subject
    assert subject.pixels is not None
    pixels, opacity = unveiled(subject.pixels, behind, glass, coded=scene.transparent and not scene.background.is_hdr)
    albedo = subject.albedo * (pixels + 0.005) / (subject.pixels.clip(0) + 0.005)
    subject = replace(subject, alpha=subject.alpha * opacity, albedo=albedo, pixels=pixels)
    stage = backdrop_stage(scene.background, scene.camera, scene.layout, subject, frame.fade)
    return replace(scene, subject=subject, stage=stage)


def _refuse_depth(survey: Survey) -> None:
    if survey.depth is not None:
        raise InputError(
            "depth describes a background, and a cutout or a new backdrop has none. Give normals= instead."
        )


def _in_frame(survey: Survey, source: Cutout, known: KnownMaps, frame: Frame, stance: Stance | None) -> Scene:
    picture, place, background = survey.picture, survey.place, frame.blank(survey.picture)
    cutout, doubts = frame.sized(source)
    shape = estimate_shape(cutout.color, cutout.alpha, survey.device, pretrained=not survey.offline)
    if known.pixel_height is not None:
        stance = place.stance or "standing"
    elif stance is None:
        stance = stance_by_shape(cutout.alpha, cutout.color, shape.pitch)
        doubts += (FLOATS,) * (stance == "floating")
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
    if stance == "standing" and known.pixel_height is None:
        subject = settled(subject, camera, layout.ground)
    stage = backdrop_stage(background, camera, layout, subject, frame.fade)
    scene = Scene(background, camera, layout, stage, subject, transparent=frame.color is None, photographed=True)
    return in_stance(replace(scene, doubts=doubts, true_color=frame.fill is not None, grows=frame.grows), stance)
