"""Emission, occlusion maps, sheen and clearcoat, over a surface that is already lit. Vectors are (3, N)."""

import math

from torch import Tensor

from shadows import coats
from shadows.light import Light
from spotlight.shading.reflectance import DIELECTRIC, dot, highlight, schlick

GRAZING = 0.2  # a pixel's mean normal at an edge seems edge-on, and a full mirror there would draw a dotted line


def occluded(own: Tensor, openness: Tensor) -> Tensor:
    """(N,): what an occlusion map leaves of the ambient light. What the shape already hides is not lost twice."""
    return (own[coats.OCCLUSION] / openness.clamp(0.05, 1)).clamp_max_(1)


def coated(
    own: Tensor, normals: Tensor, to_camera: Tensor, light: Light, key: Tensor, ambient: Tensor, around: Tensor
) -> tuple[Tensor, Tensor]:
    """What the coats leave of the surface under them (N,), and the light that they reflect (3, N).

    key and ambient are the light that falls on each point, and around is what it would mirror.
    """
    facing, sheen, coat = dot(normals, to_camera).clamp_(0.02, 1), own[coats.SHEEN], own[coats.CLEARCOAT]
    rough = own[coats.SHEEN_ROUGHNESS].clamp(0.07, 1)
    width = rough.square()
    # The share of even light that fibres reflect, fitted to the integral of `_charlie` within 0.1.
    fibres = ((1.35 - 1.07 * rough) * (1 - facing) ** (4.09 - 3.07 * rough) + 0.17 * width).clamp_max_(1)
    reflected = sheen * (key * _charlie(normals, to_camera, width, light) + ambient * fibres)

    lobe, fresnel = highlight(normals, to_camera, own[coats.COAT_ROUGHNESS], light)
    varnish = coat * (DIELECTRIC + (1 - DIELECTRIC) * schlick(facing.clamp_min(GRAZING)))
    glint = key * (coat * lobe * (DIELECTRIC + (1 - DIELECTRIC) * fresnel))
    return (1 - sheen.amax(0) * fibres) * (1 - varnish), reflected * (1 - varnish) + glint + varnish * around


def _charlie(normals: Tensor, to_camera: Tensor, width: Tensor, light: Light) -> Tensor:
    """glTF's sheen lobe (Estevez and Kulla), with Ashikhmin's visibility, relative to Lambert shading."""
    facing, lit = dot(normals, to_camera).clamp_(0.02, 1), dot(normals, light.direction).clamp_(0.02, 1)
    along_half = ((facing + lit) / (2 + 2 * dot(to_camera, light.direction)).clamp_min_(1e-6).sqrt_()).clamp_max_(1)
    spread = (2 + 1 / width) * (1 - along_half**2).clamp_min_(1e-6) ** (0.5 / width) / (2 * math.pi)
    return math.pi * spread / (4 * (facing + lit - facing * lit))
