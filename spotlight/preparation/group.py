"""Several pieces as one subject, in which the nearer hide the further."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import fields, replace
from itertools import permutations

import numpy as np
import torch

from shadows.raster import Buffers
from shadows.triangles import Triangles
from spotlight.estimators.layout import Layout
from spotlight.imaging.boxes import Box, fitted, overlap, pixel_centres, size_of, slices, union
from spotlight.imaging.filling import filled
from spotlight.imaging.planes import reframed
from spotlight.preparation.recent import Recent
from spotlight.preparation.stage import stage_in
from spotlight.scene import Piece, Scene, Site, Subject

SURFACE_PIXELS = 640 * 480


def together(pieces: Sequence[Piece], site: Site, layout: Layout, recent: Recent) -> Scene:
    if len(pieces) == 1:
        return replace(pieces[0].scene, site=site, pieces=tuple(pieces))
    pieces = _as_seen(pieces)
    subjects, camera = [piece.scene.subject for piece in pieces], pieces[0].scene.camera
    box = union(*(each.box for each in subjects))
    alpha = np.zeros(size_of(box)[::-1], np.float32)
    albedo = np.zeros((*alpha.shape, 3), np.float32)
    for piece, own in zip(pieces, subjects, strict=True):
        where = slices(own.box, box)
        alpha[where] += piece.visible
        share = (piece.visible + np.float32(1e-9)) / (alpha[where] + np.float32(1e-9))
        albedo[where] += share[..., None] * (own.albedo - albedo[where])
    caster = Triangles.join([each.caster for each in subjects])
    subject = Subject(box, alpha.clip(0, 1), albedo, _surface(subjects, box), caster, estimated=False)
    stage = stage_in(site, camera, layout, subject, recent)
    return Scene(site.picture, camera, layout, stage, subject, transparent=False, site=site, pieces=tuple(pieces))


def _as_seen(pieces: Sequence[Piece]) -> list[Piece]:
    visible = {piece: piece.scene.subject.alpha.copy() for piece in pieces}
    for (number, piece), (other_number, other) in permutations(enumerate(pieces), 2):
        own, theirs = piece.scene.subject, other.scene.subject
        if (box := overlap(own.box, theirs.box)) is None:
            continue
        lead = _depth_over(piece.scene, box) - _depth_over(other.scene, box)
        # Where two touch, depths are too close to call, and what stands on the other is in front.
        lead += 0.3 * (theirs.caster.radius * (other.carrier is piece.scene))
        lead -= 0.3 * (own.caster.radius * (piece.carrier is other.scene))
        in_front = (lead > 0) | ((lead == 0) & (other_number > number))
        visible[piece][slices(box, own.box)] *= 1 - theirs.alpha[slices(box, theirs.box)] * in_front
    return [replace(piece, visible=visible[piece]) for piece in pieces]


def _depth_over(scene: Scene, box: Box) -> np.ndarray:
    return reframed(scene.derived(whole_depth), scene.subject.box, box, size_of(box))


def whole_depth(scene: Scene) -> np.ndarray:
    """The subject's depth, continued beyond its outline."""
    surface = scene.subject.surface
    return filled(surface.depth.cpu().numpy(), surface.coverage.cpu().numpy() > 0)


def _surface(subjects: Sequence[Subject], box: Box) -> Buffers:
    """The nearest piece's surface at each point. The built-in backbone shades each piece on its own, finer one."""
    shape, device = fitted(*size_of(box), SURFACE_PIXELS)[::-1], subjects[0].caster.vertices.device
    x, y = pixel_centres(box, shape)
    first = subjects[0].surface
    names = [each.name for each in fields(Buffers) if each.default is not None]
    planes = {name: first.depth.new_zeros(*shape, *getattr(first, name).shape[2:]) for name in names}
    for subject in subjects:
        (left, top, right, bottom), own = subject.box, subject.surface
        columns, rows = np.flatnonzero((x >= left) & (x < right)), np.flatnonzero((y >= top) & (y < bottom))
        if not (len(columns) and len(rows)):
            continue
        down = torch.as_tensor((y[rows] - top) / (bottom - top) * own.depth.shape[0], device=device).long()
        across = torch.as_tensor((x[columns] - left) / (right - left) * own.depth.shape[1], device=device).long()
        where = np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
        sampled = {name: getattr(own, name).index_select(0, down).index_select(1, across) for name in names}
        covered = planes["coverage"][where]
        nearer = (sampled["coverage"] > 0) & ((covered == 0) | (sampled["depth"] < planes["depth"][where]))
        sampled["coverage"] = covered + sampled["coverage"] * (1 - covered)
        for name, values in sampled.items():
            chosen = nearer[..., None] if values.dim() == 3 else nearer | (name == "coverage")
            planes[name][where] = torch.where(chosen, values, planes[name][where])
    return Buffers(**planes)
