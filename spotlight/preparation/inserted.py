"""A scene for a model or a cutout that is put into a picture."""

from __future__ import annotations

from dataclasses import replace

from shadows.errors import InputError
from shadows.mesh import Mesh
from spotlight.estimators.shape import estimate_shape
from spotlight.io import Picture
from spotlight.preparation import model
from spotlight.preparation.cutout import Cutout
from spotlight.preparation.occlusion import behind_foreground
from spotlight.preparation.solid import KnownMaps, matched_to, solid_subject
from spotlight.preparation.stage import build_stage
from spotlight.preparation.survey import OBJECT_SAY, Survey
from spotlight.scene import Scene

MOVED_OBJECT_SAY = 0.3  # it was photographed from somewhere else


def with_model(survey: Survey, mesh: Mesh) -> Scene:
    place = survey.place
    if place.pose is None:
        foot = survey.spot()
        layout = survey.layout(foot)
        camera = survey.tilted(layout)
        mesh = model.stand(mesh, camera, layout.ground, foot, place.size, place.yaw or 0)
    else:
        left, _, right, bottom = model.picture_box(mesh.transformed(place.pose), survey.camera)
        layout = survey.layout(((left + right) / 2 / survey.camera.width, bottom / survey.camera.height))
        camera = survey.tilted(layout)
        mesh = model.posed(mesh, place.pose, camera)
        if not layout.measured:
            base = float(mesh.bounds[0, 1])
            if base >= 0:
                raise InputError("The pose puts the model's base above the camera, so on no ground. Check pitch.")
            layout = replace(layout, depth=layout.depth * (base / layout.ground), ground=base)
    subject = behind_foreground(model.draw_model(mesh, camera, survey.device), layout, survey.picture)
    stage = build_stage(survey.picture, survey.albedo, camera, layout, subject, alone=False, photographed=False)
    return Scene(survey.picture, camera, layout, stage, subject, transparent=False)


def with_cutout(survey: Survey, source: Picture, known: KnownMaps) -> Scene:
    picture, place, cutout = survey.picture, survey.place, Cutout.of(source, known.pixel_height)
    stays = place.at is None and (source.width, source.height) == (picture.width, picture.height)
    foot = cutout.foot(survey.camera) if stays else survey.spot()
    if not stays or place.size is not None:
        cutout = cutout.moved(survey.camera, foot, place.size)
    shape = estimate_shape(cutout.color, cutout.alpha, survey.device, pretrained=not survey.offline)
    layout = survey.layout(foot, hint=(survey.pitch_seen_in(cutout, shape), OBJECT_SAY if stays else MOVED_OBJECT_SAY))
    camera = survey.tilted(layout)
    subject = solid_subject(cutout, shape, camera, layout.ground, known, survey.device)
    subject = behind_foreground(subject, layout, picture)
    stage = build_stage(picture, survey.albedo, camera, layout, subject, alone=False, photographed=False)
    return Scene(picture, camera, layout, stage, matched_to(subject, stage.irradiance.cpu().numpy()), transparent=False)
