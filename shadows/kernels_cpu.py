"""The renderer's two inner loops, compiled for the CPU. `kernels_torch` is their twin for any device."""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
import torch
from torch import Tensor

from shadows.kernels_torch import EMPTY
from shadows.triangles import Triangles

WORK_PER_THREAD = 200_000  # texels or look-ups; for fewer, starting a thread costs more than it saves

# Our own threads over GIL-free kernels: numba's default thread pool aborts when two threads enter it at once.
_compiled = numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


def draw_faces(screen: Tensor, triangles: Triangles, width: int, height: int) -> Tensor:
    """See `kernels_torch.draw_faces`."""
    nearness = np.full((height, width), EMPTY, np.float32)
    nearest = np.full((height, width), -1, np.int32)
    _draw(screen.numpy(), *_arrays(triangles), nearness, nearest)
    return torch.from_numpy(nearest)


def draw_maps(frames: Tensor, triangles: Triangles, size: int) -> Tensor:
    """See `kernels_torch.draw_maps`."""
    maps = np.empty((len(frames), size, size), np.float32)
    _in_parallel(_draw_maps, maps.size, frames.numpy(), triangles.vertices.numpy(), *_arrays(triangles), maps)
    return torch.from_numpy(maps)


def blocked_light(
    maps: Tensor,
    frames: Tensor,
    taps: Tensor,
    spread: float,
    bias: float,
    points: Tensor,
    normals: Tensor,
    radii: Tensor,
) -> Tensor:
    """See `kernels_torch.blocked_light`."""
    blocked = np.empty(len(points), np.float32)
    arrays = (tensor.contiguous().numpy() for tensor in (maps, frames, taps, points, normals, radii))
    _in_parallel(_blocked_light, len(points) * len(maps), *arrays, np.float32(spread), np.float32(bias), blocked)
    return torch.from_numpy(blocked)


def _arrays(triangles: Triangles) -> list[np.ndarray]:
    return [tensor.numpy() for tensor in (triangles.faces, triangles.uv, triangles.face_stencils, triangles.stencils)]


