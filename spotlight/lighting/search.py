"""Search the sky for the light whose shadow explains something best."""

from collections.abc import Callable, Iterator

import numpy as np
from torch import Tensor

from shadows.light import Light
from shadows.shadow_map import ShadowMaps
from shadows.triangles import Triangles

LOWEST, HIGHEST = 4.0, 89.0  # degrees of elevation


def sky_grid(step: float, lowest: float, highest: float) -> np.ndarray:
    """(N, 2) azimuths and elevations, about `step` degrees apart, and the same on the left as on the right."""
    rings = []
    for elevation in np.arange(lowest, highest, step):
        count = max(2 * round(180 * np.cos(np.radians(elevation)) / step), 8)
        rings.append(np.stack([np.arange(count) * 360 / count - 180, np.full(count, elevation)], 1))
    return np.concatenate(rings)


def as_vectors(angles: np.ndarray) -> np.ndarray:
    return np.array([Light(*pair).direction for pair in angles], np.float32)


def hard_shadows(caster: Triangles, points: Tensor, vectors: np.ndarray, size: int) -> Iterator[np.ndarray]:
    """For each of the (K, 3) directions, which of the (N, 3) points the caster hides from it, as 0 or 1."""
    for start in range(0, len(vectors), 32):
        maps = ShadowMaps.along(caster, vectors[start : start + 32], size)
        for index, facing in enumerate(maps.directions):
            yield maps.select(slice(index, index + 1)).blocked(points, facing.expand_as(points)).cpu().numpy()


def climbed(score: Callable[[np.ndarray], np.ndarray], start: np.ndarray, step: float, finest: float) -> np.ndarray:
    """The best (azimuth, elevation) near `start`. `score` rates (N, 2) angles."""
    moves = np.array([(across, up) for across in (0, -1, 1) for up in (0, -1, 1)])
    while step >= finest:
        tried = start + moves * [step / max(np.cos(np.radians(start[1])), 0.25), step]
        tried[:, 1] = tried[:, 1].clip(LOWEST, HIGHEST)
        start, step = tried[score(tried).argmax()], step * 0.6
    return np.array([(start[0] + 180) % 360 - 180, start[1]])
