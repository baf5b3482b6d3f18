"""A scene for models and cutouts that are put into a room."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np
import torch

from shadows.camera import Camera
from shadows.errors import InputError
from shadows.mesh import Mesh
from spotlight.estimators.ground import USUAL_PITCH, USUAL_SPOT, Fractions, looking_down
from spotlight.estimators.layout import Layout
from spotlight.io import Picture
from spotlight.options import Stance
from spotlight.preparation import model
from spotlight.preparation.footing import Footing, free_spot, in_the_room, on_a_piece
from spotlight.preparation.forms import CutoutForm, Form, ModelForm
from spotlight.preparation.group import together
from spotlight.preparation.misfits import misfits
from spotlight.preparation.occlusion import behind_foreground
from spotlight.preparation.room import Room
from spotlight.preparation.solid import KnownMaps, matched_to
from spotlight.preparation.stage import stage_in
from spotlight.preparation.stance import in_stance
from spotlight.preparation.survey import OBJECT_SAY
from spotlight.preparation.wanted import Wanted
from spotlight.scene import Piece, Scene

MOVED_OBJECT_SAY = 0.3  # it was photographed from somewhere else
NO_SCALE = "Nothing tells this picture's scale, so sizes in metres are a guess. Give camera_height."


def furnished(
    room: Room, wanted: Sequence[Wanted], known: KnownMaps, stance: Stance | None, device: torch.device
) -> Scene:
    forms = [_form(each, room, known, device) for each in wanted]
    layout, metre = _grounds(room, wanted, forms)
    floor = _Floor(room, layout, room.viewed.tilted(layout), metre, stance or "standing", device)
    placed: dict[int, Piece] = {}
    for index in _order(wanted):
        placed[index] = floor.piece(wanted[index], forms[index], list(placed.values()))
    scene = together([placed[index] for index in range(len(wanted))], room.site, layout, room.recent)
    if wanted[0].alone and scene.subject.alpha.max() < 0.05 * scene.subject.surface.coverage.max():
        raise InputError("The object is wholly hidden behind nearer things. Place it elsewhere, or make it larger.")
    in_metres = any(each.own_metres or each.insert.height for each in wanted)
    return replace(scene, doubts=misfits(scene) + (NO_SCALE,) * (in_metres and not room.has_scale))


def _form(wanted: Wanted, room: Room, known: KnownMaps, device: torch.device) -> Form:
    thing, yaw = wanted.thing, wanted.insert.yaw or 0
    if isinstance(thing, Mesh):
        return room.recent.get((thing, yaw), lambda: ModelForm(thing, yaw))
    key = thing, device, known if known.pixel_height is not None or known.estimator else None
    return room.recent.get(key, lambda: CutoutForm(thing, known, not room.site.offline, device))


def _order(wanted: Sequence[Wanted]) -> list[int]:
    """As listed, but of those that are aimed, the lowest in the picture first: it may carry the others."""
    places = [each.insert.at for each in wanted]
    runs = groupby(range(len(wanted)), lambda index: places[index] is None)
    downs = [0 if at is None else -at[1] for at in places]
    return [index for _, run in runs for index in sorted(run, key=downs.__getitem__)]


def _stays(wanted: Wanted, picture: Picture) -> bool:
    """A cutout of the picture's own size keeps its place."""
    thing = wanted.thing
    same = isinstance(thing, Picture) and (thing.width, thing.height) == (picture.width, picture.height)
    return same and wanted.insert.at is None


def _grounds(room: Room, wanted: Sequence[Wanted], forms: Sequence[Form]) -> tuple[Layout, float]:
    """The layout to furnish, and a metre in it. It is the room's own, unless the pieces know better."""
    layout, first, form, camera = room.site.layout, wanted[0], forms[0], room.camera
    flat, untold = layout.clear is None, room.viewed.place.pitch is None and not layout.measured
    feet = [(each.insert.at[0], each.insert.at[1]) for each in wanted if each.insert.at is not None]
    stays = _stays(first, room.site.picture)
    if isinstance(form, CutoutForm) and len(forms) == 1 and untold and (stays or (flat and not room.viewed.tilt)):
        foot = form.cutout.foot(camera) if stays else [*feet, USUAL_SPOT][0]
        middle = (form.cutout.box[1] + form.cutout.box[3]) / 2 if stays else (foot[1] - 0.15) * camera.height
        pitch = room.viewed.pitch_seen_at(middle, form.shape.pitch)
        layout = room.layout_for(foot, (pitch, OBJECT_SAY if stays else MOVED_OBJECT_SAY))
    elif flat and untold:
        feet += [_foot_of_pose(each, room) for each in wanted if each.insert.pose is not None]
        lowest = max(feet, key=lambda foot: foot[1], default=USUAL_SPOT)
        if looking_down(camera, lowest).pitch > camera.pitch:  # flat ground goes wherever it is needed
            layout = room.layout_for(lowest, (USUAL_PITCH, 0))
    posed = [each for each in wanted if each.insert.pose is not None]
    if not posed or layout.measured:
        return layout, room.metre_in(layout)
    # A pose's units become the room's: its ground meets the lowest model's base.
    camera = room.viewed.tilted(layout)
    base, lowest_posed = min(((float(_posed(each, camera).bounds[0, 1]), each) for each in posed), key=lambda x: x[0])
    if base >= 0:
        raise InputError("The pose puts the model's base above the camera, so on no ground. Check pitch.")
    under = in_the_room(_foot_of_pose(lowest_posed, room), layout, camera, room.recent)
    scale = base / (layout.ground if under.floats else under.layout.ground)
    metre = 1.0 if room.given_height is None else scale * room.metre_in(layout)
    return room.scaled(layout, scale * layout.ground), metre


