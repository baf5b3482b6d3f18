"""What a material has besides colour, roughness and metal: the channels of `Buffers.coats`."""

import torch
from torch import Tensor

from shadows.mesh import Material

EMISSION, SHEEN = slice(0, 3), slice(3, 6)
OCCLUSION, CLEARCOAT, COAT_ROUGHNESS, SHEEN_ROUGHNESS = 6, 7, 8, 9
SHINE = 10  # scales all reflections: 0 on an unlit surface, and 1 ÷ opacity on glass, whose reflections do not fade
CHANNELS = 11

HEAD_ON = 0.04  # what glass reflects
FROSTING = 0.7  # of the light through wholly rough glass is scattered, and shows nothing of what is behind
BEHIND = 0.6  # a usual background's reflectance, which tinted glass is taken to colour


def factors(material: Material) -> list[float]:
    roughnesses = material.clearcoat_roughness, material.sheen_roughness
    return [*material.emission, *material.sheen, 1.0, material.clearcoat, *roughnesses, float(not material.unlit)]


def as_glass(finish: Tensor, transmission: Tensor, facing: Tensor) -> tuple[Tensor, Tensor]:
    """The albedo (N, 3) and opacity (N, 1) of a surface that is laid over the background as glass would be.

    It lets through what all three colours have in common, and shows the rest as its own colour. Nothing is refracted.
    """
    color, roughness, metallic = finish.split([3, 1, 1], 1)
    through = transmission * (1 - metallic) * (1 - FROSTING * roughness**2)
    common = color.amin(1, keepdim=True).clamp(0, 1)
    opacity = 1 - through * common * (1 - HEAD_ON) * (1 - (1 - facing.abs().clamp_max(1)) ** 5)
    return torch.lerp(color, (color - common) * BEHIND, through) / opacity, opacity
