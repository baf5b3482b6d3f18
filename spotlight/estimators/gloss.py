"""How glossy a picture's ground is: how much of what it would mirror shows in it."""

import cv2
import numpy as np

from spotlight.estimators.layout import Layout
from spotlight.imaging.boxes import fitted
from spotlight.imaging.color import luminance
from spotlight.imaging.planes import blurred, distance_from, smoothstep
from spotlight.imaging.resizing import resampled, resized
from spotlight.io import Picture

PIXELS = 192 * 144
STEPS = 48
CLEARANCE = 12  # pixels round the foot of each thing, where its shadow would pass for its image
FEWEST = 300  # pixels that would mirror something in the picture
# Correlations that are no evidence, and proof. A smooth surface in a furnished room is likely to be varnished.
AGREEMENT, LIKELY_AGREEMENT = (0.4, 0.6), (0.04, 0.1)
SMOOTH = 0.03  # the fine contrast of boards and tiles; carpet, grass and gravel have more
FAINTEST = (0.04, 0.06)  # shadows and bounced light reach the first
GLOSSIEST = 0.6


def ground_gloss(picture: Picture, layout: Layout, variety: float) -> float:
    """The opacity of a mirror image, from 0 to `GLOSSIEST`."""
    slope, correlation = _mirroring(picture, layout)
    if not 0 < slope < 1:
        return 0.0
    likely = variety > 0.5 and _roughness(picture, layout) < SMOOTH
    trust = smoothstep(np.array(correlation), *(LIKELY_AGREEMENT if likely else AGREEMENT))
    trust *= smoothstep(np.array(slope), *FAINTEST)
    # Errors of depth misplace the expected image, which lowers the slope along with the correlation.
    return round(float(min(slope / correlation**0.5, GLOSSIEST) * trust), 2)


def _roughness(picture: Picture, layout: Layout) -> float:
    size = fitted(picture.width, picture.height, 8 * PIXELS)
    level = luminance(picture.preview(*size).clip(0)) + 0.01
    return float(np.median(np.abs(level / blurred(level, 1.5) - 1)[resized(layout.on_ground, *size) > 0.5]))


def _mirroring(picture: Picture, layout: Layout) -> tuple[float, float]:
    if layout.clear is None:
        return 0.0, 0.0
    size = fitted(layout.camera.width, layout.camera.height, PIXELS)
    camera, depth = layout.camera.resized(*size), resampled(layout.depth, *size)
    ground, level = resized(layout.on_ground, *size) > 0.5, luminance(picture.preview(*size).clip(0, 1))
    inner = distance_from(~ground) > CLEARANCE
    if inner.sum() < FEWEST:
        return 0.0, 0.0
    rays, start = camera.rays()[inner], depth[inner, None]
    lengths = np.geomspace(0.01, 4, STEPS, dtype=np.float32)[:, None, None]
    x, y, along = np.moveaxis(camera.project(start * (rays + lengths * rays * np.array([1, -1, 1], "f4"))), -1, 0)
    within = (x >= 0) & (x < size[0]) & (y >= 0) & (y < size[1])
    rows, columns = (np.clip(each, 0, side - 1).astype(int) for each, side in zip((y, x), size[::-1], strict=True))
    hits = within & ~ground[rows, columns] & (along > depth[rows, columns])
    first = hits.argmax(0), np.arange(len(rays))
    mirrored, known = np.zeros_like(level), np.zeros_like(level)
    mirrored[inner], known[inner] = level[rows[first], columns[first]], hits.any(0)

    def across(values: np.ndarray) -> np.ndarray:
        """A rough floor smears a mirror image downward, so only its changes from left to right are left."""
        total, weight = (cv2.GaussianBlur(each, (0, 0), sigmaX=1.5, sigmaY=3) for each in (values * known, known))
        smooth = total / (weight + 1e-6)
        return (smooth - blurred(smooth * known, 8) / (blurred(known, 8) + 1e-6))[known > 0]

    if known.sum() < FEWEST:
        return 0.0, 0.0
    wanted, found = across(mirrored), across(level)
    if wanted.std() < 0.05 * level[inner].mean():
        return 0.0, 0.0
    correlation = wanted @ found / (np.linalg.norm(wanted) * np.linalg.norm(found) + 1e-9)
    return float(wanted @ found / (wanted @ wanted)), float(correlation)
