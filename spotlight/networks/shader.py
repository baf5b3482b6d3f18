"""The neural shader: a U-Net from scene buffers to diffuse illumination (after Nalbach et al., Deep Shading)."""

from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from spotlight.networks.unet import zeroed

BUFFER_CHANNELS = 7  # normals, log depth, reflectance
LIGHT_CHANNELS = 9
DARKEST = 0.02  # keeps the logarithm of black finite


def tone_mapped(linear: Tensor) -> Tensor:
    return linear / (1 + linear)


def light_planes(toward: Tensor, strength: Tensor, shadow: Tensor, casters: Tensor, lambert: Tensor) -> Tensor:
    """What the light-aware shader is told besides the buffers, as (B, 9, h, w).

    toward: (B, 3), in the normals' axes. strength: (B, 1). shadow and casters, the mask of what casts it:
    (B, 1, h, w). lambert: (B, 3, h, w), the textbook shading that follows from the light and that shadow.
    """
    constants = torch.cat([toward, 2 * strength - 1], 1)[..., None, None].expand(-1, -1, *shadow.shape[2:])
    return torch.cat([constants, shadow, casters, torch.log(lambert.clamp_min(0) + DARKEST)], 1)


class ShaderNet(nn.Module):
    def __init__(self, width: int = 32, light_aware: bool = True) -> None:
        super().__init__()
        widths = [width, 2 * width, 4 * width, 8 * width]
        inputs = BUFFER_CHANNELS + light_aware * LIGHT_CHANNELS
        self.encoders = nn.ModuleList(_convolutions(*pair) for pair in pairwise([inputs, *widths]))
        self.ups = nn.ModuleList(nn.Conv2d(2 * fine, fine, 1) for fine in widths[2::-1])
        self.decoders = nn.ModuleList(_convolutions(2 * fine, fine) for fine in widths[2::-1])
        self.head = zeroed(nn.Conv2d(width, 3, 1))

    def forward(self, buffers: Tensor, light: Tensor | None = None) -> Tensor:
        """Linear illumination (B, 3, h, w), with sides that are multiples of 8.

        The head gives its logarithm, so tone-mapping it is a sigmoid. With a light, it corrects the Lambert shading.
        """
        x = buffers if light is None else torch.cat([buffers, light], 1)
        skips: list[Tensor] = []
        for encoder in self.encoders:
            skips.append(encoder(F.max_pool2d(skips[-1], 2) if skips else x.to(memory_format=torch.channels_last)))
        x = skips.pop()
        for up, decoder in zip(self.ups, self.decoders, strict=True):
            x = decoder(torch.cat([skips.pop(), F.interpolate(up(x), scale_factor=2.0)], 1))
        return (self.head(x).float() + (0 if light is None else light[:, -3:])).clamp_max(10).exp()


def _convolutions(inputs: int, outputs: int) -> nn.Sequential:
    first, second = nn.Conv2d(inputs, outputs, 3, padding=1), nn.Conv2d(outputs, outputs, 3, padding=1)
    for layer in (first, second):  # there are no norm layers, so the signal must keep its size by itself
        nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
    return nn.Sequential(first, nn.ReLU(inplace=True), second, nn.ReLU(inplace=True))
