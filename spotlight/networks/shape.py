"""The shape network: from a cut-out object to its normals, depth, thickness, height, finish and old light."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from spotlight.imaging.boxes import Box
from spotlight.imaging.color import to_srgb
from spotlight.networks import dino
from spotlight.networks.unet import UNet, mean_within, zeroed

SIZE = 160
MARGIN = 1.1
PATCHES = 14  # of DINOv2's, along each side

# The maps' channels. Lengths: depth about its mean, thickness along the ray, and height above the ground.
NORMALS, LENGTHS = slice(0, 3), slice(3, 6)
SHADING = slice(6, 9)  # the old light's logarithm; open ground has 0
SHEEN, GLARE = slice(9, 10), slice(10, 11)  # how much of a pixel's white is highlight, and how much of all its colour
# The summary's. The pitch is in radians, and the light's direction is shorter where it is unsure.
PITCH, LIGHT, STRENGTH, ROUGHNESS, METALLIC = 0, slice(1, 4), 4, 5, 6


def square_crop(extent: np.ndarray | Box) -> Box:
    """The square that the network sees, round an object's left, top, right and bottom."""
    left, top, right, bottom = extent
    side = max(round(max(right - left, bottom - top) * MARGIN), 2)
    x, y = round((left + right - side) / 2), round((top + bottom - side) / 2)
    return x, y, x + side, y + side


def on_grey(linear: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """(4, H, W): the object in sRGB over mid grey, and its alpha."""
    coded = 0.5 + (to_srgb(linear.clip(0, 1)) - 0.5) * alpha[..., None]
    return np.dstack([coded, alpha]).transpose(2, 0, 1)


class ShapeNet(nn.Module):
    """Outputs are in the axes of a camera that looks straight at the object; lengths are in widths of the crop."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Conv2d(6, 32, 4, stride=2, padding=1)
        self.semantics = nn.Conv2d(dino.MIDDLE_CHANNELS, 112, 1)
        self.body = UNet((32, 64, 112, 160))
        self.head = zeroed(nn.Conv2d(32, 8, 1))
        self.detail = zeroed(nn.Conv2d(32, 5 * 4, 3, padding=1))
        self.paint = nn.Sequential(nn.Conv2d(32 + 12, 48, 1), nn.SiLU(), zeroed(nn.Conv2d(48, 5 * 4, 1)))
        self.summary = zeroed(nn.Linear(160, 5))
        self.finish = nn.Sequential(nn.Linear(160 + 32, 64), nn.SiLU(), zeroed(nn.Linear(64, 2)))

    def forward(self, pictures: Tensor, features: Tensor) -> tuple[Tensor, Tensor]:
        """Maps and a summary. pictures: (B, 4, H, W) from `on_grey`. features: its `dino.middle_features`."""
        color, alpha = pictures[:, :3], pictures[:, 3:]
        brightness = (color.mean(1, keepdim=True) + 0.04).log()
        relative = (brightness - mean_within(brightness, alpha)) * alpha
        edges = relative - F.avg_pool2d(relative, 5, 1, 2)
        inputs = torch.cat([color * 4 - 2, alpha * 2 - 1, relative * 3, edges * 8], 1)
        x = self.stem(inputs.contiguous(memory_format=torch.channels_last))
        semantics = F.interpolate(self.semantics(features * 0.4), (x.shape[2] // 4, x.shape[3] // 4), mode="bilinear")
        x, summary = self.body(x, {2: semantics})
        maps = F.interpolate(self.head(x).float().contiguous(), scale_factor=2, mode="bilinear")
        fine = F.pixel_shuffle(self.detail(x).float(), 2).contiguous() * 0.3
        hues = F.pixel_unshuffle((color - mean_within(color, alpha)) * alpha * 5, 2)
        paint = self.paint(torch.cat([x, hues.contiguous(memory_format=torch.channels_last)], 1))
        paint = F.pixel_shuffle(paint.float(), 2).contiguous()
        (normals, lengths, light), (fine_normals, fine_light) = maps.split(3, 1), fine.split(3, 1)
        (shading, shine), (tint, sheen) = (light + fine_light).split(1, 1), paint.split(3, 1)
        normals = normals + fine_normals + maps.new_tensor([0, 0, 1])[:, None, None]
        normals = normals * (normals.square().sum(1, keepdim=True) + 1e-12).rsqrt()
        shares = torch.sigmoid(6 * shine + 4 * sheen - maps.new_tensor([2.5, 4.5])[:, None, None])
        within = mean_within(x.float(), alpha[..., ::2, ::2]).flatten(1)
        finish = torch.sigmoid(self.finish(torch.cat([summary, within], 1)).float() - maps.new_tensor([0, 2]))
        planes = [normals, lengths * 0.3, shading + 0.3 * tint, shares]
        return torch.cat(planes, 1), torch.cat([self.summary(summary).float(), finish], 1)


def unlighting(linear: Tensor, alpha: Tensor, maps: Tensor) -> Tensor:
    """(B, 9, H, W): the network's maps of the old light, then the albedo and log brightness round each pixel."""
    shading, weight = maps[:, SHADING].clamp(-3, 2), alpha * (1 - maps[:, GLARE]) ** 4
    known = [_divided(linear, shading, maps[:, SHEEN]), _brightness(linear), torch.ones_like(weight)]
    step = linear.shape[-1] // 40
    small = F.avg_pool2d(torch.cat(known, 1) * weight, step)
    near = 0.3 * small + 0.3 * F.avg_pool2d(small, 3, 1, 1) + 0.03 * F.avg_pool2d(small, 9, 1, 4)
    around = F.interpolate(near[:, :4] / (near[:, 4:] + 1e-6), scale_factor=step, mode="bilinear")
    return torch.cat([shading, maps[:, SHEEN], maps[:, GLARE], around[:, :3], (around[:, 3:] + 1e-3).log()], 1)


def unlit(linear: Tensor, unlighting: Tensor) -> Tensor:
    """The albedo (..., 3, H, W), at any resolution. Where glare hides it, it is that round the pixel."""
    shading, sheen, glare, around, log_brightness = unlighting.split([3, 1, 1, 3, 1], -3)
    # Glare is brighter than what lies round it. Without this, an eye or a letter could be painted out too.
    glare = glare.clamp(0, 1) * (5 * (_brightness(linear).log() - log_brightness)).clamp(0, 1)
    return _divided(linear, shading, sheen.clamp(0, 1)).lerp(around, glare)


def _divided(linear: Tensor, log_shading: Tensor, sheen: Tensor) -> Tensor:
    return (linear - sheen * linear.amin(-3, keepdim=True).clamp_min(0)) * log_shading.neg().exp()


def _brightness(linear: Tensor) -> Tensor:
    return linear.mean(-3, keepdim=True).clamp_min(0) + 0.003
