"""The built-in backbone's network: it denoises the correction that turns the formula's shading into the true one."""

from itertools import accumulate
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from spotlight.networks.unet import UNet, zeroed

CELLS = 64
LATENT_SCALE = 6.0  # brings a typical correction of log shading to the noise's unit spread
_WIDTHS = {
    "on_object": 1,
    "normals": 3,
    "root_albedo": 3,
    "position": 3,
    "hidden": 1,
    "floor_seen": 1,
    "background_shading": 3,
    "root_floor_albedo": 3,
    "estimated_shape": 1,
    "shading_known": 1,
    "log_formula": 3,
    "key_or_shadow": 1,
    "facing": 1,
    "lost_bounce": 1,
    "toward": 3,
    "strength": 1,
    "leaving": 3,
    # Only a photographed object has the rest.
    "photo": 3,
    "log_old_shading": 3,
    "exposed_albedo": 3,
    "formula_picture": 3,
    "highlights": 1,
    "old_toward": 3,
    "finish": 2,
    "fill": 3,
    "softness": 1,
    "old_facing": 1,
    "old_highlights": 1,
    "old_light_shown": 1,
    "old_strength": 1,
    "unexplained": 3,
    "mean_unexplained": 3,
}
# Where each map lies in the conditioning.
CHANNELS = {
    name: slice(end - width, end)
    for (name, width), end in zip(_WIDTHS.items(), accumulate(_WIDTHS.values()), strict=True)
}
MIRRORED_CHANNELS = [CHANNELS[name].start for name in ("normals", "position", "toward", "old_toward")]  # each is an x
_SHARED = CHANNELS["photo"].start
_NOISY = slice(_SHARED, _SHARED + 4)  # the first layer's inputs that change with the step
DARKEST = 0.04  # keeps the logarithm of black finite


def log_shading(shading: Tensor) -> Tensor:
    return (shading.clamp_min(0) + DARKEST).div_(1 + DARKEST).log_()


def stacked(maps: dict[str, Tensor]) -> Tensor:
    """Named (C, ...) maps in the order of `CHANNELS`."""
    return torch.cat([maps[name] for name in CHANNELS if name in maps])


class DenoiserNet(nn.Module):
    """For a 3D model."""

    channels = _SHARED

    def __init__(self) -> None:
        super().__init__()
        self.stem: Any = nn.Sequential(nn.Conv2d(self.channels + 4 + 9, 64, 1), nn.SiLU(), nn.Conv2d(64, 24, 1))
        self.body = UNet((24, 48, 64, 96))
        self.head = nn.Sequential(nn.Conv2d(24, 48, 1), nn.SiLU(), zeroed(nn.Conv2d(48, 3, 1)))

    def forward(self, noisy: Tensor, signal: Tensor, conditioning: Tensor) -> Tensor:
        """The clean correction (B, 3, h, w), in latent units, from a noisy one and its signal level (B, 1, 1, 1)."""
        return self.denoise(noisy, signal, self.embed(conditioning))

    def embed(self, conditioning: Tensor) -> Tensor:
        """The first layer's answer to the conditioning, which is the same at every step."""
        first, inputs = (
            self.stem[0],
            torch.cat([conditioning[:, :_SHARED], _bounce(conditioning), conditioning[:, _SHARED:]], 1),
        )
        weight = torch.cat([first.weight[:, : _NOISY.start], first.weight[:, _NOISY.stop :]], 1)
        return F.conv2d(inputs.contiguous(memory_format=torch.channels_last), weight, first.bias)

    def denoise(self, noisy: Tensor, signal: Tensor, embedded: Tensor) -> Tensor:
        # Guidance pushes latents far beyond anything seen in training; the bound keeps the answer sane there.
        evidence = F.pad(F.hardtanh(noisy, -4, 4), (0, 0, 0, 0, 0, 1), value=1) * signal
        x = F.conv2d(evidence.contiguous(memory_format=torch.channels_last), self.stem[0].weight[:, _NOISY]) + embedded
        return self.head(self.body(self.stem[2](self.stem[1](x)))[0]).float()


class PhotoDenoiserNet(DenoiserNet):
    """For a photographed object. It sees the photograph too, and mends what the estimators got wrong."""

    channels = sum(_WIDTHS.values())


def _bounce(conditioning: Tensor) -> Tensor:
    """Three guesses at the light that the object adds to each cell. They are products, which are slow to learn."""
    on_object, albedo, hidden, formula, leaving = (
        conditioning[:, CHANNELS[name]] for name in ("on_object", "root_albedo", "hidden", "log_formula", "leaving")
    )
    albedo, hidden, formula, leaving = albedo**2, hidden.clamp(0, 3) / 3, formula.exp(), leaving / 2 * on_object
    overall = leaving.sum((2, 3), keepdim=True) / on_object.sum((2, 3), keepdim=True).clamp_min(1)
    pooled = F.avg_pool2d(F.avg_pool2d(torch.cat([leaving, on_object], 1), 4), 3, 1, 1)
    nearby = F.interpolate((pooled[:, :3] + 0.01 * overall) / (pooled[:, 3:] + 0.01), scale_factor=4, mode="bilinear")
    guesses = [hidden * overall / formula, hidden * nearby / formula, hidden * albedo / (1.1 - hidden * albedo)]
    return 5 * torch.log1p(torch.cat(guesses, 1).clamp_min(0))
