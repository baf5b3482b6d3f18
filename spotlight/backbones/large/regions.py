"""The parts of a frame that a backbone repaints. Masks are (..., 1, H, W)."""

import math

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor
from torch.nn import functional

from shadows.errors import InputError
from spotlight.backbones.large.frame import Frame

SOLID = 0.9  # ZeroComp counts a pixel as the object's above this coverage


def grow(mask: Tensor, pixels: int = 1) -> Tensor:
    """The maximum over a square, as float."""
    rows = functional.max_pool2d(mask.float(), (1, 2 * pixels + 1), 1, (0, pixels))
    return functional.max_pool2d(rows, (2 * pixels + 1, 1), 1, (pixels, 0))


def feather(mask: Tensor, radius: int, sigma: float) -> Tensor:
    """A Gaussian blur of (B, 1, H, W). It is exactly 0 beyond `radius` pixels from the mask."""
    kernel = (-0.5 * (torch.arange(-radius, radius + 1, device=mask.device) / sigma) ** 2).softmax(0)
    padded = functional.pad(mask.float(), (radius,) * 4, mode="replicate")
    return functional.conv2d(functional.conv2d(padded, kernel.view(1, 1, 1, -1)), kernel.view(1, 1, -1, 1))


def object_region(alpha: Tensor) -> Tensor:
    return grow(alpha) > 0


def bounding_rectangle(mask: Tensor) -> Tensor:
    """Each mask's tight box, filled."""

    def span(marked: Tensor, dim: int) -> Tensor:
        return (marked.cumsum(dim) > 0) & (marked.flip(dim).cumsum(dim).flip(dim) > 0)

    return span(mask.any(-1, keepdim=True), -2) & span(mask.any(-2, keepdim=True), -1)


def solid_region(alpha: Tensor) -> Tensor:
    solid = alpha > SOLID
    if not solid.any():
        raise InputError(f"No pixel of the object is over {SOLID:.0%} opaque. Use a larger or more solid object.")
    return solid


def box_around_object(alpha: Tensor, pixels: int = 50) -> Tensor:
    """Where plain ZeroComp lets a shadow fall when it has no depth."""
    return grow(bounding_rectangle(solid_region(alpha)), pixels) > 0


def space_around_object(frame: Frame, fov: float) -> Tensor:
    """Where plain ZeroComp lets a shadow fall: within one object height of it, but not straight above it."""
    alpha, solid = frame.alpha, solid_region(frame.alpha)
    points = _unproject(frame.object_maps.depth, fov)[solid[0].cpu().numpy()]
    reach = np.ptp(points[:, 1])
    distance, _ = KDTree(points).query(_unproject(frame.background_maps.depth, fov), distance_upper_bound=reach)
    near = torch.from_numpy(distance < reach).to(alpha.device)
    rows = torch.arange(alpha.shape[-2], device=alpha.device)[:, None]
    return (near & (rows >= alpha.argmax(-2, keepdim=True))) | solid


def _unproject(depth: Tensor, fov: float) -> np.ndarray:
    """Camera-space points (H, W, 3)."""
    height, width = depth.shape[-2:]
    focal = width / (2 * math.tan(math.radians(fov) / 2))
    row, column = np.mgrid[:height, :width]
    rays = np.stack([(column - width / 2) / focal, (height / 2 - row) / focal, -np.ones((height, width))], axis=-1)
    return rays * depth[0, ..., None].cpu().numpy()
