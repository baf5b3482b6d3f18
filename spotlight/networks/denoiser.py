"""The built-in backbone's network: it denoises the correction that turns the formula's shading into the true one."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from spotlight.networks.unet import UNet, zeroed

CELLS = 64
CONDITIONING_CHANNELS = 33
LATENT_SCALE = 6.0  # brings a typical correction of log shading to the noise's unit spread
DARKEST = 0.04  # keeps the logarithm of black finite


def log_shading(shading: Tensor) -> Tensor:
    return torch.log((shading.clamp_min(0) + DARKEST) / (1 + DARKEST))


class DenoiserNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(CONDITIONING_CHANNELS + 4 + 9, 64, 1), nn.SiLU(), nn.Conv2d(64, 24, 1))
        self.body = UNet((24, 48, 64, 96))
        self.head = nn.Sequential(nn.Conv2d(24, 48, 1), nn.SiLU(), zeroed(nn.Conv2d(48, 3, 1)))

    def forward(self, noisy: Tensor, signal: Tensor, conditioning: Tensor) -> Tensor:
        """The clean correction (B, 3, h, w), in latent units, from a noisy one and its signal level (B, 1, 1, 1)."""
        # Guidance pushes latents far beyond anything seen in training; the bound keeps the answer sane there.
        evidence = F.hardtanh(noisy, -4, 4) * signal
        inputs = torch.cat([conditioning, evidence, signal.expand_as(noisy[:, :1]), _bounce(conditioning)], 1)
        return self.head(self.body(self.stem(inputs.contiguous(memory_format=torch.channels_last)))[0]).float()


def _bounce(conditioning: Tensor) -> Tensor:
    """Three guesses at the light that the object adds to each cell. They are products, which are slow to learn."""
    on_object, albedo, hidden = conditioning[:, :1], conditioning[:, 4:7] ** 2, conditioning[:, 10:11].clamp(0, 3) / 3
    formula, leaving = conditioning[:, 20:23].exp(), conditioning[:, 30:33] / 2 * on_object
    overall = leaving.sum((2, 3), keepdim=True) / on_object.sum((2, 3), keepdim=True).clamp_min(1)
    pooled = F.avg_pool2d(F.avg_pool2d(torch.cat([leaving, on_object], 1), 4), 3, 1, 1)
    nearby = F.interpolate((pooled[:, :3] + 0.01 * overall) / (pooled[:, 3:] + 0.01), scale_factor=4, mode="bilinear")
    guesses = [hidden * overall / formula, hidden * nearby / formula, hidden * albedo / (1.1 - hidden * albedo)]
    return 5 * torch.log1p(torch.cat(guesses, 1).clamp_min(0))
