"""The one U-Net body that our small networks share."""

from collections.abc import Sequence
from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class Block(nn.Module):
    """Two convolutions and a skip. It starts as the identity, which lets the network train without norm layers."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.first = nn.Conv2d(width, width, 3, padding=1)
        self.second = zeroed(nn.Conv2d(width, width, 3, padding=1))

    def forward(self, x: Tensor) -> Tensor:
        return x + self.second(F.silu(self.first(x)))


class Attention(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.position = nn.Conv2d(2, width, 1)
        self.norm = nn.LayerNorm(width)
        self.project = nn.Linear(width, 3 * width)
        self.merge = zeroed(nn.Linear(width, width))

    def forward(self, x: Tensor) -> Tensor:
        ramps = (torch.linspace(-2, 2, side, device=x.device) for side in x.shape[2:])
        place = self.position(torch.stack(torch.meshgrid(*ramps, indexing="ij"))[None])
        tokens = self.norm((x + place).flatten(2).transpose(1, 2))
        query, key, value = self.project(tokens).unflatten(2, (3, 4, -1)).permute(2, 0, 3, 1, 4)
        mixed = F.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2)
        return x + self.merge(mixed).transpose(1, 2).unflatten(2, x.shape[2:])


class UNet(nn.Module):
    """Features (B, widths[0], H, W) in and out; each further width halves the size."""

    def __init__(self, widths: Sequence[int], attention: bool = True) -> None:
        super().__init__()
        mixer = Attention if attention else nn.Identity
        self.encoders = nn.ModuleList(Block(width) for width in widths[:-1])
        self.downs = nn.ModuleList(nn.Conv2d(fine, coarse, 2, stride=2) for fine, coarse in pairwise(widths))
        self.middle = nn.Sequential(Block(widths[-1]), mixer(widths[-1]), Block(widths[-1]), mixer(widths[-1]))
        self.ups = nn.ModuleList(nn.Conv2d(coarse, fine, 1) for fine, coarse in pairwise(widths))
        self.decoders = nn.ModuleList(Block(width) for width in widths[:-1])

    def forward(self, x: Tensor, extra: dict[int, Tensor] | None = None) -> tuple[Tensor, Tensor]:
        """Also returns the mean of the coarsest features. `extra` is added at the levels that it names."""
        skips = []
        for level, (encoder, down) in enumerate(zip(self.encoders, self.downs, strict=True)):
            skips.append(encoder(x + extra[level] if extra and level in extra else x))
            x = down(skips[-1])
        x = self.middle(x)
        summary = x.mean((2, 3))
        for up, decoder in zip(self.ups[::-1], self.decoders[::-1], strict=True):  # type: ignore[call-overload]
            x = decoder(skips.pop() + F.interpolate(up(x), scale_factor=2, mode="bilinear"))
        return x, summary


def zeroed(layer: nn.Conv2d | nn.Linear) -> nn.Module:
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer


def mean_within(values: Tensor, weights: Tensor) -> Tensor:
    """(B, C, 1, 1): the weighted mean of each map."""
    return (values * weights).sum((2, 3), keepdim=True) / weights.sum((2, 3), keepdim=True).clamp_min(1)
