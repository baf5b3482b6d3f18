"""The renderer's inner loops in plain PyTorch, with few launches and few waits for the device."""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from shadows.threads import runs
from shadows.triangles import Triangles

EMPTY = -1e30  # the nearness of a texel that nothing covers
FRAGMENTS_AT_ONCE = 1 << 23
LOOK_UPS_AT_ONCE = 1 << 25


@dataclass(frozen=True, eq=False)
class Bundle:
    """K shadow maps of one mesh, and how to filter them."""

    maps: Tensor  # (K, size, size)
    frames: Tensor  # (K, 3, 4): from a point to (column, row, nearness)
    taps: Tensor  # (K, taps, 2): offsets in texels, for a radius of 1
    spread: float  # 0 turns filtering off
    center: tuple[float, float, float]  # the mesh's


def draw_faces(
    screen: Tensor, triangles: Triangles, width: int, height: int, limit: Tensor | None = None
) -> tuple[Tensor, Tensor]:
    """(H, W) each: the nearest face at each pixel's centre, or -1, and its nearness, or EMPTY.

    screen: (V, 3) of x, y and nearness, which is 1/depth. limit: (H, W); anything as near as this is passed over.
    """
    # A positive float's bits sort as it does, so one maximum finds the nearest fragment and its face.
    packed = torch.full((height * width,), -1, dtype=torch.int64, device=screen.device)
    for face, pixel, nearness in _fragments(screen[triangles.faces], triangles, width, height, perspective=True):
        if limit is not None:
            nearness = nearness.where(nearness < limit.flatten()[pixel], EMPTY)
        packed.scatter_reduce_(0, pixel, nearness.view(torch.int32).long() << 32 | face, "amax")
    packed = packed.view(height, width)
    return packed.int(), (packed >> 32).int().view(torch.float32).where(packed >= 0, EMPTY)


