"""A `Light` as the environment map that the SpotLight paper gives to methods that need one."""

import numpy as np

from shadows.errors import InputError
from shadows.light import Light
from spotlight.io import Source, read_picture
from spotlight.io.checks import checked_integer, checked_number
from spotlight.shading.reflectance import key_intensity

SHARPNESS = 300.0  # the paper's λ


def environment_map(light: Light, background: Source, width: int = 512, k: float | None = None) -> np.ndarray:
    """(width / 2, width, 3) linear radiance: c_light·exp(λ(ω·v − 1)) + c_amb. The camera looks toward its centre.

    c_amb is the background's mean colour, and c_light is k times that colour at unit length. The paper gives no k;
    the default makes the light's share of open ground its `strength`.
    """
    width = checked_integer("width", width, 128, 8192) // 2 * 2
    ambient = read_picture(background, "background").linear().mean((0, 1), dtype=np.float64)
    if (length := np.linalg.norm(ambient)) == 0:
        raise InputError("The background is black, so it gives the light no colour. Pass the scene's own picture.")
    if k is None:
        if light.strength == 1:
            raise InputError(
                "A strength of 1 leaves no ambient light, and this map always has some. Lower it, or give k."
            )
        # Head-on, the lobe gives an irradiance of 2π/λ times its peak, and the ambient light π times its own.
        k = float(length * SHARPNESS / 2 * key_intensity(light) / (1 - light.strength))
    peak = checked_number("k", k, 0, np.inf) * ambient / length * light.color
    steps = (np.arange(width) + 0.5) * 2 * np.pi / width
    azimuth, elevation = -steps, np.pi / 2 - steps[: width // 2, None]
    x, y, z = light.direction
    cosine = np.cos(elevation) * (x * np.sin(azimuth) + z * np.cos(azimuth)) + y * np.sin(elevation)
    return (np.exp(SHARPNESS * (cosine - 1))[..., None] * peak + ambient).astype(np.float32)
