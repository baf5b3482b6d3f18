"""The shader's four losses. Each compares tone-mapped values, over the pixels that `valid` weighs."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from spotlight.networks.runtime import fast_precision
from spotlight.networks.shader import tone_mapped
from spotlight.networks.vgg import vgg_features

PERCEPTUAL_STAGES = 3


@dataclass(frozen=True)
class Losses:
    """The weights of the terms that are added to L1 on the illumination."""

    reconstruction: float = 0.0
    gradient: float = 0.0
    perceptual: float = 0.0

    def __call__(self, predicted: Tensor, truth: Tensor, reflectance: Tensor, valid: Tensor) -> dict[str, Tensor]:
        """Linear (B, 3, h, w) maps, and (B, 1, h, w) weights. "loss" is the weighted sum of the other entries."""
        ours, theirs = tone_mapped(predicted), tone_mapped(truth)
        terms = {
            "illumination": masked_l1(ours - theirs, valid),
            "reconstruction": masked_l1(tone_mapped(reflectance * predicted) - tone_mapped(reflectance * truth), valid),
            "gradient": _gradient(ours - theirs, valid),
        }
        if self.perceptual:
            terms["perceptual"] = _perceptual(ours * valid, theirs * valid)
        weights = {"illumination": 1, **vars(self)}
        return {"loss": torch.stack([weights[name] * term for name, term in terms.items()]).sum(), **terms}


def masked_l1(error: Tensor, weights: Tensor) -> Tensor:
    return (error.abs() * weights).mean() / weights.mean().clamp_min(1e-9)


def _gradient(error: Tensor, valid: Tensor) -> Tensor:
    across = masked_l1(error.diff(dim=3), valid[..., 1:] * valid[..., :-1])
    return across + masked_l1(error.diff(dim=2), valid[..., 1:, :] * valid[..., :-1, :])


def _perceptual(ours: Tensor, theirs: Tensor) -> Tensor:
    with fast_precision(ours.device):
        pairs = zip(vgg_features(ours, PERCEPTUAL_STAGES), vgg_features(theirs, PERCEPTUAL_STAGES), strict=True)
        return torch.stack([F.l1_loss(*pair) for pair in pairs]).mean()
