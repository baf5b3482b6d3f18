"""`prepare`: read and check the inputs, then run the estimators that this kind of input needs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Unpack

import torch

import shadows
from shadows.errors import InputError
from shadows.files import MODEL_SUFFIXES
from shadows.mesh import Mesh
from spotlight.estimators.intrinsics import intrinsics_estimator
from spotlight.estimators.matting import separated
from spotlight.estimators.stance import STEEP
from spotlight.estimators.transparency import is_cutout
from spotlight.io import Picture, Source, is_source, read_mask, read_picture
from spotlight.io.maps import read_pixel_height
from spotlight.io.reading import label_of
from spotlight.options import SceneOptions, table, takes, with_defaults
from spotlight.preparation.alone import on_its_own, out_of_photo
from spotlight.preparation.devices import prepared_on
from spotlight.preparation.framing import Frame
from spotlight.preparation.inserted import with_cutout, with_model
from spotlight.preparation.options import Placement
from spotlight.preparation.photo import in_photo
from spotlight.preparation.solid import KnownMaps
from spotlight.preparation.stance import in_stance
from spotlight.preparation.survey import Survey
from spotlight.scene import Scene

if TYPE_CHECKING:
    import trimesh

_PICKS = ("mask", "point", "box")
_FRAMING = ("canvas", "fill", "pad")


@takes(SceneOptions)
def prepare(image: Source, **options: Unpack[SceneOptions]) -> Scene:
    """Do everything that does not depend on the light. docs/api.md says more of each option."""
    options = with_defaults(SceneOptions, options)
    place, picture, insert = Placement.of(options), read_picture(image), options["insert"]
    inserted = None if insert is None else _read_insert(insert, place.up)
    unread = picture.doubts + (inserted.doubts if isinstance(inserted, Picture) else ())

    def make(device: torch.device) -> Scene:
        scene = _scene(picture, inserted, place, options, device)
        return replace(scene, doubts=tuple(dict.fromkeys(scene.doubts + unread)))

    return prepared_on(options["device"], make)


def _scene(
    picture: Picture, inserted: Mesh | Picture | None, place: Placement, options: SceneOptions, device: torch.device
) -> Scene:
    mask = options["mask"]
    picked = any(options.get(name) is not None for name in _PICKS)
    alone = inserted is None and not picked and is_cutout(picture)
    _refuse_unused(options, inserted, alone)
    frame = Frame.of(picture, options)

    maps = options["depth"], options["normals"], options["albedo"]
    survey = Survey.of(picture, place, *maps, options["flat_ground"], options["depth_model"], device)
    if isinstance(inserted, Mesh):
        return with_model(survey, inserted)
    holder, pixel_height = inserted or picture, options["pixel_height"]
    heights = None if pixel_height is None else read_pixel_height(pixel_height, (holder.height, holder.width))
    known = KnownMaps(heights, estimator=intrinsics_estimator(options["estimator"], device))
    if inserted is not None:
        return in_stance(with_cutout(survey, inserted, known), place.stance or "standing")
    known = replace(known, normals=survey.normals, albedo=survey.albedo)
    if alone:
        return on_its_own(survey, known, frame)
    marked = None if mask is None else read_mask(mask, (picture.height, picture.width), selects_object=True)
    if options["backdrop"] is not None:
        return out_of_photo(survey, marked, known, frame)
    scene = in_photo(survey, marked, known)
    pixels = separated(picture.linear(scene.subject.box), scene.subject.alpha)[0]
    lies = scene.camera.pitch >= STEEP and heights is None
    scene = replace(scene, subject=replace(scene.subject, pixels=pixels))
    return in_stance(scene, place.stance or ("flat" if lies else "standing"))


def _read_insert(insert: Source | Mesh | trimesh.Trimesh | trimesh.Scene, up: Literal["y", "z"]) -> Mesh | Picture:
    model_file = isinstance(insert, str | PathLike) and Path(insert).suffix.lower() in MODEL_SUFFIXES
    if model_file or isinstance(insert, Mesh) or not is_source(insert):
        return shadows.load_mesh(insert, up=up)  # looked up late, so that only a model waits for trimesh to load
    cutout = read_picture(insert, "insert")
    if cutout.alpha is None:
        name = label_of(insert, "insert")
        raise InputError(f"{name} has no transparency, so it is not a cutout. Insert an RGBA picture or a 3D model.")
    return cutout


def _refuse_unused(options: Mapping[str, object], inserted: Mesh | Picture | None, alone: bool) -> None:
    """An option that this kind of input would ignore is a mistake."""

    def refuse(names: Sequence[str], reason: str) -> None:
        for name in names:
            value, default = options[name], table(SceneOptions)[name].default
            if value is not None and (default is None or value != default):
                raise InputError(f"{name} {reason}")

    if inserted is None:
        refuse(("at", "size", "yaw", "pose"), "places an inserted object. Pass insert= too.")
    else:
        refuse(_PICKS, "picks an object in the image, and insert adds one. Use one of them.")
    if isinstance(inserted, Mesh):
        refuse(("pixel_height", "estimator", "stance"), "is for pictures of objects, not 3D models.")
    else:
        refuse(("yaw", "pose"), "needs a 3D model; a cutout cannot be turned. Use at and size.")
    if inserted is not None:
        refuse(("backdrop", *_FRAMING), "is for an object alone, and insert puts one into a picture. Leave one out.")
    elif not alone and options["backdrop"] is None:
        refuse(_FRAMING, "needs a cutout, or a backdrop to replace this photo's background, such as 'white'.")
    if options["mask"] is not None:
        refuse(("point", "box"), "is not needed with mask. Use one of them.")
