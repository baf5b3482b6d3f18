"""The renderer's inner loops: compiled for the CPU, and their twins in plain PyTorch for any other device.

The compiled ones are shaped for the vectoriser: points by columns, few branches, and unsigned indices, which spare
numba's check for negative ones.
"""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from shadows.kernels import any_device, cpu_draw, cpu_light


@dataclass(frozen=True)
class Kernels:
    """`any_device` describes each."""

    draw_faces: Callable[..., tuple[Tensor, Tensor]]
    extents: Callable[..., Tensor]
    draw_maps: Callable[..., Tensor]
    received_light: Callable[..., tuple[Tensor, Tensor]]


COMPILED = Kernels(cpu_draw.draw_faces, cpu_draw.extents, cpu_draw.draw_maps, cpu_light.received_light)
TWINS = Kernels(any_device.draw_faces, any_device.extents, any_device.draw_maps, any_device.received_light)


def kernels_for(device: torch.device) -> Kernels:
    return COMPILED if device.type == "cpu" else TWINS