def _posed(wanted: Wanted, camera: Camera) -> Mesh:
    assert isinstance(wanted.thing, Mesh)
    return model.posed(wanted.thing, np.array(wanted.insert.pose), camera)


def _foot_of_pose(wanted: Wanted, room: Room) -> Fractions:
    left, _, right, bottom = model.picture_box(_posed(wanted, room.camera), room.camera)
    return (left + right) / 2 / room.camera.width, bottom / room.camera.height


@dataclass(frozen=True, eq=False)
class _Floor:
    """What the pieces of one arrangement share."""

    room: Room
    layout: Layout
    camera: Camera
    metre: float
    stance: Stance
    device: torch.device

    def piece(self, wanted: Wanted, form: Form, placed: Sequence[Piece]) -> Piece:
        try:
            return self._piece(wanted, form, placed)
        except InputError as error:
            raise error if wanted.alone else InputError(f"{wanted.name}: {error}") from None

    def _piece(self, wanted: Wanted, form: Form, placed: Sequence[Piece]) -> Piece:
        insert, camera, stays = wanted.insert, self.camera, _stays(wanted, self.room.site.picture)
        metres = form.own_height if wanted.own_metres else insert.height
        height = None if metres is None else metres * self.metre

        def extents(depths: np.ndarray) -> np.ndarray:
            return form.extents(camera, depths, height, insert.size)

        if insert.pose is not None:
            footing = self._under(_posed(wanted, camera), placed)
        else:
            aimed = form.cutout.foot(camera) if stays and isinstance(form, CutoutForm) else insert.at
            spot = free_spot(extents, placed, self.layout, form.forward) if aimed is None else (aimed[0], aimed[1])
            at = spot or USUAL_SPOT
            carried = None if aimed is None else on_a_piece(at, extents, placed, camera)
            footing = carried or in_the_room(at, self.layout, camera, self.room.recent)
            footing = replace(footing, floats=footing.floats or spot is None)

        carrier = None if footing.carrier is None else footing.carrier.scene

        def make() -> Scene:
            if insert.pose is not None:
                subject = model.draw_model(_posed(wanted, camera), camera, self.device)
            else:
                kept = stays and height is None and insert.size is None
                subject = form.subject(camera, footing, height, insert.size, kept, self.device)
            site, layout = self.room.site, footing.layout
            subject = behind_foreground(subject, layout, site.picture)
            stage = stage_in(site, camera, layout, subject, self.room.recent, carrier)
            if subject.estimated:
                subject = matched_to(subject, stage.irradiance.cpu().numpy())
            return in_stance(Scene(site.picture, camera, layout, stage, subject, transparent=False), self.stance)

        sizing = height, insert.size, repr(insert.pose)
        key = form, self.layout, carrier, footing.base.tobytes(), sizing, self.stance, self.device
        scene = self.room.recent.get(key, make)
        across, down = (camera.project(footing.base)[:2] / (camera.width, camera.height)).tolist()
        return Piece(scene, wanted.name, (across, down), self.metre, scene.subject.alpha, carrier, footing.floats)

    def _under(self, mesh: Mesh, placed: Sequence[Piece]) -> Footing:
        """What a posed model stands on."""
        low, high = mesh.bounds
        base = np.array([(low[0] + high[0]) / 2, low[1], (low[2] + high[2]) / 2])
        slack = 0.05 * float((high - low).max())
        for piece in placed:
            if (piece.bounds[0] + (0, slack, 0) < base).all() and (base < piece.bounds[1] + (0, slack, 0)).all():
                return Footing(base, replace(piece.scene.layout, ground=float(low[1])), piece)
        layout = self.layout
        if low[1] > layout.ground + slack:
            across, down = (self.camera.project(base)[:2] / (self.camera.width, self.camera.height)).tolist()
            seen = in_the_room((across, down), layout, self.camera, self.room.recent) if low[1] < 0 else None
            layout = layout if seen is None or seen.floats else seen.layout
        return Footing(base, layout, floats=bool(low[1] > layout.ground + slack))
