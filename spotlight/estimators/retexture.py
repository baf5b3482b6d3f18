"""New grain for ground whose old shadow was too deep to divide out.

Rough ground owes its look to the sun, and in deep shade shows only a smooth patch and the camera's noise. There it is
covered with tiles of the lit ground nearby, as a retoucher would do it. Ground that kept its texture is left alone.
"""

from itertools import product

import numpy as np

from spotlight.estimators.regions import distance_inside
from spotlight.imaging.filling import filled
from spotlight.imaging.planes import blurred, distance_from, smoothstep

DEEP = 2.2  # in log light: the shadow leaves about a tenth
DULL = (0.75, 0.6)  # its grain's contrast over the lit ground's: where new grain starts to show, and wholly covers
TILES = 12  # across the object


def regrown(linear: np.ndarray, darkening: np.ndarray, ground: np.ndarray, size: float) -> np.ndarray:
    """`linear` is the ground with `darkening` divided out, and `size` the object's, in pixels."""
    depth, half = darkening.mean(2), max(round(size / TILES / 2), 3)
    core = ground & (depth > DEEP)
    if core.sum() < (4 * half) ** 2:
        return linear
    away = distance_from(ground & (depth > DEEP / 4))
    lit = ground & (away > 0.6 * half)
    sources = distance_inside(lit) > 1.5 * half
    if not sources.any():
        return linear
    level = np.log(linear.clip(0) + 2e-3)
    grain = np.abs(level - blurred(level, half / 6)).mean(2)
    contrast = np.median(grain[core]) / (np.median(grain[lit & (away < 3 * half)]) + 1e-6)
    if contrast > DULL[0]:
        return linear
    broad = blurred(filled(level, lit), half / 2)
    weight = smoothstep(away, 1.2 * half, 0.5 * half) * smoothstep(contrast, *DULL)
    # Tiles are evened out, and then take the contrast of the ground round them, which focus and slope change.
    spread = np.sqrt(blurred(filled(np.square(level - broad).mean(2), lit), half / 2) + 1e-6)[..., None]
    new = broad + _tiled((level - broad) / spread, sources, weight > 0, half) * spread
    return linear + (np.exp(new) - 2e-3 - linear) * weight[..., None]


def _tiled(detail: np.ndarray, sources: np.ndarray, wanted: np.ndarray, half: int) -> np.ndarray:
    """Overlapping tiles of `detail` where it is wanted, each centred on one of the `sources` nearby."""
    (height, width), rng = wanted.shape, np.random.default_rng(0)
    centres = rng.permutation(np.argwhere(sources))[:2000]
    # Its squares add up to 1, so the grain keeps its contrast where tiles overlap.
    fade = np.sin((np.arange(2 * half, dtype=np.float32) + 0.5) / (2 * half) * np.pi)
    window, tiles = np.outer(fade, fade)[..., None], np.zeros((height + 4 * half, width + 4 * half, 3), np.float32)
    for row, column in product(range(0, height + half, half), range(0, width + half, half)):
        if wanted[max(row - half, 0) : row + half, max(column - half, 0) : column + half].any():
            # One of the nearest. Those along the row count as nearer, since they are as far from the camera.
            y, x = rng.choice(centres[np.argsort(np.square(centres - (row, column)) @ (9, 1))[:100]])
            tile = detail[y - half : y + half, x - half : x + half]
            tiles[row : row + 2 * half, column : column + 2 * half] += tile * window
    return tiles[half : half + height, half : half + width]
