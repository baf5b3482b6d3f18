"""The denoiser's loss, and what other losses share with it.

The first entry of the result is the one minimised; the others are for the log.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from spotlight.diffusion.schedule import SCHEDULE
from spotlight.networks import dino
from spotlight.networks.denoiser import CHANNELS, LATENT_SCALE, MIRRORED_CHANNELS

Batch = dict[str, Tensor]


def perhaps_mirrored(
    batch: Batch, training: bool, names: tuple[str, ...] = ("conditioning", "target", "formula")
) -> list[Tensor]:
    """The named maps, of which the first is a denoiser's conditioning. In training, half the batches are mirrored."""
    planes = [batch[name] for name in names]
    if training and torch.rand(()) < 0.5:
        planes = [each.flip(-1) for each in planes]
        planes[0][:, [each for each in MIRRORED_CHANNELS if each < planes[0].shape[1]]] *= -1
    return planes


def denoised(network: nn.Module, clean: Tensor, conditioning: Tensor, latest: int) -> Tensor:
    """Most of a picture is decided at the first step, so every timestep drawn from there to `latest` is that one."""
    timesteps = torch.randint(150 if network.training else 999, latest, (len(clean),)).clamp_max(999)
    signal = SCHEDULE.alphas_cumprod[timesteps].sqrt().to(clean.device).view(-1, 1, 1, 1)
    return network(signal * clean + (1 - signal**2).sqrt() * torch.randn_like(clean), signal, conditioning)


def denoiser_loss(network: nn.Module, batch: Batch) -> dict[str, Tensor]:
    conditioning, target, formula = perhaps_mirrored(batch, network.training)
    clean = (target - formula) * LATENT_SCALE
    error = (denoised(network, clean, conditioning, 1500) - clean) / LATENT_SCALE
    on_object = conditioning[:, CHANNELS["on_object"]]
    visibility = (0.45 * torch.maximum(target, formula)).exp()  # how much a log error shows once gamma-coded
    huber = F.smooth_l1_loss(error * visibility, torch.zeros_like(error), beta=0.15, reduction="none")
    return {
        "loss": 100 * weighted_mean(huber, 0.4 + on_object),
        "object": weighted_mean((error * visibility) ** 2, on_object).sqrt(),
        "object_formula": weighted_mean((clean / LATENT_SCALE * visibility) ** 2, on_object).sqrt(),
        "ground": weighted_mean((error * visibility) ** 2, 1 - on_object).sqrt(),
    }


def features_for(network: nn.Module, pictures: Tensor, patches: int) -> Tensor:
    """Dropping them now and then in training keeps the mode that needs no download working."""
    if not network.training:
        return dino.middle_features(pictures, patches)
    shown = torch.rand(len(pictures)) > 0.07
    features = pictures.new_zeros(len(pictures), patches, patches, dino.MIDDLE_CHANNELS).permute(0, 3, 1, 2)
    if shown.any():
        features[shown] = F.dropout2d(dino.middle_features(pictures[shown], patches), 0.05)
    return features


def weighted_mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).mean() / weights.mean().clamp_min(1e-6)
