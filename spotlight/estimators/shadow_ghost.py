"""Evening out the ground where an old shadow was."""

import numpy as np

from spotlight.imaging.boxes import fitted
from spotlight.imaging.filling import filled
from spotlight.imaging.planes import blurred, distance_from, smoothstep
from spotlight.imaging.resizing import resized

REPAIR_PIXELS = 4e5
BANDS = 6
_OPPONENT = np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]], np.float32) / np.sqrt(np.array([[3], [2], [6]], np.float32))


def ghost_of_shadow(linear: np.ndarray, darkening: np.ndarray, ground: np.ndarray) -> np.ndarray:
    """What division leaves of the shadow: its outline, and a patch of the wrong level or colour.

    At each scale, detail is taken out only where it exceeds that of the ground nearby, and only by as much as an
    error in the shadow could explain. A plain floor comes out clean, and a patterned one keeps its pattern.
    """
    size = fitted(linear.shape[1], linear.shape[0], REPAIR_PIXELS)
    applied, ground = resized(darkening, *size), resized(ground, *size) > 0.9
    depth = applied.mean(2)
    clear = ground & (distance_from(depth > 0.15) > 0.01 * max(size))
    if clear.sum() < 50:
        return np.zeros_like(darkening)
    level = filled((np.log(resized(linear, *size).clip(0) + 2e-3) + applied) @ _OPPONENT.T, ground)
    slack = 0.7 * filled(depth, ground)[..., None]
    ghost, fine, fine_slack = np.zeros_like(level), level, slack
    for sigma in max(size) / 50 / 2.0 ** np.arange(BANDS)[::-1]:
        if sigma < 0.7:
            continue
        coarse, coarse_slack = blurred(level, sigma), blurred(slack, sigma)
        band = fine - coarse
        energy = blurred(band**2, 1.5 * sigma)
        usual = np.quantile(energy[clear], 0.9, axis=0)
        excess = (1 - np.sqrt(usual / (energy + 1e-9))).clip(0)
        bound = 3 * np.sqrt(blurred((fine_slack - coarse_slack) ** 2, 1.5 * sigma))
        ghost += np.clip(excess * band, -bound, bound)
        fine, fine_slack = coarse, coarse_slack
    around = blurred(filled(level, clear), max(size) / 50)
    unevenness = ((fine - blurred(around, max(size) / 12))[clear] ** 2).mean(0)
    patch = fine - around
    trust = patch**2 / (patch**2 + unevenness + 1e-6)
    ghost += np.clip(trust * patch, -fine_slack, fine_slack)
    ghost *= smoothstep(blurred(depth, max(size) / 100), 0.02, 0.1)[..., None]
    return resized((ghost @ _OPPONENT).astype(np.float32), *linear.shape[1::-1])
