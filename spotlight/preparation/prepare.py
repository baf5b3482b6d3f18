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
from shadows.errors import InputError
from shadows.files import MODEL_SUFFIXES
from shadows.mesh import Mesh
from spotlight.estimators.depth import DEFAULT_MODEL
from spotlight.estimators.intrinsics import Intrinsics, intrinsics_estimator
from spotlight.io import Picture, Source, read_mask, read_picture
from spotlight.io.checks import checked_number
from spotlight.io.maps import read_pixel_height
from spotlight.io.reading import label_of
from spotlight.networks.runtime import choose_device
from spotlight.preparation.alone import on_its_own
from spotlight.preparation.inserted import with_cutout, with_model
from spotlight.preparation.options import Numbers, Placement
from spotlight.preparation.photo import in_photo
from spotlight.preparation.solid import KnownMaps
from spotlight.preparation.survey import Survey
from spotlight.scene import Scene

if TYPE_CHECKING:
    import trimesh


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
        return with_model(survey, inserted)
    holder = inserted or picture
    heights = None if pixel_height is None else read_pixel_height(pixel_height, (holder.height, holder.width))
    known = KnownMaps(heights, estimator=intrinsics_estimator(estimator, chosen_device))
    if inserted is not None:
        return with_cutout(survey, inserted, known)
    known = replace(known, normals=survey.normals, albedo=survey.albedo)
    if alone:
        return on_its_own(survey, known, pad, backdrop)
    shape = (picture.height, picture.width)
    return in_photo(survey, None if mask is None else read_mask(mask, shape, selects_object=True), known)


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