def _in_parallel(kernel: Callable[..., None], work: int, *arguments: object) -> None:
    workers = min(torch.get_num_threads(), 1 + work // WORK_PER_THREAD)
    with ThreadPoolExecutor(workers) as pool:
        others = [pool.submit(kernel, worker, workers, *arguments) for worker in range(1, workers)]
        kernel(0, workers, *arguments)
        for other in others:
            other.result()


@_compiled
def _draw(
    screen: np.ndarray,
    faces: np.ndarray,
    uv: np.ndarray,
    face_stencils: np.ndarray,
    stencils: np.ndarray,
    nearness: np.ndarray,
    nearest: np.ndarray | None,
) -> None:
    """With `nearest` the view is a perspective one, whose nearness is 1/depth."""
    height, width = nearness.shape
    half = np.float32(0.5)
    for face in range(len(faces)):
        a, b, c = np.uint32(faces[face, 0]), np.uint32(faces[face, 1]), np.uint32(faces[face, 2])
        ax, bx, cx = screen[a, 0] - half, screen[b, 0] - half, screen[c, 0] - half
        ay, by, cy = screen[a, 1] - half, screen[b, 1] - half, screen[c, 1] - half
        left, right = max(math.ceil(min(ax, bx, cx)), 0), min(math.floor(max(ax, bx, cx)), width - 1)
        top, bottom = max(math.ceil(min(ay, by, cy)), 0), min(math.floor(max(ay, by, cy)), height - 1)
        area = (bx - ax) * (cy - ay) - (cx - ax) * (by - ay)
        if left > right or top > bottom or area == 0:
            continue
        az, bz, cz = screen[a, 2], screen[b, 2], screen[c, 2]
        scale = np.float32(1) / area
        b_across, b_down = (cy - ay) * scale, (ax - cx) * scale
        c_across, c_down = (ay - by) * scale, (bx - ax) * scale
        stencil = face_stencils[face]
        for row in range(top, bottom + 1):
            dy = np.float32(row) - ay
            for column in range(left, right + 1):
                dx = np.float32(column) - ax
                wb, wc = b_across * dx + b_down * dy, c_across * dx + c_down * dy
                wa = np.float32(1) - wb - wc
                z = wa * az + wb * bz + wc * cz
                texel = np.uint32(row), np.uint32(column)
                hit = (min(wa, wb, wc) >= np.float32(-1e-5)) & (z > nearness[texel])
                if stencil >= 0 and hit:
                    if nearest is not None:
                        wa, wb, wc = wa * az / z, wb * bz / z, wc * cz / z
                    size = stencils.shape[1]
                    u = math.floor((wa * uv[a, 0] + wb * uv[b, 0] + wc * uv[c, 0]) * size) % size
                    v = math.floor((wa * uv[a, 1] + wb * uv[b, 1] + wc * uv[c, 1]) * size) % size
                    hit = stencils[stencil, v, u]
                nearness[texel] = z if hit else nearness[texel]
                if nearest is not None:
                    nearest[texel] = face if hit else nearest[texel]


@_compiled
def _along(frames: np.ndarray, view: int, axis: int, x: float, y: float, z: float) -> float:
    return frames[view, axis, 0] * x + frames[view, axis, 1] * y + frames[view, axis, 2] * z


@_compiled
def _draw_maps(
    worker: int,
    workers: int,
    frames: np.ndarray,
    vertices: np.ndarray,
    faces: np.ndarray,
    uv: np.ndarray,
    face_stencils: np.ndarray,
    stencils: np.ndarray,
    maps: np.ndarray,
) -> None:
    screen = np.empty_like(vertices)
    for view in range(worker, len(frames), workers):
        for index in range(len(vertices)):
            x, y, z = vertices[index, 0], vertices[index, 1], vertices[index, 2]
            for axis in range(3):
                screen[index, axis] = _along(frames, view, axis, x, y, z) + frames[view, axis, 3]
        maps[view] = EMPTY
        _draw(screen, faces, uv, face_stencils, stencils, maps[view], None)


@_compiled
def _texel(maps: np.ndarray, view: int, u: float, v: float) -> float:
    """Maps have an empty border, so clamping reads as empty beyond them."""
    low, high = np.float32(0), np.float32(maps.shape[1] - 1)
    column, row = np.uint32(min(max(u, low), high)), np.uint32(min(max(v, low), high))  # type: ignore[arg-type]
    return maps[view, row, column]  # type: ignore[index, return-value]


@_compiled
def _blocked_light(
    worker: int,
    workers: int,
    maps: np.ndarray,
    frames: np.ndarray,
    taps: np.ndarray,
    points: np.ndarray,
    normals: np.ndarray,
    radii: np.ndarray,
    spread: float,
    bias: float,
    blocked: np.ndarray,
) -> None:
    views, zero = len(frames), np.float32(0)
    by_view = np.ascontiguousarray(frames.transpose(1, 2, 0))  # views last, so that the projection vectorises
    texels = np.sqrt((frames[:, :2, :3] ** 2).sum(2))  # per unit of length
    seen = np.empty((4, views), np.float32)
    for start in range(worker * 256, len(points), workers * 256):
        for index in range(start, min(start + 256, len(points))):
            x, y, z = points[index, 0], points[index, 1], points[index, 2]
            nx, ny, nz = normals[index, 0], normals[index, 1], normals[index, 2]
            for axis in range(3):
                for view in range(views):
                    along = by_view[axis, 0, view] * x + by_view[axis, 1, view] * y + by_view[axis, 2, view] * z
                    seen[axis, view] = along + by_view[axis, 3, view]
            for view in range(views):
                cosine = by_view[2, 0, view] * nx + by_view[2, 1, view] * ny + by_view[2, 2, view] * nz
                seen[3, view] = max(cosine, zero)
            radius, hits, distance, total = radii[index, 0], 0, zero, zero
            for view in range(views):
                u = seen[0, view] + taps[view, 0, 0] * radius * texels[view, 0]
                v = seen[1, view] + taps[view, 0, 1] * radius * texels[view, 1]
                gap = _texel(maps, view, u, v) - seen[2, view]
                hits += gap > 0
                distance += max(gap, zero)
                total += seen[3, view] if gap > 0 else zero
            if 0 < hits < views and spread > 0:
                widening = spread * distance / np.float32(hits)
                radius, total = max(radii[index, 1], widening), zero
                for view in range(views):
                    level, count = seen[2, view] + bias * widening, 0
                    for tap in range(taps.shape[1]):
                        u = seen[0, view] + taps[view, tap, 0] * radius * texels[view, 0]
                        v = seen[1, view] + taps[view, tap, 1] * radius * texels[view, 1]
                        count += _texel(maps, view, u, v) > level
                    total += seen[3, view] * np.float32(count) / np.float32(taps.shape[1])
            blocked[index] = total / views