def extents(axes: Tensor, triangles: Triangles) -> Tensor:
    """(2, N): how far the mesh reaches against and along each of the (N, 3) axes."""
    together = max(LOOK_UPS_AT_ONCE // len(triangles.vertices), 1)
    return torch.cat([torch.stack((part @ triangles.coordinates).aminmax(dim=1)) for part in axes.split(together)], 1)


def draw_maps(frames: Tensor, triangles: Triangles, size: int) -> Tensor:
    """(K, size, size) orthographic nearness maps. frames: (K, 3, 4), from points to (column, row, nearness)."""
    maps = torch.full((len(frames), size, size), EMPTY, device=frames.device)
    count, points = len(triangles.faces), F.pad(triangles.vertices, (0, 1), value=1)
    together = max(FRAGMENTS_AT_ONCE // count, 1)
    for own, drawn in zip(frames.split(together), maps.split(together), strict=True):
        corners = (points @ own.mT)[:, triangles.faces].flatten(0, 1)
        for face, pixel, nearness in _fragments(corners, triangles, size, size, perspective=False):
            drawn.view(-1).scatter_reduce_(0, pixel.add_(face // count, alpha=size * size), nearness, "amax")
    return maps


def received_light(
    bundle: Bundle, points: Tensor, normals: Tensor, footprints: Tensor, search: float, bias: float
) -> tuple[Tensor, Tensor]:
    """(N,) each: the mean over the maps of max(n·l, 0), and the same over only those that block the point.

    A first look, `search` times the distance from the centre to one side, finds how far away the blockers are. In a
    penumbra a second one filters each map by `spread` times that gap, which joins the maps' separate edges into a
    smooth ramp and stays sharp at contact. It ignores blockers within `bias` of its radii. No radius is under the
    point's footprint.
    """
    (views, taps, _), size, toward = bundle.taps.shape, bundle.maps.shape[1], bundle.frames[:, 2]
    # Where a tap falls is linear in (x, y, z, 1, radius), so one product gives the grid that `grid_sample` reads.
    to_grid = torch.cat([bundle.frames[:, None, :2].expand(-1, taps, -1, -1), bundle.taps[..., None]], -1) * (2 / size)
    to_grid[..., 3] -= 1

    def gaps(to_grid: Tensor, points: Tensor, radii: Tensor) -> Tensor:
        terms = torch.cat([points, torch.ones_like(radii)[:, None], radii[:, None]], 1)
        grid = (to_grid.flatten(0, 2) @ terms.T).view(views, -1, 2, len(terms)).mT
        found = F.grid_sample(bundle.maps[:, None], grid, "nearest", "border", align_corners=False)[:, 0]
        return found.sub_((toward @ terms[:, :4].T)[:, None])

    radii = footprints
    if search > 0:
        radii = radii.maximum(search * (points - points.new_tensor(bundle.center)).norm(dim=1))
    incident, blocked = points.new_empty(2, len(points))
    for part in runs(len(points), LOOK_UPS_AT_ONCE // views):
        cosines, gap = (toward[:, :3] @ normals[part].T).relu_(), gaps(to_grid[:, :1], points[part], radii[part])[:, 0]
        hidden = gap > 0
        incident[part], blocked[part] = cosines.mean(0), (cosines * hidden).mean(0)
        if bundle.spread == 0:
            continue
        hits = hidden.sum(0)
        for chosen in ((hits > 0) & (hits < views)).nonzero()[:, 0].split(LOOK_UPS_AT_ONCE // (views * taps)):
            if len(chosen):
                widening = bundle.spread * gap[:, chosen].relu_().sum(0) / hits[chosen]
                filtered = gaps(to_grid, points[part][chosen], widening.maximum(footprints[part][chosen]))
                blocked[part][chosen] = (cosines[:, None, chosen] * (filtered > bias * widening)).mean((0, 1))
    return incident, blocked


def barycentric(corners: Tensor, x: Tensor, y: Tensor) -> Tensor:
    """(N, 3) screen-space weights of the positions (x, y) in triangles (N, 3, 2 or more)."""
    b, c = (corners[:, 1:, :2] - corners[:, :1, :2]).unbind(1)
    dx, dy = x - corners[:, 0, 0], y - corners[:, 0, 1]
    area = b[:, 0] * c[:, 1] - c[:, 0] * b[:, 1]
    weight_b, weight_c = (c[:, 1] * dx - c[:, 0] * dy) / area, (b[:, 0] * dy - b[:, 1] * dx) / area
    return torch.stack([1 - weight_b - weight_c, weight_b, weight_c], 1)


def _fragments(
    corners: Tensor, triangles: Triangles, width: int, height: int, perspective: bool
) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
    """Batches of (index into corners, pixel, nearness) over each triangle's box. Where it misses, nearness is EMPTY."""
    bounds = torch.stack(corners[..., :2].aminmax(dim=1)).sub_(0.5).ceil_()
    for axis, side in enumerate((width, height)):
        bounds[..., axis].clamp_(0, side)
    (left, top), (across, down) = bounds[0].long().T, (bounds[1] - bounds[0]).long().T
    counts = across * down
    ends = counts.cumsum(0)
    total, starts = int(ends[-1]) if len(ends) else 0, ends - counts
    for first in range(0, total, FRAGMENTS_AT_ONCE):
        serial = torch.arange(first, min(first + FRAGMENTS_AT_ONCE, total), device=corners.device)
        face = torch.searchsorted(ends, serial, right=True)
        within, span, own = serial.sub_(starts[face]), across[face], corners[face]
        x, y = left[face] + within % span, top[face] + within // span
        weights = barycentric(own, x + 0.5, y + 0.5)
        shares = weights * own[..., 2]
        nearness, hit = shares.sum(1), weights.amin(1) >= -1e-5
        if triangles.stencils.numel() > 1:
            weights = (shares / nearness[:, None] if perspective else weights).nan_to_num(0, 0, 0)
            hit &= _solid(triangles, face % len(triangles.faces), weights)
        yield face, x.add_(y, alpha=width), nearness.where(hit, EMPTY)


def _solid(triangles: Triangles, face: Tensor, weights: Tensor) -> Tensor:
    size, stencil = triangles.stencils.shape[1], triangles.face_stencils[face]
    texel = ((triangles.uv[triangles.faces[face]] * weights[..., None]).sum(1) * size).floor().long() % size
    return (stencil < 0) | triangles.stencils[stencil, texel[:, 1], texel[:, 0]]
