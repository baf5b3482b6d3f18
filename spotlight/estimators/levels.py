"""The level surfaces of a layout: the floor, and tables and counters above it."""

from dataclasses import replace

import cv2
import numpy as np

from spotlight.estimators.ground import UP, Fractions
from spotlight.estimators.layout import Layout
from spotlight.imaging.planes import smoothstep

LEVEL = 0.75  # the upward part of a normal that something can stand on
AIM = 0.012  # of the picture's longer side: how far a place may be from the surface that it means
SMALLEST_FLOOR = 0.05  # of the picture


def pixel_of(layout: Layout, at: Fractions) -> tuple[int, int]:
    """The row and column nearest to a place."""
    height, width = layout.depth.shape
    return min(max(int(at[1] * height), 0), height - 1), min(max(int(at[0] * width), 0), width - 1)


def level_under(layout: Layout, at: Fractions) -> Layout | None:
    """The layout whose ground is the level surface seen at a place, if one is."""
    row, column = pixel_of(layout, at)
    if layout.on_ground[row, column] > 0.5:
        return layout
    reach = int(AIM * max(layout.depth.shape)) + 1
    near = np.s_[max(row - reach, 0) : row + reach + 1, max(column - reach, 0) : column + reach + 1]
    rise = layout.camera.rays()[..., 1]
    heights = rise * layout.depth
    level = (layout.normals[..., 1] > LEVEL) & (rise < -0.005) & (layout.on_ground < 0.5)
    if level[near].mean() < 0.3:
        return layout if layout.on_ground[near].mean() > 0.3 else None
    exact = layout.measured and level[row, column]
    ground = float(heights[row, column] if exact else np.median(heights[near][level[near]]))
    tolerance = -layout.ground * (0.01 if layout.measured else 0.07)
    same = smoothstep(np.abs(heights - ground), 2 * tolerance, tolerance) * (rise < -0.005)
    same *= smoothstep(layout.normals[..., 1], 0.45, LEVEL)
    labels = cv2.connectedComponents((same > 0.05).view(np.uint8))[1]
    on_ground = (same * np.isin(labels, np.unique(labels[near][same[near] > 0.05]))).astype(np.float32)
    own = replace(layout, on_ground=on_ground, ground=ground, clear=on_ground > 0.9)
    if layout.measured:
        return own
    # As for the floor: an estimate is bent, and would part a piece from its shadow.
    depth = 1 / (on_ground * np.minimum(rise, -0.005) / ground + (1 - on_ground) / layout.depth)
    normals = np.where(on_ground[..., None] > 0.5, UP, layout.normals)
    return replace(own, depth=depth.astype(np.float32), normals=normals)


def floor_of(layout: Layout) -> float:
    """The y of the lowest broad level surface, which is the ground unless that is a table's top."""
    heights = (layout.camera.rays()[..., 1] * layout.depth)[::4, ::4]
    lower = (layout.normals[::4, ::4, 1] > 0.95) & (heights < 1.3 * layout.ground)
    if lower.mean() < SMALLEST_FLOOR:
        return layout.ground
    usual = float(np.median(heights[lower]))
    return usual if (lower & (np.abs(heights / usual - 1) < 0.1)).mean() > SMALLEST_FLOOR else layout.ground
