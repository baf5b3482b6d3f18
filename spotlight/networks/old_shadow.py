"""The two networks that take off the shadow which an object already casts in a photograph.

Both give a lift: what is to be added to the picture's `log_levels`.
"""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from spotlight.imaging.boxes import Box
from spotlight.imaging.window import Window
from spotlight.networks import dino
from spotlight.networks.unet import UNet, mean_within, zeroed

CELLS = 128
PATCHES = 12  # of DINOv2's, along each side
BLACK = 0.04  # of a coded value; it keeps the logarithm finite, and dark noise from counting for much

# The summary's channels: minus the logarithm of a full shadow's ratio, and that of the light's radius in degrees.
DEPTH, SOFTNESS, DIRECTION, PITCH = slice(0, 3), 3, slice(4, 7), 7


def log_levels(coded: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(coded, 0) + np.float32(BLACK))


def shadow_window(extent: Box) -> Window:
    return Window(extent, CELLS, slope=2.0, power=5, reach=5.5)


def windowed(window: Window, coded: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """(4, CELLS, CELLS): the photograph in sRGB, and the object's mask."""
    return np.dstack([window.average(coded), window.average(alpha)]).transpose(2, 0, 1)


class OldShadowNet(nn.Module):
    """Finds the shadow coarsely, and tells what light cast it."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Conv2d(7, 24, 4, stride=2, padding=1)
        self.semantics = zeroed(nn.Conv2d(dino.MIDDLE_CHANNELS, 80, 1))
        self.body = UNet((24, 48, 80, 128))
        self.head = zeroed(nn.Conv2d(24, 3, 1))
        self.detail = zeroed(nn.Conv2d(24, 4, 3, padding=1))
        self.light = nn.Sequential(nn.Linear(128 + 2 * 24 + 6, 96), nn.SiLU(), zeroed(nn.Linear(96, 8)))

    def forward(self, pictures: Tensor, features: Tensor) -> tuple[Tensor, Tensor]:
        """From `windowed` pictures and their `dino.middle_features` to the lift (B, 3, H, W) and a summary (B, 8)."""
        color, alpha = pictures[:, :3], pictures[:, 3:]
        logarithm, ground = (color + 0.02).log(), 1 - alpha
        inputs = torch.cat([(logarithm - mean_within(logarithm, ground)) * 3, color * 2 - 1, alpha * 3], 1)
        semantics = F.interpolate(self.semantics(features * 0.2), (CELLS // 8,) * 2, mode="bilinear")
        x, whole = self.body(self.stem(inputs.contiguous(memory_format=torch.channels_last)), {2: semantics})
        coarse = F.interpolate(self.head(x).float().contiguous(), scale_factor=2, mode="bilinear")
        lift = -0.4 * (coarse + 0.3 * F.pixel_shuffle(self.detail(x).float(), 2))

        # The light's strength shows in the shadow's core, and its softness along the edge.
        found, clear = lift.detach(), -F.max_pool2d(-ground, 5, 1, 2)
        depth = found.mean(1, keepdim=True).relu()
        slope = (F.max_pool2d(depth, 3, 1, 1) + F.max_pool2d(-depth, 3, 1, 1)) * clear
        core, edge = (100 * weight / (weight.amax((2, 3), True) + 1e-6) for weight in (depth**2 * clear, slope**2))
        deep = mean_within(found, core)
        steep = (mean_within(slope, edge) + 0.01).log() - (deep.mean(1, keepdim=True).relu() + 0.03).log()
        sizes = [(mean_within(depth, ground) + 1e-3).log() + 4, 10 * (deep[:, 2:] - deep[:, :1])]
        pooled = [mean_within(x.float(), F.avg_pool2d(weight, 2)) for weight in (core, edge)]
        evidence = torch.cat([*pooled, 3 * deep, 3 * steep + 2, *sizes], 1).flatten(1)
        summary = self.light(torch.cat([whole.float(), evidence], 1)).float()
        start = torch.cat([2.3 * deep, -2 * steep], 1).flatten(1)
        return lift, summary + F.pad(start, (0, 4))


class MenderNet(nn.Module):
    """Makes a rough lift exact at any resolution, from the step that it would leave in the picture."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Conv2d(13, 24, 4, stride=2, padding=1)
        self.body = UNet((24, 40, 56, 72), attention=False)
        self.head = zeroed(nn.Conv2d(24, 7 * 4, 3, padding=1))

    def forward(self, levels: Tensor, rough: Tensor, ground: Tensor) -> Tensor:
        """The lift. `levels` and `rough` are (B, 3, H, W) and `ground` (B, 1, H, W); sides are multiples of 16."""
        lifted = levels + rough
        fine, middling, broad = ((lifted - _smoothed(lifted, ground, step)) * ground for step in (1, 4, 16))
        own = (levels - _smoothed(levels, ground, 2)).mean(1, keepdim=True) * ground
        depth, grey = rough.mean(1, keepdim=True), broad.mean(1, keepdim=True)
        planes = [grey * 6, (broad - grey) * 16, middling.mean(1, keepdim=True) * 10, fine.mean(1, keepdim=True) * 12]
        planes += [own * 6, depth * ground * 3, (rough - depth)[:, ::2] * ground * 10, ground * 2 - 1]
        planes += [(levels.mean(1, keepdim=True) + 1) * ground, (depth - _smoothed(depth, ground, 2)) * ground * 10]
        x = self.body(self.stem(torch.cat(planes, 1).contiguous(memory_format=torch.channels_last)))[0]
        out = F.pixel_shuffle(self.head(x).float(), 2).contiguous()
        # Cancelling a share of the picture's own detail is exact, where drawing the same edge anew would not be.
        cancelled = out[:, 3:4] * fine + out[:, 4:5] * middling + out[:, 5:6] * broad
        return rough + 0.1 * out[:, :3] + 0.3 * out[:, 6:] * _smoothed(rough, ground, 4) - cancelled


def _smoothed(values: Tensor, weights: Tensor, step: int) -> Tensor:
    """The weighted mean over about three steps."""
    sums = F.avg_pool2d(F.avg_pool2d(torch.cat([values * weights, weights], 1), step), 3, 1, 1)
    sums = sums if step == 1 else F.interpolate(sums, scale_factor=step, mode="bilinear")
    return sums[:, :-1] / (sums[:, -1:] + 1e-5)
