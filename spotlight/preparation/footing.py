"""Where a piece's base goes: on the room's surfaces or on another piece, as aimed or wherever there is room."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from shadows.camera import Camera
from shadows.vectors import bounds_of
from spotlight.estimators.ground import USUAL_SPOT, Fractions
from spotlight.estimators.layout import Layout
from spotlight.estimators.levels import LEVEL, level_under, pixel_of
from spotlight.estimators.regions import distance_inside
from spotlight.imaging.boxes import size_of
from spotlight.imaging.planes import distance_from
from spotlight.preparation.model import ground_point
from spotlight.preparation.recent import Recent
from spotlight.scene import Piece

Extents = Callable[[np.ndarray], np.ndarray]  # from (N,) depths to a piece's (N, 3) width, height and length there

# In a piece's height in the picture: aimed this near its top, on its side or past it, another one is put on the top.
NEAR_MISS, BESIDE = 0.15, 0.05
WIDEST_RIDER = 2.0  # of its carrier
SPOTS = np.array(list(product(np.linspace(0.02, 0.98, 49), repeat=2)), np.float32)
FOOTPRINT = np.array([(x, 0, z) for x, z in product(np.linspace(-0.55, 0.55, 5), repeat=2)], np.float32)
CORNERS = np.array(list(product((-0.5, 0.5), (0, 1), (-0.5, 0.5))), np.float32)


@dataclass(frozen=True, eq=False)
class Footing:
    base: np.ndarray  # (3,), in level axes
    layout: Layout  # whose ground is at the base's height
    carrier: Piece | None = None
    floats: bool = False


def on_a_piece(at: Fractions, extents: Extents, placed: Sequence[Piece], camera: Camera) -> Footing | None:
    """On the nearest piece that shows a level surface at that place, if this one is small enough for it."""
    found = []
    for piece in placed:
        if (top := _top_near(piece, at)) is None:
            continue
        ground, place = top
        ray = camera.rays_at(*place)
        if ray[1] > -1e-3 or ground >= 0:
            continue
        own, theirs = extents(np.array([ground / ray[1]]))[0], np.ptp(piece.bounds, axis=0)
        if own[::2].max() < WIDEST_RIDER * theirs[::2].max():
            found.append(Footing(ray * (ground / ray[1]), replace(piece.scene.layout, ground=ground), piece))
    return min(found, key=lambda each: float(np.linalg.norm(each.base)), default=None)


def _top_near(piece: Piece, at: Fractions) -> tuple[float, np.ndarray] | None:
    """The height of its level surface at or near a place, and the position in the picture to stand at."""
    camera, subject, surface = piece.scene.camera, piece.scene.subject, piece.scene.subject.surface
    aimed = np.multiply(at, (camera.width, camera.height))
    density = np.divide(surface.depth.shape[::-1], size_of(subject.box))
    column, row = np.floor((aimed - subject.box[:2]) * density).astype(int)
    rows, columns = surface.depth.shape
    if not (-BESIDE * rows <= row < rows and 0 <= column < columns):
        return None
    normals, covered = surface.normals if subject.estimated else surface.face_normals, surface.coverage > 0.05
    level = (covered & (normals[..., 1] > LEVEL)).cpu().numpy()
    if row < 0 or not level[row, column]:
        inner = distance_inside(level)
        slack = NEAR_MISS if row >= 0 and covered[row, column] else BESIDE
        y, x = np.nonzero((inner >= 0.5 * inner.max()) & level)
        if level.mean() < 0.01 or np.hypot(x - column, y - row).min() > slack * rows + 0.5 * inner.max():
            return None
        nearest = np.hypot(x - column, y - row).argmin()
        column, row = x[nearest], y[nearest]
        aimed = subject.box[:2] + np.add((column, row), 0.5) / density
    if subject.estimated:  # its points are lifted off the surface
        return float(camera.rays_at(*aimed)[1] * surface.depth[row, column].item()), aimed
    return surface.points[row, column, 1].item(), aimed


def in_the_room(at: Fractions, layout: Layout, camera: Camera, recent: Recent) -> Footing:
    """On the surface seen there; else on the ground behind what is seen; else, at a wall, in mid-air."""
    if layout.clear is None or at[1] > 1:  # flat ground, or below the frame
        return Footing(ground_point(camera, layout.ground, at), layout)
    if (level := recent.get(("level", layout, at), lambda: level_under(layout, at))) is not None:
        return Footing(ground_point(camera, level.ground, at), level)
    (row, column), ray = pixel_of(layout, at), camera.rays_at(at[0] * camera.width, at[1] * camera.height)
    seen = float(layout.depth[row, column])
    if ray[1] < -1e-3 and layout.ground / ray[1] < 1.1 * max(np.quantile(layout.depth[: row + 1], 0.9), seen):
        return Footing(ground_point(camera, layout.ground, at), layout)
    base = ray * seen * 0.9
    return Footing(base, replace(layout, ground=float(base[1])), floats=True)


def free_spot(extents: Extents, placed: Sequence[Piece], layout: Layout, forward: float) -> Fractions | None:
    """The best place where the piece is on clear ground, in the frame and out of the others' way.

    `forward` is how far before the piece's middle its foot is, in its lengths.
    """
    camera, (rows, columns) = layout.camera, layout.depth.shape
    clear = layout.on_ground > 0.5 if layout.clear is None else layout.clear
    x, y = (SPOTS * (columns, rows)).T
    room = distance_from(~clear)[y.astype(int), x.astype(int)] / max(rows, columns)
    rays = camera.rays_at(x, y)
    usable = (room > 0) & (rays[:, 1] < -0.02)
    if not usable.any():
        return None
    spots, room, depths = SPOTS[usable], room[usable], layout.ground / rays[usable, 1]
    sizes = extents(depths)[:, None]
    middles = (rays[usable] * depths[:, None])[:, None] - sizes * (0, 0, forward)

    def seen(points: np.ndarray) -> np.ndarray:
        return (camera.project(points)[..., :2] / (columns, rows)).clip(-9, 9)

    feet, corners = seen(middles + sizes * FOOTPRINT), middles + sizes * CORNERS
    pixels = (feet * (columns, rows)).clip(0, (columns - 1, rows - 1)).astype(int)
    held = (clear[pixels[..., 1], pixels[..., 0]] * np.where(feet[..., 1] > 1, 0.9, 1)).mean(1)
    low, high = seen(corners).min(1), seen(corners).max(1)
    appeal = -((spots - USUAL_SPOT) ** 2).sum(1) / 0.1 + np.log(np.minimum(room, 0.03))
    appeal += 10 * held + 4 * _share(low, high, np.zeros(2), np.ones(2))
    appeal -= 50 * (camera.project(corners)[..., 2].min(1) < 0.1 * depths)
    for piece in placed:
        first, last = bounds_of(
            seen(piece.bounds[0] + np.ptp(piece.bounds, axis=0) * (CORNERS + np.array([0.5, 0, 0.5])))
        )
        appeal -= 4 * np.maximum(_share(low, high, first, last), _share(first, last, low, high))
        margin = 0.05 * sizes[:, 0]
        touching = _share(corners.min(1) - margin, corners.max(1) + margin, piece.bounds[0], piece.bounds[1])
        appeal -= 8 * (touching > 0) + 10 * touching
    across, down = spots[appeal.argmax()].tolist()
    return round(across, 2), round(down, 2)


def _share(low: np.ndarray, high: np.ndarray, other_low: np.ndarray, other_high: np.ndarray) -> np.ndarray:
    """How much of each box lies within the other."""
    common = (np.minimum(high, other_high) - np.maximum(low, other_low)).clip(0)
    return (common / np.maximum(high - low, 1e-9)).prod(-1)
