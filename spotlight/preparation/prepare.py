"""`prepare`: read and check the inputs, then run the estimators that this kind of input needs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np
import torch
from PIL import Image

import shadows
from shadows.camera import Camera
from shadows.errors import InputError
from shadows.files import MODEL_SUFFIXES
from shadows.mesh import Mesh
from spotlight.boxes import fitted
from spotlight.checks import checked_number
from spotlight.estimators.depth import DEFAULT_MODEL
from spotlight.estimators.ground import flat_layout, looking_down
from spotlight.estimators.intrinsics import Intrinsics, intrinsics_estimator
from spotlight.estimators.matting import is_loose, soft_edged
from spotlight.estimators.old_shadow import without_old_shadow
from spotlight.estimators.segmentation import find_object
from spotlight.estimators.shape import estimate_shape
from spotlight.io import Picture, Source, read_mask, read_picture
from spotlight.io.maps import read_pixel_height
from spotlight.io.reading import label_of
from spotlight.preparation import model
from spotlight.preparation.cutout import Cutout, canvas
from spotlight.preparation.occlusion import behind_foreground
from spotlight.preparation.options import Numbers, Placement
from spotlight.preparation.solid import KnownMaps, matched_to, solid_subject, under
from spotlight.preparation.stage import build_stage
from spotlight.preparation.survey import ESTIMATED_PIXELS, Survey
from spotlight.runtime import choose_device
from spotlight.scene import Scene

if TYPE_CHECKING:
    import trimesh

OBJECT_SAY = 0.85  # in the pitch: a shadow looks right when the ground agrees with the object's own perspective
MOVED_OBJECT_SAY = 0.3  # it was photographed from somewhere else
STUDIO_DISTANCE = 4.0  # from the camera to a cutout alone, in the object's sizes
STUDIO_LOOK_DOWN = 17.0  # degrees at its foot, at least: any flatter and its shadow is a sliver


def prepare(
    image: Source,
    *,
    mask: Source | None = None,
    point: Numbers | None = None,
    box: Numbers | None = None,
    insert: Source | Mesh | trimesh.Trimesh | trimesh.Scene | None = None,
    at: Numbers | None = None,
    size: float | None = None,
    yaw: float | None = None,
    pose: Numbers | Sequence[Numbers] | None = None,
    up: Literal["y", "z"] = "y",
    fov: float | None = None,
    pitch: float | None = None,
    depth: Source | None = None,
    normals: Source | None = None,
    albedo: Source | None = None,
    pixel_height: Source | None = None,
    pad: float = 0.0,
    backdrop: str | Numbers | None = None,
    flat_ground: bool = False,
    depth_model: str = DEFAULT_MODEL,
    estimator: str | Intrinsics | None = None,
    device: str | torch.device | None = None,
) -> Scene:
    """Do everything that does not depend on the light. docs/api.md describes each option."""
    place = Placement.checked(point, box, at, size, yaw, pose, up, fov, pitch)
    pad, chosen_device = checked_number("pad", pad, 0, 2, "a fraction of the longer side"), choose_device(device)
    picture = read_picture(image)
    picks = {"mask": mask, "point": point, "box": box}
    inserted = None if insert is None else _read_insert(insert, place.up)
    alone = inserted is None and picture.alpha is not None and all(value is None for value in picks.values())
    if inserted is None:
        _refuse({"at": at, "size": size, "yaw": yaw, "pose": pose}, "places an inserted object. Pass insert= too.")
    else:
        _refuse(picks, "picks an object in the image, and insert adds one. Use one of them.")
    if isinstance(inserted, Mesh):
        _refuse({"pixel_height": pixel_height, "estimator": estimator}, "is for pictures of objects, not 3D models.")
    else:
        _refuse({"yaw": yaw, "pose": pose}, "needs a 3D model; a cutout cannot be turned. Use at and size.")
    if not alone:
        _refuse({"pad": pad or None, "backdrop": backdrop}, "is for a cutout alone: a picture with transparency.")
    if mask is not None:
        _refuse({"point": point, "box": box}, "is not needed with mask. Use one of them.")

    survey = Survey.of(picture, place, depth, normals, albedo, flat_ground, depth_model, chosen_device)
    if isinstance(inserted, Mesh):
        return _with_model(survey, inserted)
    holder = inserted or picture
    heights = None if pixel_height is None else read_pixel_height(pixel_height, (holder.height, holder.width))
    known = KnownMaps(heights, estimator=intrinsics_estimator(estimator, chosen_device))
    if inserted is not None:
        return _with_cutout(survey, inserted, known)
    known = replace(known, normals=survey.normals, albedo=survey.albedo)
    if alone:
        return _alone(survey, known, pad, backdrop)
    shape = (picture.height, picture.width)
    return _in_photo(survey, None if mask is None else read_mask(mask, shape, selects_object=True), known)


def _with_model(survey: Survey, mesh: Mesh) -> Scene:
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


def _with_cutout(survey: Survey, source: Picture, known: KnownMaps) -> Scene:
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


def _alone(survey: Survey, known: KnownMaps, pad: float, backdrop: str | Numbers | None) -> Scene:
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


def _in_photo(survey: Survey, alpha: np.ndarray | None, known: KnownMaps) -> Scene:
    picture, place = survey.picture, survey.place
    if alpha is None:
        depth = survey.some_depth() if place.point is None and place.box is None else None
        alpha = find_object(picture, survey.device, place.point, place.box, depth)
    elif not survey.offline and is_loose(picture, alpha):
        alpha = find_object(picture, survey.device, within=alpha)
    else:
        alpha = soft_edged(picture, alpha)
    cutout, background = Cutout.lifted(picture, alpha, known.pixel_height)
    shape = estimate_shape(cutout.color, cutout.alpha, survey.device, pretrained=not survey.offline)
    layout = survey.layout(cutout.foot(survey.camera), alpha, (survey.pitch_seen_in(cutout, shape), OBJECT_SAY))
    camera = survey.tilted(layout)
    known = replace(known, covers=(0, 0, picture.width, picture.height))
    subject = solid_subject(cutout, shape, camera, layout.ground, known, survey.device)
    background = without_old_shadow(picture, background, cutout, survey.device)
    stage = build_stage(background, survey.albedo, camera, layout, subject, alone=False, photographed=True)
    # It is already lit by this scene, so the scene's exposure and tint must not be applied twice.
    if survey.albedo is None:
        subject = under(subject, stage.irradiance.cpu().numpy())
    return Scene(background, camera, layout, stage, subject, transparent=False, photographed=True)


def _read_insert(insert: Source | Mesh | trimesh.Trimesh | trimesh.Scene, up: Literal["y", "z"]) -> Mesh | Picture:
    model_file = isinstance(insert, str | PathLike) and Path(insert).suffix.lower() in MODEL_SUFFIXES
    if model_file or not isinstance(insert, str | PathLike | np.ndarray | Image.Image | Picture):
        return shadows.load_mesh(insert, up=up)  # looked up late, so that only a model waits for trimesh to load
    cutout = read_picture(insert, "insert")
    if cutout.alpha is None:
        name = label_of(insert, "insert")
        raise InputError(f"{name} has no transparency, so it is not a cutout. Insert an RGBA picture or a 3D model.")
    return cutout


def _refuse(options: Mapping[str, object], reason: str) -> None:
    for name, value in options.items():
        if value is not None:
            raise InputError(f"{name} {reason}")
