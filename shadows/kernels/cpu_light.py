"""Looking points up in shadow maps, on the CPU. A block is (7, BLOCK): each point, its normal and a filter radius."""

import numpy as np
import torch
from numpy import float32, int32, uint32
from torch import Tensor

from shadows.compiled import compiled
from shadows.kernels.any_device import Bundle
from shadows.kernels.cpu_draw import WORK_AT_ONCE, dot, row_of, widened
from shadows.threads import in_parallel, runs

BLOCK = 256


def received_light(
    bundle: Bundle, points: Tensor, normals: Tensor, footprints: Tensor, search: float, bias: float
) -> tuple[Tensor, Tensor]:
    incident, blocked = np.empty((2, len(points)), np.float32)
    maps = tuple(each.contiguous().numpy() for each in (bundle.maps, bundle.frames, bundle.taps))
    own = [*(each.contiguous().numpy() for each in (points, normals, footprints)), incident, blocked]

    def look(part: slice) -> None:
        points, normals, footprints, incident, blocked = (each[part] for each in own)
        gaps = _first_look(*maps, bundle.center, search, points, normals, footprints, incident, blocked)
        if bundle.spread > 0:
            _filter(*maps, bundle.spread, bias, points, normals, footprints, gaps, blocked)

    in_parallel(look, runs(len(points), WORK_AT_ONCE // 2 // len(bundle.maps)), torch.get_num_threads())
    return torch.from_numpy(incident), torch.from_numpy(blocked)


@compiled
def _first_look(
    maps: np.ndarray,
    frames: np.ndarray,
    taps: np.ndarray,
    center: tuple[float, float, float],
    search: float,
    points: np.ndarray,
    normals: np.ndarray,
    footprints: np.ndarray,
    incident: np.ndarray,
    blocked: np.ndarray,
) -> np.ndarray:
    """Fills `incident` and `blocked`. Returns the mean gap to the blockers in a penumbra, and 0 elsewhere."""
    views, zero, mean_gaps = float32(len(maps)), float32(0), np.empty(len(points), float32)
    block, bounds, texels = np.empty((7, BLOCK), float32), np.empty((2, 4), float32), np.empty(BLOCK, uint32)
    sums, gaps = np.empty((4, BLOCK), float32), np.empty(BLOCK, float32)
    arriving, stopped, hits, distance = sums[0], sums[1], sums[2], sums[3]
    cx, cy, cz = float32(center[0]), float32(center[1]), float32(center[2])
    for start in range(0, len(points), BLOCK):
        count = min(BLOCK, len(points) - start)
        for index in range(count):
            _load(points, normals, start + index, block, index)
        for index in range(count):
            x, y, z = block[0, index] - cx, block[1, index] - cy, block[2, index] - cz
            block[3, index] = max(footprints[uint32(start + index)], float32(search) * np.sqrt(x * x + y * y + z * z))
        for term in range(4):
            extent = block[term, 0], block[term, 0]
            for index in range(count):
                extent = widened(extent, block[term, index])
            bounds[0, term], bounds[1, term] = extent

        sums[:] = 0
        for view in range(len(maps)):
            toward = row_of(frames, view, 2)
            for index in range(count):
                arriving[index] += _cosine(toward, block, index)
            if _reaches(frames, taps, view, maps.shape[1], bounds):
                _look_up(maps, frames, taps, view, 0, block, count, texels, gaps)
                for index in range(count):
                    hit = float32(1) if gaps[index] > 0 else zero
                    hits[index] += hit
                    distance[index] += max(gaps[index], zero)
                    stopped[index] += hit * _cosine(toward, block, index)
        for index in range(count):
            point, partial = uint32(start + index), (hits[index] < views) & (arriving[index] > 0)
            incident[point], blocked[point] = arriving[index] / views, stopped[index] / views
            mean_gaps[point] = distance[index] / max(hits[index], float32(1)) if partial else zero
    return mean_gaps


@compiled
def _filter(
    maps: np.ndarray,
    frames: np.ndarray,
    taps: np.ndarray,
    spread: float,
    bias: float,
    points: np.ndarray,
    normals: np.ndarray,
    footprints: np.ndarray,
    mean_gaps: np.ndarray,
    blocked: np.ndarray,
) -> None:
    block, texels, penumbra = np.empty((7, BLOCK), float32), np.empty(BLOCK, uint32), np.nonzero(mean_gaps)[0]
    gaps, least, stopped = np.empty(BLOCK, float32), np.empty(BLOCK, float32), np.empty(BLOCK, float32)
    for start in range(0, len(penumbra), BLOCK):
        count = min(BLOCK, len(penumbra) - start)
        for index in range(count):
            point = penumbra[start + index]
            _load(points, normals, point, block, index)
            widening = spread * mean_gaps[point]
            block[3, index], least[index], stopped[index] = max(footprints[point], widening), bias * widening, 0
        for view in range(len(maps)):
            toward = row_of(frames, view, 2)
            for tap in range(taps.shape[1]):
                _look_up(maps, frames, taps, view, tap, block, count, texels, gaps)
                for index in range(count):
                    stopped[index] += _cosine(toward, block, index) * float32(gaps[index] > least[index])
        for index in range(count):
            blocked[penumbra[start + index]] = stopped[index] / float32(len(maps) * taps.shape[1])


@compiled
def _load(points: np.ndarray, normals: np.ndarray, point: int, block: np.ndarray, index: int) -> None:
    for axis in range(3):
        block[axis, index], block[4 + axis, index] = points[uint32(point), axis], normals[uint32(point), axis]


@compiled
def _cosine(toward: tuple, block: np.ndarray, index: int) -> float32:
    return max(dot(toward, block[4, index], block[5, index], block[6, index]), float32(0))


@compiled
def _reaches(frames: np.ndarray, taps: np.ndarray, view: int, size: int, bounds: np.ndarray) -> bool:
    """Whether a block's first look may fall on this map. bounds: (2, 4), its lowest and highest points and radii."""
    for axis in range(2):
        low = high = frames[view, axis, 3]
        for term in range(4):
            factor = frames[view, axis, term] if term < 3 else taps[view, 0, axis]
            low += min(factor * bounds[0, term], factor * bounds[1, term])
            high += max(factor * bounds[0, term], factor * bounds[1, term])
        if high < 0 or low > size:
            return False
    return True


@compiled
def _look_up(
    maps: np.ndarray,
    frames: np.ndarray,
    taps: np.ndarray,
    view: int,
    tap: int,
    block: np.ndarray,
    count: int,
    texels: np.ndarray,
    gaps: np.ndarray,
) -> None:
    """Fills `gaps` with how far each point lies behind what the map holds there."""
    across, down, toward = row_of(frames, view, 0), row_of(frames, view, 1), row_of(frames, view, 2)
    size, tap_across, tap_down = maps.shape[1], taps[view, tap, 0], taps[view, tap, 1]
    low, high, flat = float32(0), float32(size - 1), maps.flat
    for index in range(count):
        x, y, z, radius = block[0, index], block[1, index], block[2, index], block[3, index]
        # Maps have an empty border, so clamping reads as empty beyond them.
        u = min(max(dot(across, x, y, z) + across[3] + tap_across * radius, low), high)
        v = min(max(dot(down, x, y, z) + down[3] + tap_down * radius, low), high)
        texels[index] = (int32(view * size) + int32(v)) * int32(size) + int32(u)
        gaps[index] = dot(toward, x, y, z) + toward[3]
    for index in range(count):  # apart, since a gather would keep the loop above from being vectorised
        gaps[index] = flat[texels[index]] - gaps[index]
