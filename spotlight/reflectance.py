"""How surfaces reflect: the highlight model, and how a light's share becomes its intensity."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from shadows.light import Light

DIELECTRIC = 0.04  # reflectance head-on of plastic, paint and glaze (glTF)
LOW_SUN = 0.5  # under this sine of elevation a light stops growing to keep its share of the ground


def key_intensity(light: Light) -> float:
    """The light's shading on a surface that faces it, where open ground has shading 1."""
    return light.strength / max(light.direction[1], LOW_SUN)


def highlight(normals: Tensor, to_camera: Tensor, roughness: Tensor, light: Light) -> tuple[Tensor, Tensor]:
    """A GGX lobe relative to Lambert shading, and Schlick's Fresnel weight. Vectors are (3, ...)."""
    toward = normals.new_tensor(light.direction).view(3, *[1] * (normals.dim() - 1))
    half = to_camera + toward
    half = half * dot(half, half).clamp_min(1e-8).rsqrt()
    facing, lit = dot(normals, to_camera).clamp(0.02, 1), dot(normals, toward).clamp(0.02, 1)
    # A broad light spreads the lobe by half its radius.
    width = roughness.clamp_min(0.1).square().square() + (math.radians(light.softness) / 2) ** 2
    lobe = width / (dot(normals, half).clamp(0, 1).square() * (width - 1) + 1).square()
    for cosine in (facing, lit):
        lobe = lobe / (cosine + (width + (1 - width) * cosine.square()).sqrt())
    return lobe, schlick(dot(half, toward))


def rough_diffuse(normals: Tensor, to_camera: Tensor, roughness: Tensor, light: Light) -> tuple[Tensor, Tensor]:
    """Burley's diffuse over Lambert's, for the light and for even ambient light: rough rims glow, smooth ones dim."""
    toward = normals.new_tensor(light.direction).view(3, *[1] * (normals.dim() - 1))
    viewing, lighting = schlick(dot(normals, to_camera)), schlick(dot(normals, toward))
    retro = roughness * (1 + dot(to_camera, toward))
    direct = (1 + (retro - 0.5) * viewing) * (1 + (retro - 0.5) * lighting)
    retro = roughness * (1 + 2 / 3 * dot(normals, to_camera))  # its mean over the hemisphere; Schlick's is 1/21
    return direct, (1 + (retro - 0.5) * viewing) * (1 + (roughness - 0.5) / 21)


def schlick(cosine: Tensor) -> Tensor:
    away = F.relu(1 - cosine).clamp_max(1)
    return away.square().square() * away


def dot(a: Tensor, b: Tensor) -> Tensor:
    return torch.addcmul(torch.addcmul(a[0] * b[0], a[1], b[1]), a[2], b[2])
