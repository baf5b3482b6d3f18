"""The renderer's inner loops in plain PyTorch, for any device. `kernels_cpu` is their compiled twin."""

from collections.abc import Iterator

import torch
from torch import Tensor

from shadows.triangles import Triangles

EMPTY = -1e30  # the nearness of a texel that nothing covers
TAPS = 5  # filter taps in each shadow map
BATCH = 1 << 22  # fragments or taps held at once


def draw_faces(screen: Tensor, triangles: Triangles, width: int, height: int) -> Tensor:
    """(H, W) int32: the nearest face at each pixel's centre, or -1. screen: (V, 3) of x, y and 1/depth."""
    # A positive float's bits sort as it does, so one maximum finds the nearest fragment and its face.
    packed = torch.full((height * width,), -1, dtype=torch.int64, device=screen.device)
    for face, pixel, nearness in _fragments(screen[triangles.faces], triangles, width, height, perspective=True):
        packed.scatter_reduce_(0, pixel, nearness.view(torch.int32).long() << 32 | face, "amax")
    return packed.int().view(height, width)


def draw_maps(frames: Tensor, triangles: Triangles, size: int) -> Tensor:
    """(K, size, size) orthographic nearness maps. frames: (K, 3, 4), from points to (column, row, nearness)."""
    maps = torch.full((len(frames) * size * size,), EMPTY, device=frames.device)
    count = len(triangles.faces)
    together = max(BATCH // count, 1)
    for first in range(0, len(frames), together):
        corners = _project(frames[first : first + together], triangles.vertices)[:, triangles.faces].flatten(0, 1)
        for face, pixel, nearness in _fragments(corners, triangles, size, size, perspective=False):
            maps.scatter_reduce_(0, (first + face // count) * size * size + pixel, nearness, "amax")
    return maps.view(-1, size, size)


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
    """(N,): the mean over the maps of max(n·l, 0) where the map blocks the point.

    A first look finds how far away the blockers are. In a penumbra a second one filters each map by `spread` times
    that distance, which joins the maps' separate edges into a smooth ramp and stays sharp at contact.
    It ignores blockers within `bias` of its radii.
    taps: (K, TAPS, 2) in the unit disc. radii: (N, 2), the first look's radius and the second's least one.
    """
    views, size = len(maps), maps.shape[1]
    offsets = taps * frames[:, None, :2, :3].norm(dim=-1)
    view = torch.arange(views, device=maps.device)[:, None]

    def gap(seen: Tensor, tap: int, radius: Tensor) -> Tensor:
        texel = (seen[..., :2] + offsets[:, None, tap] * radius[:, None]).clamp(0, size - 1).long()
        return maps[view, texel[..., 1], texel[..., 0]] - seen[..., 2]

    blocked = []
    chunks = (tensor.split(BATCH // views) for tensor in (points, normals, radii))
    for point, normal, given in zip(*chunks, strict=True):
        seen = _project(frames, point)
        gaps = gap(seen, 0, given[:, 0])
        covered = (gaps > 0).float()
        if spread > 0:
            hits = covered.sum(0)
            widening = spread * gaps.clamp_min(0).sum(0) / hits.clamp_min(1)
            radius = torch.maximum(given[:, 1], widening)
            filtered = torch.stack([gap(seen, tap, radius) > bias * widening for tap in range(TAPS)])
            covered = torch.where((hits > 0) & (hits < views), filtered.float().mean(0), covered)
        blocked.append((covered * (frames[:, 2, :3] @ normal.T).clamp_min(0)).mean(0))
    return torch.cat(blocked)


def barycentric(corners: Tensor, x: Tensor, y: Tensor) -> Tensor:
    """(N, 3) screen-space weights of the positions (x, y) in triangles (N, 3, 2 or more)."""
    b, c = (corners[:, 1:, :2] - corners[:, :1, :2]).unbind(1)
    dx, dy = x - corners[:, 0, 0], y - corners[:, 0, 1]
    area = b[:, 0] * c[:, 1] - c[:, 0] * b[:, 1]
    weight_b, weight_c = (c[:, 1] * dx - c[:, 0] * dy) / area, (b[:, 0] * dy - b[:, 1] * dx) / area
    return torch.stack([1 - weight_b - weight_c, weight_b, weight_c], 1)


def _project(frames: Tensor, points: Tensor) -> Tensor:
    return points @ frames[:, :, :3].transpose(1, 2) + frames[:, None, :, 3]


def _fragments(
    corners: Tensor, triangles: Triangles, width: int, height: int, perspective: bool
) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
    """Batches of (index into corners, pixel, nearness) for each pixel centre that a triangle covers."""
    limit = corners.new_tensor([width, height])
    low = (corners[..., :2].amin(1) - 0.5).ceil().clamp(torch.zeros_like(limit), limit).long()
    high = ((corners[..., :2].amax(1) - 0.5).floor() + 1).clamp(torch.zeros_like(limit), limit).long()
    extent = (high - low).clamp_min(0)
    counts = extent.prod(1)
    ends = counts.cumsum(0)
    total = int(ends[-1])
    for first in range(0, total, BATCH):
        serial = torch.arange(first, min(first + BATCH, total), device=corners.device)
        face = torch.searchsorted(ends, serial, right=True)
        within = serial - (ends - counts)[face]
        x, y = low[face, 0] + within % extent[face, 0], low[face, 1] + within // extent[face, 0]
        weights = barycentric(corners[face], x + 0.5, y + 0.5)
        inside = weights.amin(1) >= -1e-5
        face, pixel, weights = face[inside], (y * width + x)[inside], weights[inside]
        shares = weights * corners[face, :, 2]
        nearness = shares.sum(1)
        solid = _solid(triangles, face % len(triangles.faces), shares / nearness[:, None] if perspective else weights)
        yield face[solid], pixel[solid], nearness[solid]


def _solid(triangles: Triangles, face: Tensor, weights: Tensor) -> Tensor:
    size, stencil = triangles.stencils.shape[1], triangles.face_stencils[face]
    texel = ((triangles.uv[triangles.faces[face]] * weights[..., None]).sum(1) * size).floor().long() % size
    return (stencil < 0) | triangles.stencils[stencil, texel[:, 1], texel[:, 0]]
