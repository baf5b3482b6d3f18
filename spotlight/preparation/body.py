"""A body for a photographed object: its estimated front and back, stood on the ground."""

import cv2
import numpy as np

from shadows.camera import Camera
from shadows.errors import InputError
from shadows.mesh import Mesh
from shadows.pixel_height import solid_between
from shadows.vectors import unit
from spotlight.estimators.shape import TOO_THIN, Shape
from spotlight.imaging.filling import filled
from spotlight.imaging.planes import blurred, nearest_marked, reframed, smoothstep

LEAST_DIP = 0.03  # of the ray to a foot; nearer the horizon, the ground is too far to stand on
FOOT_HEIGHT = (0.055, 0.15)  # in crop widths: a leg's tip surely touches the ground, or surely does not
ROUNDING = 0.015  # in crop widths: a body's lowest outline is this high, and it touches the ground out of sight
BODY_CELLS = 128


def grounded_depth(shape: Shape, mask: np.ndarray, view: Camera, ground: float) -> np.ndarray:
    """Depth along the view axis over the shape's crop, which `view` sees, with every foot on the ground."""
    rays = view.rays()
    along = rays @ unit(view.rays_at(view.width / 2, view.height / 2))
    rise = rays[..., 1] / along
    width = view.width / view.focal[0]  # of the crop, at a distance of 1
    to_ground = ground / np.minimum(rise, -LEAST_DIP)
    underside = mask & ~np.pad(mask[1:], ((0, 1), (0, 0)))

    parts = _standing_parts(mask)

    def resting(relative: np.ndarray) -> np.ndarray:
        rested = relative.copy()
        for part in parts:
            rested[part] *= np.percentile((to_ground / relative)[underside & part], 1)
        return rested

    distance = resting(np.exp(shape.depth * width))
    span = distance[mask].mean() * width
    for part in parts:
        own = part & mask
        wanted = (shape.height - np.percentile(shape.height[own & underside], 5)).clip(0)
        distance[part] *= np.exp(_lean(wanted, (rise * distance - ground) / span, rise, own) * width)[part]
    distance = resting(distance) / (1 - ROUNDING * span / ground)
    shortfall = np.log(to_ground / distance) / width  # how much further away each point would touch the ground
    distance = distance * np.exp(_reach_of_feet(shape.height, shortfall, mask, underside) * width)
    return (np.minimum(distance, to_ground) / along).astype(np.float32)


def _standing_parts(mask: np.ndarray) -> list[np.ndarray]:
    """The crop, shared among the things that each stand on the ground. A piece above another is part of it."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    left, top, width, height, area = stats[1:].T
    shared = np.minimum((left + width)[:, None], left + width) - np.maximum(left[:, None], left)
    carried = (shared > 0.6 * width[:, None]) & ((top + height)[:, None] < top + 0.3 * height) & (area > area[:, None])
    own = 1 + np.flatnonzero((area > 0.08 * area.max()) & ~carried.any(1))
    standing = np.isin(labels, own)
    nearest = labels[standing][nearest_marked(standing)]
    return [nearest == label for label in own]


def _lean(wanted: np.ndarray, heights: np.ndarray, rise: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The tilt of the depth map that best gives the heights which the network saw, the low ones above all."""
    y, x = np.indices(mask.shape) / len(mask)
    plane = np.stack([np.ones_like(x), x - x[mask].mean(), y - y[mask].mean()], -1)
    weights = (wanted[mask] + 0.08) ** -1
    design = (plane * rise[..., None])[mask]
    weighted = design.T * weights / weights.sum()
    return plane @ np.linalg.solve(weighted @ design + np.diag([1e-7, 2e-3, 2e-3]), weighted @ (wanted - heights)[mask])


def _reach_of_feet(height: np.ndarray, shortfall: np.ndarray, mask: np.ndarray, underside: np.ndarray) -> np.ndarray:
    """A smooth change of depth that brings each leg down to the ground."""
    # A foot is low by the network's own account, and can reach the ground without wrecking the shape.
    low = smoothstep(height - np.percentile(height[underside], 5), *FOOT_HEIGHT[::-1])
    contact = underside * _leg_tips(mask) * low * smoothstep(shortfall, 1.5, 0.8)
    y, x = np.nonzero(contact > 0.05)
    steps = np.arange(len(height)) / len(height)
    # Legs run upward from their feet, so a change reaches far up and little sideways.
    across = np.exp(-0.5 * ((steps[:, None] - steps[x]) / 0.05) ** 2)
    down = contact[y, x] / (1 + ((steps[:, None] - steps[y]) / 0.05) ** 2)
    return (down * shortfall[y, x]) @ across.T / (down @ across.T + 0.3)


def _leg_tips(mask: np.ndarray) -> np.ndarray:
    """The lower ends of narrow upright parts."""
    length, solid = len(mask) // 12, mask.astype(np.uint8)
    beneath = np.roll(cv2.dilate(solid, np.ones((3, 7), np.uint8)), -4, 0)
    widened = cv2.dilate(solid, np.ones((1, 5), np.uint8))
    upright = cv2.erode(widened, np.ones((length, 1), np.uint8), anchor=(0, length - 1))
    broad = cv2.morphologyEx(solid, cv2.MORPH_OPEN, np.ones((1, length + 1), np.uint8))
    return mask & (upright > 0) & (beneath == 0) & (np.roll(broad, length // 2, 0) == 0)


def body(depth: np.ndarray, thickness: np.ndarray, alpha: np.ndarray, view: Camera, ground: float) -> Mesh:
    """The closed caster. `depth` and `thickness` (in its units) cover what `view` sees, as `alpha` does."""
    cells, square = BODY_CELLS, (0, 0, BODY_CELLS, BODY_CELLS)
    coverage = reframed(alpha, square, square, (cells, cells))
    broad = blurred(coverage, 1.2)
    mask = (coverage > 0.5 * coverage.max()) | ((coverage > 0.2) & (coverage > 1.4 * broad))  # and thin parts

    if not mask.any():
        raise InputError(TOO_THIN)

    def at_corners(values: np.ndarray) -> np.ndarray:
        return reframed(values, (0, 0, 2 * cells, 2 * cells), (-1, -1, 2 * cells + 1, 2 * cells + 1), (cells + 1,) * 2)

    # Slide the outline's corners onto the alpha's own edge, or hard shadows would show the grid's steps.
    smooth, solid = at_corners(blurred(coverage, 0.6)), at_corners(mask.astype(np.float32))
    down, across = np.gradient(smooth)
    slide = ((solid > 0) & (solid < 1) & (smooth > 0.2)) * (0.5 - smooth) / (across**2 + down**2 + 0.01)
    x, y = np.meshgrid(*[np.arange(cells + 1.0)] * 2)
    rays = view.resized(cells, cells).rays_at(x + (slide * across).clip(-0.6, 0.6), y + (slide * down).clip(-0.6, 0.6))
    inside = reframed(alpha, square, square, depth.shape[::-1]) > 0.1
    near, far = (at_corners(filled(values, inside)) for values in (depth, depth + thickness))
    front, back = rays * near[..., None], rays * np.minimum(far, ground / np.minimum(rays[..., 1], -1e-6))[..., None]
    return solid_between(front, back, mask)
