"""Doubts about where pieces are: hidden, floating, or in one another's way."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations

import cv2
import numpy as np
import torch
from torch import Tensor

from shadows.shadow_map import ShadowMaps
from spotlight.imaging.boxes import size_of
from spotlight.scene import Piece, Scene

SAMPLES = 1500
CONTACT = 0.1  # of a piece's height: its lowest part may touch anything
INSIDE = 0.02  # of its surface, within another piece
IN_THE_ROOM = 0.15  # of its area in the picture: the room's own surfaces, within it
SIDES = np.concatenate([np.eye(3), -np.eye(3)])


def misfits(scene: Scene) -> tuple[str, ...]:
    return tuple(_misfits(scene))


def _misfits(scene: Scene) -> Iterator[str]:
    for piece in scene.pieces:
        subject = piece.scene.subject
        shown = piece.visible.mean() / max(subject.surface.coverage.mean().item(), 1e-9)
        if shown < 0.5:
            yield f"{piece.name} is {'wholly' if shown < 0.02 else 'mostly'} hidden behind nearer things."
        if piece.floats:
            yield f"{piece.name} floats: there is no level surface under it."
        elif piece.carrier is None and piece.scene.derived(_is_in_the_way):
            yield f"{piece.name} runs into a wall or something in the room."
    for one, other in combinations(scene.pieces, 2):
        apart = (one.bounds[0] >= other.bounds[1]).any() or (other.bounds[0] >= one.bounds[1]).any()
        if not apart and (_is_within(one, other) or _is_within(other, one)):
            yield f"{one.name} and {other.name[0].lower()}{other.name[1:]} collide."


def _is_within(piece: Piece, other: Piece) -> bool:
    """Enclosed on all six sides, so a chair that is pushed under a table is not."""
    if other.carrier is piece.scene:
        return False
    points, sides = piece.scene.derived(_surface_points), other.scene.derived(_from_six_sides)
    inside = torch.ones_like(points[:, 0], dtype=torch.bool)
    for index, facing in enumerate(sides.directions):
        moved = points - facing * (0.004 * sides.triangles.radius)  # so that two in the very same place count
        inside &= sides.select(slice(index, index + 1)).blocked(moved, facing.expand_as(points)) > 0
    return inside.float().mean().item() > INSIDE


def _from_six_sides(scene: Scene) -> ShadowMaps:
    return ShadowMaps.along(scene.subject.caster, SIDES, 128)


def _surface_points(scene: Scene) -> Tensor:
    caster, rng = scene.subject.caster, np.random.default_rng(0)
    corners = caster.vertices[caster.faces[:: len(caster.faces) // 50_000 | 1]].cpu().numpy().astype(np.float64)
    areas = np.linalg.norm(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]), axis=1) + 1e-30
    chosen = corners[rng.choice(len(corners), SAMPLES, p=areas / areas.sum())]
    points = np.einsum("pc,pci->pi", rng.dirichlet(np.ones(3), SAMPLES), chosen)
    heights = points[:, 1] - points[:, 1].min()
    return caster.vertices.new_tensor(points[heights >= CONTACT * heights.max()])


def _is_in_the_way(scene: Scene) -> bool:
    """Whether the room's own surfaces pass through the space that the subject takes."""
    layout, subject = scene.layout, scene.subject
    if layout.clear is None:
        return False
    scale = np.divide(layout.depth.shape[::-1], (scene.camera.width, scene.camera.height))
    left, top, right, bottom = np.round(np.multiply(subject.box, np.tile(scale, 2))).astype(int).tolist()
    step = max(max(size_of((left, top, right, bottom))) // 64, 1)
    rows, columns = np.mgrid[top:bottom:step, left:right:step]
    if not rows.size:
        return False
    points = layout.camera.rays_at(columns + 0.5, rows + 0.5) * layout.depth[rows, columns, None]
    vertices = subject.caster.vertices[:: len(subject.caster.vertices) // 5000 + 1].cpu().numpy()
    outline = cv2.convexHull(np.ascontiguousarray(vertices[:, ::2]))[:, 0]
    outline += 0.2 * (outline.mean(0) - outline)
    edges, offsets = np.roll(outline, -1, 0) - outline, points[..., None, ::2] - outline
    within = (edges[:, 0] * offsets[..., 1] - edges[:, 1] * offsets[..., 0] > 0).all(-1)
    heights = (points[..., 1] - vertices[:, 1].min()) / max(np.ptp(vertices[:, 1]), 1e-9)
    within &= (heights > CONTACT) & (heights < 1) & (layout.on_ground[rows, columns] < 0.5)
    return bool(within.mean() > IN_THE_ROOM)
