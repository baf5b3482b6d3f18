"""Drawing triangles on the CPU."""

import math

import numpy as np
import torch
from numpy import float32, int32, uint32
from torch import Tensor

from shadows.compiled import compiled
from shadows.kernels.any_device import EMPTY
from shadows.threads import in_parallel, runs
from shadows.triangles import Triangles

WORK_AT_ONCE = 1 << 20  # texels or look-ups; for fewer, handing them to a thread costs more than it saves
TEXELS_PER_FACE = 8  # that take as long to draw as a face takes to set up
BLOCK = 256
LANES = 8


def draw_faces(
    screen: Tensor, triangles: Triangles, width: int, height: int, limit: Tensor | None = None
) -> tuple[Tensor, Tensor]:
    nearness = np.full((height, width), EMPTY, np.float32)
    nearest = np.full((height, width), -1, np.int32)
    limits = None if limit is None else limit.numpy()
    _draw(np.ascontiguousarray(screen.numpy().T), *_arrays(triangles), nearness, nearest, limits)
    return torch.from_numpy(nearest), torch.from_numpy(nearness)


def extents(axes: Tensor, triangles: Triangles) -> Tensor:
    return torch.from_numpy(_extents(axes.contiguous().numpy(), triangles.coordinates.numpy()))


def draw_maps(frames: Tensor, triangles: Triangles, size: int) -> Tensor:
    maps, mesh = np.empty((len(frames), size, size), np.float32), (triangles.coordinates.numpy(), *_arrays(triangles))
    parts = runs(len(frames), WORK_AT_ONCE // (size**2 + TEXELS_PER_FACE * len(triangles.faces)))
    in_parallel(lambda views: _draw_maps(frames.numpy()[views], *mesh, maps[views]), parts, torch.get_num_threads())
    return torch.from_numpy(maps)


def _arrays(triangles: Triangles) -> list[np.ndarray]:
    return [tensor.numpy() for tensor in (triangles.faces, triangles.uv, triangles.face_stencils, triangles.stencils)]


@compiled
def _draw(
    screen: np.ndarray,
    faces: np.ndarray,
    uv: np.ndarray,
    face_stencils: np.ndarray,
    stencils: np.ndarray,
    nearness: np.ndarray,
    nearest: np.ndarray | None,
    limit: np.ndarray | None,
) -> None:
    """screen: (3, V). With `nearest` the view is a perspective one, whose nearness is 1/depth."""
    height, width = nearness.shape
    xs, ys, zs, half = screen[0], screen[1], screen[2], float32(0.5)
    columns, rows = np.empty(len(xs), int32), np.empty(len(xs), int32)  # of the first pixel centre past each vertex
    for vertex in range(len(xs)):
        columns[vertex] = int32(np.ceil(min(max(xs[vertex] - half, float32(0)), float32(width))))
        rows[vertex] = int32(np.ceil(min(max(ys[vertex] - half, float32(0)), float32(height))))

    shown = np.empty(BLOCK, uint32)
    for start in range(0, len(faces), BLOCK):
        # Most faces of a fine mesh fall between the centres. A branch for that would be mispredicted.
        count = uint32(0)
        for face in range(uint32(start), uint32(min(start + BLOCK, len(faces)))):
            a, b, c = uint32(faces[face, 0]), uint32(faces[face, 1]), uint32(faces[face, 2])
            wide = (columns[a] ^ columns[b]) | (columns[a] ^ columns[c])
            tall = (rows[a] ^ rows[b]) | (rows[a] ^ rows[c])
            shown[count] = face
            count += uint32((wide != 0) & (tall != 0))

        for face in shown[:count]:
            a, b, c = uint32(faces[face, 0]), uint32(faces[face, 1]), uint32(faces[face, 2])
            ax, ay, az, bz, cz = xs[a], ys[a], zs[a], zs[b], zs[c]
            bx, by, cx, cy = xs[b] - ax, ys[b] - ay, xs[c] - ax, ys[c] - ay
            area = bx * cy - cx * by
            if area == 0:
                continue
            scale, stencil = float32(1) / area, face_stencils[face]
            b_across, b_down, c_across, c_down = cy * scale, -cx * scale, -by * scale, bx * scale
            # Whole vectors are quicker than fewer single pixels.
            left = min(columns[a], columns[b], columns[c])
            span = min((max(columns[a], columns[b], columns[c]) - left + LANES - 1) & -LANES, width)
            left = min(left, width - span)
            first = float32(left) + half - ax
            for row in range(uint32(min(rows[a], rows[b], rows[c])), uint32(max(rows[a], rows[b], rows[c]))):
                dy = float32(int32(row)) + half - ay
                for step in range(uint32(span)):
                    dx = first + float32(int32(step))
                    wb, wc = b_across * dx + b_down * dy, c_across * dx + c_down * dy
                    wa = float32(1) - wb - wc
                    z = wa * az + wb * bz + wc * cz
                    texel = row, uint32(left) + step
                    hit = (min(wa, wb, wc) >= float32(-1e-5)) & (z > nearness[texel])
                    if limit is not None:
                        hit &= z < limit[texel]
                    if stencil >= 0 and hit:
                        if nearest is not None:
                            wa, wb, wc = wa * az / z, wb * bz / z, wc * cz / z
                        size = stencils.shape[1]
                        u = math.floor((wa * uv[a, 0] + wb * uv[b, 0] + wc * uv[c, 0]) * size) % size
                        v = math.floor((wa * uv[a, 1] + wb * uv[b, 1] + wc * uv[c, 1]) * size) % size
                        hit = stencils[stencil, v, u]
                    nearness[texel] = z if hit else nearness[texel]
                    if nearest is not None:
                        nearest[texel] = int32(face) if hit else nearest[texel]


@compiled
def _extents(axes: np.ndarray, coordinates: np.ndarray) -> np.ndarray:
    extents, cached = np.empty((2, len(axes)), float32), 16 * BLOCK
    extents[0], extents[1] = -EMPTY, EMPTY
    for start in range(0, coordinates.shape[1], cached):
        xs, ys, zs = coordinates[0, start:], coordinates[1, start:], coordinates[2, start:]
        for axis in range(len(axes)):
            row, extent = (axes[axis, 0], axes[axis, 1], axes[axis, 2]), (extents[0, axis], extents[1, axis])
            for index in range(min(cached, len(xs))):
                extent = widened(extent, dot(row, xs[index], ys[index], zs[index]))
            extents[0, axis], extents[1, axis] = extent
    return extents


@compiled
def _draw_maps(
    frames: np.ndarray,
    coordinates: np.ndarray,
    faces: np.ndarray,
    uv: np.ndarray,
    face_stencils: np.ndarray,
    stencils: np.ndarray,
    maps: np.ndarray,
) -> None:
    screen, xs, ys, zs = np.empty_like(coordinates), coordinates[0], coordinates[1], coordinates[2]
    for view in range(len(frames)):
        for axis in range(3):
            along = row_of(frames, view, axis)
            for index in range(len(xs)):
                screen[axis, index] = dot(along, xs[index], ys[index], zs[index]) + along[3]
        maps[view] = EMPTY
        _draw(screen, faces, uv, face_stencils, stencils, maps[view], None, None)


@compiled
def row_of(frames: np.ndarray, view: int, axis: int) -> tuple:
    return frames[view, axis, 0], frames[view, axis, 1], frames[view, axis, 2], frames[view, axis, 3]


@compiled
def dot(row: tuple, x: float32, y: float32, z: float32) -> float32:
    return row[0] * x + row[1] * y + row[2] * z


@compiled
def widened(extent: tuple, value: float32) -> tuple:
    """Unlike `min` and `max`, this form is vectorised when it runs over an array."""
    return value if value < extent[0] else extent[0], value if value > extent[1] else extent[1]
