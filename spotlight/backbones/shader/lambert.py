"""The textbook shading that the light-aware shader corrects. Training and inference both build it here."""

import torch
from torch import Tensor

from shadows.light import Light
from spotlight.shading.formula import object_shading


def lambert(direct: Tensor, normals: Tensor, floor_albedo: Tensor, light: Light) -> Tensor:
    """(3, N): direct light (N,), with a sky and a floor that nothing hides from the (N, 3) level normals."""
    upward = (1 + normals[:, 1]) / 2
    return object_shading(direct, torch.stack([upward, 1 - upward]), floor_albedo, light)
