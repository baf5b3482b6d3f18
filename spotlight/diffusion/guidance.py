"""SpotLight's equations: the latent shadow mask, shadow blending and dual-branch guidance."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from spotlight.imaging.resizing import resized_planes

COVERED = 0.05  # a latent cell belongs to the shadow, or to the object, above this


@dataclass(frozen=True)
class Guidance:
    """What steers L lights. The second axis is (positive, negative); with the positive alone, gamma has no effect."""

    blend_target: Tensor  # (L, 2, C, h, w), the latent of the rough composite with each branch's shadow
    shadow_mask: Tensor  # (L, 2, 1, h, w), from `latent_shadow_mask`
    guidance_mask: Tensor  # (1, h, w) or (L, 1, h, w), where gamma acts
    beta: float
    gamma: float
    lags: bool = True  # as published, the target is noised to the level just left, not the one reached


def latent_shadow_mask(shadow: Tensor, alpha: Tensor, size: tuple[int, int]) -> Tensor:
    """Blend weights (..., 1, h, w): 1 in the shadow (..., 1, H, W), 2 on its edge, 0 on the object (1, H, W)."""
    shadowed = resized_planes(shadow, size) > COVERED
    dilated, eroded = _dilate_by_cross(shadowed), ~_dilate_by_cross(~shadowed)
    return (2 * dilated.float() - eroded.float()) * (resized_planes(alpha, size) <= COVERED)


def _dilate_by_cross(mask: Tensor) -> Tensor:
    padded = functional.pad(mask, (1, 1, 1, 1))
    return mask | padded[..., :-2, 1:-1] | padded[..., 2:, 1:-1] | padded[..., 1:-1, :-2] | padded[..., 1:-1, 2:]


def guide(v_positive: Tensor, v_negative: Tensor, mask: Tensor, gamma: float) -> Tensor:
    """Push the prediction away from the negative branch's, inside `mask`. gamma = 1 turns it off."""
    return v_positive + (gamma - 1) * mask * (v_positive - v_negative)


def beta_per_step(total: float, steps: int) -> float:
    """The beta whose blends, one between each two steps, together pull the share `total` of the way."""
    return 1 - (1 - total) ** (1 / max(steps - 1, 1))


def blend(latents: Tensor, noised_target: Tensor, shadow_mask: Tensor, beta: float) -> Tensor:
    """Pull the latents toward the guiding shadow. beta = 0 turns it off."""
    return torch.lerp(latents, noised_target, beta * shadow_mask)
