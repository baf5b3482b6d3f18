"""An HDR panorama, reduced to a few lights and the ambient light that is left."""

from dataclasses import replace

import numpy as np

from shadows.errors import InputError
from shadows.files import PathLike
from shadows.light import MAX_SOFTNESS, Light
from spotlight.imaging.color import LUMA
from spotlight.io import Picture, read_picture
from spotlight.io.reading import finite_range, label_of

WIDTH = 256
MOST_LIGHTS = 4
LEAST_SHARE = 0.04  # of all the light: a weaker source is left to the ambient light
REACH = 30.0  # degrees: what lies within this of a source's centre belongs to it
AMBIENT_QUANTILE = 0.6


def read_panorama(source: PathLike | np.ndarray) -> np.ndarray:
    """A small linear copy of an equirectangular file, or of an (H, 2H, 3) array of linear floats."""
    label = label_of(source, "light_dir")
    if isinstance(source, np.ndarray):
        if source.dtype.kind != "f" or source.shape[2] != 3 or not source.size:
            raise InputError(f"{label} is {source.dtype} of shape {source.shape}. Pass (H, 2H, 3) linear floats.")
        finite_range(source, label)
        picture = Picture.from_linear(source)
    else:
        picture = read_picture(source, "light_dir")
        if not picture.is_hdr:
            raise InputError(f"{label} is not HDR, so its lights are clipped. Pass an .exr or .hdr panorama.")
    if abs(picture.width / picture.height - 2) > 0.1:
        raise InputError(f"{label} is {picture.width}×{picture.height}. Pass an equirectangular panorama, 2:1.")
    radiance = picture.preview(WIDTH, WIDTH // 2).clip(0)
    if not radiance[: WIDTH // 4].any():
        raise InputError(f"{label} is black above the horizon, so it lights nothing. Is it upside down?")
    return radiance


def panorama_lights(radiance: np.ndarray) -> tuple[list[Light], list[float]]:
    """Lights, strongest first, and their weights. The panorama's centre is what the camera looks toward.

    Each light has the strength of all together, so that their weighted mix gives each its own share of the ground.
    """
    directions, areas = _sky(radiance.shape[1])
    sky = radiance[: len(radiance) // 2].reshape(-1, 3).astype(np.float64)
    level, to_ground = sky @ LUMA, areas * directions[:, 1]
    ground = to_ground @ sky
    white = np.maximum(ground / (ground @ LUMA), 1e-3)
    ambient = np.quantile(level, AMBIENT_QUANTILE, weights=areas, method="inverted_cdf")
    excess = (level - ambient).clip(0)
    # Sources are picked by their power, not by what the ground gets of it: a low sun still shapes the object.
    centres, near = directions[::37], np.cos(np.radians(REACH))
    neighbours = (centres @ directions.T > near).astype(np.float32)
    lights, shares = [], []
    for _ in range(MOST_LIGHTS):
        power, centre = excess * areas, centres[(neighbours @ (excess * areas).astype(np.float32)).argmax()]
        for _ in range(3):
            members = directions @ centre > near
            mean = (power * members) @ directions
            centre = mean / max(np.linalg.norm(mean), 1e-30)
        own = power * members
        if own.sum() < LEAST_SHARE * (areas @ level):
            break
        # The mean direction over a disc of radius r has length (1 + cos r) / 2.
        softness = np.degrees(np.arccos(np.clip(2 * np.linalg.norm(mean) / own.sum() - 1, -1, 1)))
        color = (own / np.maximum(level, 1e-30)) @ sky / white
        look = {"softness": min(softness, MAX_SOFTNESS), "color": tuple(color / (color @ LUMA))}
        lights.append(replace(Light.toward(centre), **look))
        shares.append(float((excess * members) @ to_ground / (ground @ LUMA)))
        excess = excess * ~members
    if not lights:  # an even sky
        return [Light(0, 90, MAX_SOFTNESS, strength=0)], [1.0]
    total, order = sum(shares), np.argsort(shares)[::-1]
    return [replace(lights[i], strength=min(total, 1)) for i in order], [shares[i] / total for i in order]


def _sky(width: int) -> tuple[np.ndarray, np.ndarray]:
    """The directions (N, 3) and relative solid angles (N,) of the upper half's pixels."""
    turn = 2 * np.pi / width
    azimuth, elevation = np.meshgrid(-(np.arange(width) + 0.5) * turn, np.pi / 2 - (np.arange(width // 4) + 0.5) * turn)
    level = np.cos(elevation)
    directions = np.stack([np.sin(azimuth) * level, np.sin(elevation), np.cos(azimuth) * level], -1)
    return directions.reshape(-1, 3), level.ravel()
