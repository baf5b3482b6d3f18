"""What a photographed object stands on, and the wall behind it. Maps are SAM's squares, over the whole picture.

A depth model sees a close-up as nearly flat, and blurs a table's edge. SAM finds that edge exactly.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from shadows.vectors import unit
from spotlight.estimators import regions
from spotlight.estimators.layout import Layout
from spotlight.estimators.segmenter import Segmenter
from spotlight.imaging.filling import filled
from spotlight.imaging.planes import along_edges, blurred, bounding_box, distance_from, smoothstep, widened
from spotlight.imaging.resizing import resized

STEADY = 0.5  # a `Segment.stability` under which a reading has no outline worth the name
SURELY_NOT = -2.5  # a logit
SEAM = 0.07  # in sRGB: with less change than this across an edge, as between two planks, the ground goes on
STRAIGHT = 1.5  # cells by which the foot of a wall may stray from a line


@dataclass(frozen=True, eq=False)
class Support:
    ground: np.ndarray  # bool
    skirting: np.ndarray | None = None  # (2, 2): the two ends of a wall's foot, as fractions


def find_support(segmenter: Segmenter, alpha: np.ndarray, shadow: np.ndarray) -> Support:
    """`alpha` is the object's, and `shadow` marks its old shadow. Where nothing is sure, all is ground."""
    hidden = regions.without_holes(widened(alpha > 0.1, 3))
    spots = _round_the_foot(alpha >= 0.3 * alpha.max(), ~hidden)
    readings = [each for each in (segmenter.segments(spots) if len(spots) else ()) if each.stability > STEADY]
    if not readings:
        return Support(np.ones_like(hidden))
    # The widest reading may take in the wall. A narrower one may be one plank, so it only serves to find the wall.
    readings.sort(key=lambda each: -each.mask.sum())
    grounds = [_ground(_beyond(each.logits, segmenter.color, hidden, shadow), hidden) for each in readings[:2]]
    for ground in grounds:
        skirting = _skirting(ground, hidden)
        if skirting is not None and _is_one_surface(segmenter, ~ground & ~hidden, skirting):
            return Support(grounds[0] & (_rise(skirting, len(ground)) < 0), skirting)
    return Support(grounds[0])


def on_support(flat: Layout, support: Support, srgb: np.ndarray) -> Layout:
    """An endless ground, cut to what shows of it. `srgb` is the picture at the layout's size."""
    if support.ground.all():
        return flat

    def fitted(mask: np.ndarray) -> np.ndarray:
        return smoothstep(along_edges(resized(mask.astype(np.float32), *srgb.shape[1::-1]), srgb, 4, 1e-3), 0.3, 0.7)

    camera, ground = flat.camera, fitted(support.ground)
    bare = replace(flat, on_ground=flat.on_ground * ground, takes_shadows=ground)
    if support.skirting is None:
        return bare
    ends = camera.rays_at(*(support.skirting * (camera.width, camera.height)).T)
    if ends[:, 1].max() > -0.02:  # on the horizon
        return bare
    left, right = ends * flat.ground / ends[:, 1:2]
    facing = unit(np.cross(right - left, [0, 1, 0])).astype(np.float32)
    depth = (left @ facing / np.minimum(camera.rays() @ facing, -1e-3)).astype(np.float32)
    if left @ facing >= 0:
        return bare
    normals = np.where((depth < flat.depth)[..., None], facing, flat.normals)
    both = fitted(support.ground | (_rise(support.skirting, len(support.ground)) > -0.03))
    return replace(bare, depth=np.minimum(depth, flat.depth), normals=normals, takes_shadows=both)


