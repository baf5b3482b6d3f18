"""The shape network: from a cut-out object to its normals, depth, thickness, height and old light."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from spotlight.imaging.boxes import Box
from spotlight.imaging.color import to_srgb
from spotlight.networks import dino
from spotlight.networks.unet import UNet, zeroed

SIZE = 160
MARGIN = 1.1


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
    """Outputs are in the axes of a camera that looks straight at the object; lengths are in widths of the crop.

    Maps: normal (3), depth about its mean, thickness along the ray, height above the ground, log shading (open
    ground is 0), and the highlight's share of the pixel. Summary: pitch in radians, light direction and strength.
    """

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Conv2d(6, 32, 4, stride=2, padding=1)
        self.semantics = nn.Conv2d(dino.CHANNELS, 112, 1)
        self.body = UNet((32, 64, 112, 160))
        self.head = zeroed(nn.Conv2d(32, 8, 1))
        self.detail = zeroed(nn.Conv2d(32, 5 * 4, 3, padding=1))
        self.summary = zeroed(nn.Linear(160, 5))

    def forward(self, pictures: Tensor, features: Tensor) -> tuple[Tensor, Tensor]:
        """pictures: (B, 4, H, W) from `on_grey`. features: DINOv2's, or zeros to do without."""
        color, alpha = pictures[:, :3], pictures[:, 3:]
        brightness = (color.mean(1, keepdim=True) + 0.04).log()
        level = (brightness * alpha).sum((2, 3), keepdim=True) / alpha.sum((2, 3), keepdim=True).clamp_min(1)
        relative = (brightness - level) * alpha
        edges = relative - F.avg_pool2d(relative, 5, 1, 2)
        inputs = torch.cat([color * 4 - 2, alpha * 2 - 1, relative * 3, edges * 8], 1)
        x = self.stem(inputs.contiguous(memory_format=torch.channels_last))
        semantics = F.interpolate(self.semantics(features * 0.4), (x.shape[2] // 4, x.shape[3] // 4), mode="bilinear")
        x, summary = self.body(x, {2: semantics})
        maps = F.interpolate(self.head(x).float(), scale_factor=2, mode="bilinear")
        fine = F.pixel_shuffle(self.detail(x).float(), 2) * 0.3
        normals = F.normalize(maps[:, :3] + fine[:, :3] + maps.new_tensor([0, 0, 1])[:, None, None], dim=1)
        return torch.cat([normals, maps[:, 3:6] * 0.3, maps[:, 6:] + fine[:, 3:]], 1), self.summary(summary).float()
