"""`prepare`: read and check the inputs, then run the estimators that this kind of input needs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Unpack

import torch

from shadows.errors import InputError
from spotlight.estimators.intrinsics import intrinsics_estimator
from spotlight.estimators.transparency import is_cutout
from spotlight.io import Picture, Source, read_mask, read_picture
from spotlight.io.maps import read_pixel_height
from spotlight.options import BackgroundOptions, RoomOptions, SceneOptions, only, table, takes, with_defaults
from spotlight.preparation.alone import on_its_own, out_of_photo
from spotlight.preparation.devices import prepared_on
from spotlight.preparation.framing import Frame
from spotlight.preparation.inserted import furnished
from spotlight.preparation.options import Placement
from spotlight.preparation.photo import in_photo
from spotlight.preparation.recent import Recent
from spotlight.preparation.room import Room
from spotlight.preparation.solid import KnownMaps
from spotlight.preparation.survey import Survey
from spotlight.preparation.wanted import Wanted, wanted_pieces
from spotlight.scene import Scene

_PICKS = ("mask", "point", "box")
_FRAMING = ("canvas", "fill", "pad")


@takes(SceneOptions)
def prepare(image: Source | Room, **options: Unpack[SceneOptions]) -> Scene:
    """Do everything that does not depend on the light. docs/api.md says more of each option."""
    room = image if isinstance(image, Room) else None
    if room and (fixed := only(BackgroundOptions, options)):
        raise InputError(
            f"This room is already prepared, so {', '.join(fixed)} cannot change. Pass it to prepare_room()."
        )
    picture, recent = (image.site.picture, image.recent) if isinstance(image, Room) else (read_picture(image), Recent())
    recent.begin()
    wanted, options = wanted_pieces(options, recent), with_defaults(SceneOptions, options)
    alone = not wanted and all(options.get(name) is None for name in _PICKS) and is_cutout(picture)
    _refuse_unused(options, wanted, alone)
    cutouts = [each.thing for each in wanted if isinstance(each.thing, Picture)]
    unread = tuple(doubt for each in (picture, *cutouts) for doubt in each.doubts)
    holder, heights = [*cutouts, picture][0], options["pixel_height"]
    pixel_height = None if heights is None else read_pixel_height(heights, (holder.height, holder.width))
    frame = Frame.of(picture, options)

    def make(device: torch.device) -> Scene:
        known = KnownMaps(pixel_height, estimator=intrinsics_estimator(options["estimator"], device))
        if wanted:
            own = room or Room.of(_survey(picture, options, device), options["camera_height"])
            scene = furnished(own, wanted, known, options["stance"], device)
        else:
            survey = _survey(picture, options, device) if room is None else _picked_in(room.survey, options, device)
            scene = _of_its_object(survey, known, frame, alone, options)
        return replace(scene, doubts=tuple(dict.fromkeys(scene.doubts + unread)))

    return prepared_on(options["device"] or (None if room is None else room.device), make)


def survey_room(image: Source, given: RoomOptions) -> Room:
    """From options that are checked."""
    picture, options = read_picture(image), with_defaults(SceneOptions, given)
    room = prepared_on(options["device"], lambda on: Room.of(_survey(picture, options, on), options["camera_height"]))
    return replace(room, device=options["device"])


def _survey(picture: Picture, options: SceneOptions, device: torch.device) -> Survey:
    maps = options["depth"], options["normals"], options["albedo"]
    return Survey.of(picture, Placement.of(options), *maps, options["flat_ground"], options["depth_model"], device)


def _picked_in(survey: Survey, options: SceneOptions, device: torch.device) -> Survey:
    place = replace(Placement.of(options), fov=survey.place.fov, pitch=survey.place.pitch)
    return replace(survey, place=place, device=device)


def _of_its_object(survey: Survey, known: KnownMaps, frame: Frame, alone: bool, options: SceneOptions) -> Scene:
    picture, mask = survey.picture, options["mask"]
    known = replace(known, normals=survey.normals, albedo=survey.albedo)
    if alone:
        return on_its_own(survey, known, frame)
    marked = None if mask is None else read_mask(mask, (picture.height, picture.width), selects_object=True)
    if options["backdrop"] is not None:
        return out_of_photo(survey, marked, known, frame)
    return in_photo(survey, marked, known)


def _refuse_unused(options: Mapping[str, object], wanted: Sequence[Wanted], alone: bool) -> None:
    """An option that this kind of input would ignore is a mistake."""

    def refuse(names: Sequence[str], reason: str) -> None:
        for name in names:
            value, default = options[name], table(SceneOptions)[name].default
            if value is not None and (default is None or value != default):
                raise InputError(f"{name} {reason}")

    if not wanted:
        placing = "at", "height", "size", "yaw", "pose", "camera_height"
        refuse(placing, "places an inserted object. Pass insert= too.")
    elif not any(isinstance(each.thing, Picture) for each in wanted):
        refuse(("pixel_height", "estimator", "stance"), "is for pictures of objects, not 3D models.")
    if len(wanted) > 1:
        refuse(("pixel_height", "stance"), "is for one cutout, and there are several pieces. Leave it out.")
    if wanted:
        refuse(_PICKS, "picks an object in the image, and insert adds one. Use one of them.")
        refuse(("backdrop", *_FRAMING), "is for an object alone, and insert puts one into a picture. Leave one out.")
    elif not alone and options["backdrop"] is None:
        refuse(_FRAMING, "needs a cutout, or a backdrop to replace this photo's background, such as 'white'.")
    if options["mask"] is not None:
        refuse(("point", "box"), "is not needed with mask. Use one of them.")
