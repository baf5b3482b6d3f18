"""The network that finds the shadow which an object already casts in a photograph."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from spotlight.imaging.boxes import Box
from spotlight.imaging.color import to_srgb
from spotlight.imaging.window import Window
from spotlight.networks.unet import UNet, zeroed

CELLS = 128


def shadow_window(extent: Box) -> Window:
    return Window(extent, CELLS, slope=2.0, power=5, reach=5.5)


def windowed(window: Window, linear: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """(4, CELLS, CELLS): the photograph in sRGB, and the object's mask."""
    return np.dstack([to_srgb(window.average(linear).clip(0, 1)), window.average(alpha)]).transpose(2, 0, 1)


class OldShadowNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Conv2d(7, 24, 4, stride=2, padding=1)
        self.body = UNet((24, 48, 80, 128))
        self.head = zeroed(nn.Conv2d(24, 3, 1))
        self.detail = zeroed(nn.Conv2d(24, 4, 3, padding=1))

    def forward(self, pictures: Tensor) -> Tensor:
        """From `windowed` pictures to (B, 3, H, W): the logarithm of the light that the object leaves at each cell."""
        color, alpha = pictures[:, :3], pictures[:, 3:]
        logarithm, ground = (color + 0.02).log(), 1 - alpha
        level = (logarithm * ground).mean((2, 3), keepdim=True) / ground.mean((2, 3), keepdim=True).clamp_min(1e-3)
        inputs = torch.cat([(logarithm - level) * 3, color * 2 - 1, alpha * 3], 1)
        x = self.body(self.stem(inputs.contiguous(memory_format=torch.channels_last)))[0]
        coarse = F.interpolate(self.head(x).float(), scale_factor=2, mode="bilinear")
        return coarse + 0.3 * F.pixel_shuffle(self.detail(x).float(), 2)
