"""The light that can be seen for itself: windows and lamps, and the sun's hard shadows on the ground."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from shadows.vectors import lengths, unit
from spotlight.imaging.boxes import fitted
from spotlight.imaging.color import luminance
from spotlight.imaging.planes import blurred, distance_from, smoothstep, widened
from spotlight.imaging.resizing import resampled, resized
from spotlight.scene import Site

PIXELS = 320 * 240
GLARE = (3.0, 8.0)  # times the picture's median: white paint reaches the first, and only a source the second
CLIPPED = 6.0  # what a source is taken to be, in whites
LOWEST = 0.42  # the sine of an elevation: a window lets in the sky, which is higher than the window
SHARPNESS = 25.0  # of the lobe round each source
NEAR = 0.75  # the cosine within which sources are one
STEP = (0.65, 2.2)  # in log brightness, across the edge of a shadow in the sun


@dataclass(frozen=True, eq=False)
class Sources:
    trust: float  # 0 to 1: that the key light is among them
    chances: np.ndarray  # of each direction, if it is
    softness: float
    color: np.ndarray  # (3,), relative to the rest of the picture's light


def sources_in(site: Site, spot: np.ndarray, vectors: np.ndarray) -> Sources | None:
    """As they are seen from `spot` on the ground."""
    size = fitted(site.layout.camera.width, site.layout.camera.height, PIXELS)
    camera, linear = site.layout.camera.resized(*size), site.picture.preview(*size).clip(0)
    level, off_ground = luminance(linear), resized(site.layout.on_ground, *size) < 0.5
    usual = float(np.median(level)) + 1e-3
    # A source is burnt out at least in places, as a window is between the trees; white paint is not.
    burnt = smoothstep(level, 0.88, 0.98)
    glaring = smoothstep(level / usual, *GLARE) * smoothstep(level, 0.3, 0.7)
    shining = np.maximum(glaring * smoothstep(blurred(burnt * off_ground, 6), 0.005, 0.04), burnt**4)
    shining *= off_ground * (usual < 0.6)
    lit = shining > 0.05
    if not lit.any():
        return None
    # Through a window the depth is that of the garden, so the nearest depth round it is used.
    depth = cv2.erode(resampled(site.layout.depth, *size), np.ones((5, 5), np.uint8))
    toward = camera.unproject(depth)[lit] - spot * np.array([1, 0.8, 1], np.float32)
    angles = np.minimum((depth[lit] / lengths(toward)) ** 2, 6) / camera.focal[0] ** 2
    power = shining[lit] * angles * (level[lit] if site.picture.is_hdr else CLIPPED * level[lit])
    directions = unit(toward)
    rise = np.maximum(directions[:, 1:2], LOWEST)
    directions = unit(directions * (1, 0, 1)) * np.sqrt(1 - rise**2) + rise * (0, 1, 0)

    chances = np.exp(SHARPNESS * (vectors @ directions.T.astype(np.float32) - 1)) @ power
    own = power * (directions @ vectors[chances.argmax()] > NEAR)
    length = np.linalg.norm(own @ directions) / own.sum()
    spread = np.degrees(np.arccos(np.clip(2 * length - 1, -1, 1)))
    # A source's own pixels are burnt out, but the glow round it has its colour.
    halo = widened(lit, 2) & (linear.max(2) < 0.95)
    tint = (linear[halo].sum(0) + 1e-6) / (linear[~lit].sum(0) + 1e-6) if halo.any() else np.ones(3)
    trust = 0.95 * float(smoothstep(np.array(own.sum() / usual), 0.1, 0.9))
    return Sources(trust, chances**2 / (chances**2).sum(), float(np.clip(8 + spread, 10, 35)), np.sqrt(tint))


def sun_shade(site: Site) -> np.ndarray | None:
    """(3,): what is left of the light in the sun's shadows, if long and sharp ones cross the ground."""
    size = fitted(site.layout.camera.width, site.layout.camera.height, PIXELS)
    ground = distance_from(resized(site.layout.on_ground, *size) < 0.9) > 6
    color = np.log(site.picture.preview(*size).clip(0) + 0.004)
    color, window = cv2.medianBlur(cv2.medianBlur(color, 5), 5), np.ones((5, 5), np.uint8)
    step, broad = (cv2.dilate(color, window, iterations=n) - cv2.erode(color, window, iterations=n) for n in (1, 2))
    depth = step.mean(2)
    edges = ground & (depth > STEP[0]) & (depth < STEP[1]) & (depth > 0.75 * broad.mean(2))
    edges &= (np.ptp(step, axis=2) < 0.35 * depth) & (step[..., 0] > 0.95 * step[..., 2])  # shade is bluer, if anything
    _, labels, stats, _ = cv2.connectedComponentsWithStats(edges.view(np.uint8))
    long = (np.hypot(stats[:, 2], stats[:, 3]) > 0.12 * max(size))[labels] & edges
    # A chequered floor has such edges all over it.
    if long.sum() < max(size) or edges.sum() > 0.15 * ground.sum() or long.sum() < 0.3 * edges.sum():
        return None
    return np.exp(-np.median(broad[long], 0))