def _round_the_foot(mask: np.ndarray, clear: np.ndarray) -> np.ndarray:
    """(N, 2) fractions: open places to the left of the object's base, before it and to its right."""
    left, top, right, bottom = bounding_box(mask)
    size, base = max(right - left, bottom - top), np.nonzero(mask[bottom - max((bottom - top) // 8, 1) :])[1]
    if bottom >= len(mask) - 1:  # its foot is out of the picture
        return np.empty((0, 2))
    wanted = np.array([[base.min(), bottom], [base.mean(), bottom], [base.max(), bottom]])
    wanted += size * np.array([[-0.07, -0.01], [0, 0.07], [0.07, -0.01]])
    places = np.argwhere(clear)[:, ::-1]
    nearest = np.square(places[:, None] - wanted).sum(2).argmin(0) if len(places) else []
    return (places[nearest] + 0.5) / len(mask)


def _beyond(logits: np.ndarray, color: np.ndarray, hidden: np.ndarray, shadow: np.ndarray) -> np.ndarray:
    """What is plainly not the ground. SAM also leaves out cracks, paint, shadows and the next plank."""
    outside = widened(~widened((blurred(logits, 0.7) > 0) & ~hidden, 3), 3) & ~hidden
    count, labels = cv2.connectedComponents(outside.view(np.uint8))
    inner, outer = (distance_from(side) for side in (~outside, outside))
    step = np.linalg.norm(
        filled(color, (inner > 1) & (inner < 7)) - filled(color, (outer > 1) & (outer < 7) & ~hidden), axis=2
    )
    edge, beyond = outside & (inner < 2) & ~widened(hidden, 3), np.zeros_like(outside)
    for part in (labels == label for label in range(1, count)):
        sure = (logits[part] < SURELY_NOT).sum() > max(0.3 * part.sum(), 150)
        if sure and (part & edge).any() and np.median(step[part & edge]) > SEAM and shadow[part].mean() < 0.5:
            beyond |= part
    return beyond


def _ground(beyond: np.ndarray, hidden: np.ndarray) -> np.ndarray:
    """Behind the object it goes on as on either side, but does not bulge."""
    shown = ~beyond & ~hidden
    if not beyond.any() or not shown.any():
        return np.ones_like(hidden)
    hull = cv2.fillConvexPoly(np.zeros(shown.shape, np.uint8), cv2.convexHull(cv2.findNonZero(shown.view(np.uint8))), 1)
    return (filled(beyond, ~hidden) < 0.5) & hull.view(bool)


def _skirting(ground: np.ndarray, hidden: np.ndarray) -> np.ndarray | None:
    """The ground's far edge, if most of it is one line. A table or a block, whose sides show, has no wall."""
    if not (ground[:, 4].any() and ground[:, -5].any()):
        return None
    x, y = np.arange(len(ground)), ground.argmax(0)
    shown = ~hidden[y, x]
    x, y, columns = x[shown & (y > 2)], y[shown & (y > 2)], shown.sum()
    if len(x) < 0.5 * max(columns, 32):
        return None
    slopes = np.linspace(-0.5, 0.5, 101)[:, None, None]
    near = np.abs(y - y[::8, None] - slopes * (x - x[::8, None])).reshape(-1, len(x)) < STRAIGHT
    on_line = near[near.sum(1).argmax()]
    if on_line.sum() < 0.5 * columns:
        return None
    ends = x[on_line][[0, -1]]
    return np.stack([ends + 0.5, np.polyval(np.polyfit(x[on_line], y[on_line], 1), ends)], 1) / len(ground)


def _is_one_surface(segmenter: Segmenter, beyond: np.ndarray, skirting: np.ndarray) -> bool:
    """Whether what rises from that line is a wall, and not a view."""
    rise = _rise(skirting, len(beyond))
    above = beyond & (rise > 0.03)
    if above.sum() < 100:
        return False
    middle = np.quantile(rise[above], 0.5, method="lower")  # a height that occurs, also if there are two bands
    places = np.argwhere((above & (np.abs(rise - middle) < 0.03)).T)
    spots = (places[(np.array([0.1, 0.4, 0.6, 0.9]) * len(places)).astype(int)] + 0.5) / len(beyond)
    return any(each.certainty > 0.7 and each.mask[above].mean() > 0.75 for each in segmenter.segments(spots))


def _rise(skirting: np.ndarray, side: int) -> np.ndarray:
    """How far above the line each cell is, as a fraction."""
    steps = (np.arange(side) + 0.5) / side
    return np.polyval(np.polyfit(skirting[:, 0], skirting[:, 1], 1), steps) - steps[:, None]
