"""ZeroComp's two ways to put an object's depth on the background's scale. All maps are (1, H, W)."""

from torch import Tensor

from shadows.errors import InputError
from spotlight.backbones.large.regions import solid_region

FLAT = 1e-4  # a footprint whose depth varies less than this share of its mean cannot give a slope


def align_by_footprint(depth: Tensor, footprint_depth: Tensor, coverage: Tensor, background_depth: Tensor) -> Tensor:
    """Fit the ground patch under the object, whose depth is on the object's scale, to the background's depth."""
    covered = coverage == 1
    if not covered.any():
        raise InputError("The footprint covers no whole pixel. Pass a larger one, or align by the nearest point.")
    own, target = footprint_depth[covered].double(), background_depth[covered].double()
    centred = own - own.mean()
    variance = centred.square().mean()
    slope = float((centred * target).mean() / variance) if variance > (FLAT * own.mean()) ** 2 else 1.0
    return slope * (depth - float(own.mean())) + float(target.mean())


def align_by_nearest_point(depth: Tensor, alpha: Tensor, background_depth: Tensor) -> Tensor:
    """Without a footprint: shift the object until it is as near as the nearest background that it hides."""
    solid = solid_region(alpha)
    return depth - depth[solid].min() + background_depth[solid].min()
