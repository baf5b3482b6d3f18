"""How surfaces reflect: the highlight model, and how a light's share becomes its intensity."""

import math
from collections.abc import Sequence

from torch import Tensor

from shadows.light import Light

DIELECTRIC = 0.04  # reflectance head-on of plastic, paint and glaze (glTF)
LOW_SUN = 0.5  # under this sine of elevation a light stops growing to keep its share of the ground


def key_intensity(light: Light) -> float:
    """The light's shading on a surface that faces it, where open ground has shading 1."""
    return light.strength / max(light.direction[1], LOW_SUN)


def highlight(normals: Tensor, to_camera: Tensor, roughness: Tensor, light: Light) -> tuple[Tensor, Tensor]:
    """A GGX lobe relative to Lambert shading, and Schlick's Fresnel weight. Unit vectors are (3, ...)."""
    facing, lit = dot(normals, to_camera), dot(normals, light.direction)
    # The half vector's cosines follow from the others, so it is never built.
    to_half = dot(to_camera, light.direction).add_(1).mul_(0.5).clamp_min_(1e-8).sqrt_()
    along_half = (facing + lit).div_(to_half).mul_(0.5).clamp_(0, 1)
    # A broad light spreads the lobe by half its radius.
    width = roughness.clamp_min(0.1).square_().square_().add_((math.radians(light.softness) / 2) ** 2)
    rest = 1 - width
    divisor = along_half.square_().mul_(rest).sub_(1).square_()
    for cosine in (facing.clamp_(0.02, 1), lit.clamp_(0.02, 1)):
        divisor *= width.addcmul(rest, cosine.square()).sqrt_().add_(cosine)
    return width.div_(divisor), schlick(to_half)


def rough_diffuse(normals: Tensor, to_camera: Tensor, roughness: Tensor, light: Light) -> Tensor:
    """Burley's diffuse over Lambert's: rough rims glow, smooth ones dim."""
    retro = dot(to_camera, light.direction).add_(1).mul_(roughness).sub_(0.5)
    viewing, lighting = (schlick(dot(normals, each)).mul_(retro).add_(1) for each in (to_camera, light.direction))
    return viewing.mul_(lighting)


def rough_ambient(normals: Tensor, to_camera: Tensor, roughness: Tensor) -> Tensor:
    """The same under even ambient light. Over the hemisphere, the mean of Schlick's weight is 1/21."""
    facing = dot(normals, to_camera)
    return (1 + (roughness * (1 + 2 / 3 * facing) - 0.5) * schlick(facing)) * (1 + (roughness - 0.5) / 21)


def schlick(cosine: Tensor) -> Tensor:
    away = (1 - cosine).clamp_(0, 1)
    return away.square().square_().mul_(away)


def dot(a: Tensor, b: Tensor | Sequence[float]) -> Tensor:
    """Plain numbers stay so, since making a tensor of them would wait for the device."""
    if isinstance(b, Tensor):
        return (a[0] * b[0]).addcmul_(a[1], b[1]).addcmul_(a[2], b[2])
    return (a[0] * b[0]).add_(a[1], alpha=b[1]).add_(a[2], alpha=b[2])
