"""Setting a standing object firmly on a backdrop, where a gap of a hundredth of its size already looks like hovering.

Estimated depth lets only one point of it touch the ground. Its outline shows the rest: a table top touches a thing
along that outline's lower hull.
"""

from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np

from shadows.camera import Camera
from spotlight.imaging.boxes import pixel_centres, size_of
from spotlight.imaging.planes import blurred, smoothstep
from spotlight.scene import Subject

# In the object's longer side:
STRAIGHT = 0.006  # how far an outline may stray from a side of its hull, and still lie along it
LONG_SIDE = 0.17  # a ball's hull has none
OVERHANG = (0.16, 0.1)  # estimated heights: surely a handle or a spout, and surely a foot
CLEARANCE = 0.004
SMOOTHING = 0.02
SLOPES = (0.55, 1.0)  # of the steepest side of a hull that lies on the ground: a short one, and a long one
FURTHEST = 1.25  # times as far away as it was


def settled(subject: Subject, camera: Camera, ground: float) -> Subject:
    """Each column moves along the camera's rays, so the object is seen just as before."""
    surface, caster, side = subject.surface, subject.caster, max(size_of(subject.box))
    coverage, depth = surface.coverage.cpu().numpy(), surface.depth.cpu().numpy()
    solid, levels = coverage >= 0.5 * coverage.max(), camera.cropped(subject.box).resized(*depth.shape[::-1])
    heights, length = levels.unproject(depth)[..., 1] - ground, float(np.median(depth[solid])) * side / camera.focal[0]
    columns = np.flatnonzero(solid.any(0))
    rows = len(solid) - 1 - solid[::-1].argmax(0)[columns]
    lowest = heights[rows, columns] / length
    feet = _supports(np.stack([columns, rows], 1) / max(solid.shape), lowest)
    drops = (lowest[feet] - CLEARANCE).clip(0) * smoothstep(lowest[feet], *OVERHANG) * length
    drops = np.interp(np.arange(solid.shape[1]), columns[feet], drops).astype(np.float32)
    scales = -ground / np.maximum(-ground - blurred(drops[None], SMOOTHING * max(solid.shape))[0], -ground / FURTHEST)

    def short_of_ground(scale: np.ndarray, y: np.ndarray) -> np.ndarray:
        return np.minimum(scale, ground / np.minimum(y, -1e-9)).clip(1)

    vertices = caster.vertices.cpu().numpy()
    own = np.interp(camera.project(vertices)[:, 0], pixel_centres(subject.box, solid.shape)[0], scales)
    moved = caster.vertices.new_tensor(vertices * short_of_ground(own, vertices[:, 1])[:, None])
    seen = surface.depth.new_tensor(short_of_ground(scales, heights + ground))
    surface = replace(surface, depth=surface.depth * seen, points=surface.points * seen[..., None])
    return replace(subject, surface=surface, caster=caster.moved_to(moved))


def _supports(underside: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """Which of the (N, 2) lowest points of the columns, from left to right, rest on the ground."""
    closed = np.concatenate([underside, underside[[0, -1]] * (1, 0) - (0, 1)]).astype(np.float32)
    corners = cv2.approxPolyDP(cv2.convexHull(closed), STRAIGHT, True)[:, 0]
    ends = np.unique(np.abs(underside[:, :1] - corners[corners[:, 1] >= 0, 0]).argmin(0))
    low, resting = heights < OVERHANG[0], underside[:, 1] == underside[:, 1].max()
    for start, end in pairwise(ends):
        (across, down), offsets = underside[end] - underside[start], underside[start : end + 1] - underside[start]
        if abs(down) < across * SLOPES[bool(across > LONG_SIDE)] and low[start] and low[end]:
            resting[start : end + 1] |= offsets[:, 1] > offsets[:, 0] * down / across - STRAIGHT
    return (resting & low) | (heights == heights.min())
