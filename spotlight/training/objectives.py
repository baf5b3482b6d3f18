"""Each network's loss. The first entry of the result is the one minimised; the others are for the log."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from spotlight.backbones.builtin.conditioning import MIRRORED_CHANNELS
from spotlight.diffusion.schedule import SCHEDULE
from spotlight.networks.denoiser import LATENT_SCALE

Batch = dict[str, Tensor]


def perhaps_mirrored(batch: Batch, training: bool) -> list[Tensor]:
    """The conditioning, target and formula of `denoiser_samples`. In training, half the batches are mirrored."""
    planes = [batch[name] for name in ("conditioning", "target", "formula")]
    if training and torch.rand(()) < 0.5:
        planes = [each.flip(-1) for each in planes]
        planes[0][:, MIRRORED_CHANNELS] *= -1
    return planes


def denoiser_loss(network: nn.Module, batch: Batch) -> dict[str, Tensor]:
    conditioning, target, formula = perhaps_mirrored(batch, network.training)
    clean = (target - formula) * LATENT_SCALE
    # Most of the picture is decided at the first step, so it gets a large share of the training.
    timesteps = torch.randint(150 if network.training else 999, 1500, (len(clean),)).clamp_max(999)
    signal = SCHEDULE.alphas_cumprod[timesteps].sqrt().to(clean.device).view(-1, 1, 1, 1)
    noisy = signal * clean + (1 - signal**2).sqrt() * torch.randn_like(clean)
    error = (network(noisy, signal, conditioning) - clean) / LATENT_SCALE
    on_object = conditioning[:, :1]
    visibility = (0.45 * torch.maximum(target, formula)).exp()  # how much a log error shows once gamma-coded
    huber = F.smooth_l1_loss(error * visibility, torch.zeros_like(error), beta=0.15, reduction="none")
    return {
        "loss": 100 * _mean(huber, 0.4 + on_object),
        "object": _mean((error * visibility) ** 2, on_object).sqrt(),
        "object_formula": _mean((clean / LATENT_SCALE * visibility) ** 2, on_object).sqrt(),
        "ground": _mean((error * visibility) ** 2, 1 - on_object).sqrt(),
    }


def shape_loss(network: nn.Module, batch: Batch) -> dict[str, Tensor]:
    pictures, features = batch["picture"], batch["features"]
    alpha = pictures[:, 3:]
    if network.training:
        # Dropping the features now and then keeps the mode that needs no download working.
        features = F.dropout2d(features, 0.15) + 0.25 * torch.randn_like(features)
        features = features * (torch.rand_like(features[:, :1, :1, :1]) > 0.12)
        color = pictures[:, torch.randperm(3)] ** torch.empty_like(alpha[..., :1, :1]).uniform_(0.85, 1.15)
        pictures = torch.cat([torch.where(alpha > 0, color, pictures[:, :3]), alpha], 1)
    maps, summary = network(pictures, features)
    error = maps - torch.cat([batch["geometry"], batch["light"]], 1)
    shading = error[:, 6:7]
    level = (shading * alpha).sum((2, 3), keepdim=True) / alpha.sum((2, 3), keepdim=True).clamp_min(1)
    pairs = alpha[..., 2:, 2:] * alpha[..., :-2, 2:] * alpha[..., 2:, :-2]
    fine = error[:, [0, 1, 3, 6]]
    slopes = (fine[..., 2:, 2:] - fine[..., :-2, 2:]).abs() + (fine[..., 2:, 2:] - fine[..., 2:, :-2]).abs()
    terms = {
        "normals": _mean((error[:, :3].square().sum(1, keepdim=True) + 1e-4).sqrt(), alpha),
        "lengths": 3 * _mean(error[:, 3:6].abs(), alpha),
        "shading": _mean((shading - level).abs(), alpha) + 0.4 * level.abs().mean(),
        "highlights": 2 * _mean(error[:, 7:] ** 2, alpha).sqrt(),
        "edges": _mean(slopes, pairs),
        "pitch": 0.7 * (summary - batch["summary"])[:, 0].abs().mean(),
        "light": 0.3 * (summary - batch["summary"])[:, 1:].abs().mean(),
    }
    return {"loss": torch.stack(list(terms.values())).sum(), **terms}


def old_shadow_loss(network: nn.Module, batch: Batch) -> dict[str, Tensor]:
    pictures, target = batch["picture"], batch["target"]
    if network.training and torch.rand(()) < 0.5:
        pictures, target = pictures.flip(-1), target.flip(-1)
    error, ground = network(pictures) - target, 1 - pictures[:, 3:]
    huber = F.smooth_l1_loss(error, torch.zeros_like(error), beta=0.05, reduction="none")
    return {
        "loss": 10 * _mean(huber + 0.5 * error**2, ground),
        "error": _mean(error**2, ground).sqrt(),
        "untouched": _mean(target**2, ground).sqrt(),
    }


def _mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).mean() / weights.mean().clamp_min(1e-6)
