"""Taking the old light off a photographed object. Only grey is taken off, so hue and lettering stay as they were."""

import cv2
import numpy as np
import torch

from shadows.light import Light
from shadows.raster import Buffers
from shadows.shadow_map import ShadowMaps
from shadows.triangles import Triangles
from spotlight.imaging.color import LUMA
from spotlight.imaging.filling import filled
from spotlight.imaging.planes import blurred
from spotlight.imaging.resizing import resized
from spotlight.io.bands import pointwise
from spotlight.shading.formula import Surroundings, object_shading

DARKEST_SHADING = 0.14  # dividing by less would turn a dark region into noise
FORMULA_SHARE = 0.5
BRIGHTNESS_DOUBT = 0.9
USUAL_FLOOR = 0.3


def formula_shading(surface: Buffers, caster: Triangles, light: Light) -> np.ndarray:
    """(h, w): the shading that we would give the estimated shape under its old light."""
    covered = surface.coverage > 0
    geometry = surface.points[covered], surface.normals[covered], surface.face_normals[covered]
    direct = ShadowMaps.of_light(caster, light, texels=500_000).on_surface(*geometry)
    seen = Surroundings.of(caster).seen_from_object(*geometry)
    shading = torch.zeros_like(surface.coverage)
    shading[covered] = object_shading(direct, seen, direct.new_tensor([USUAL_FLOOR]), light)[0]
    return filled(shading.cpu().numpy(), covered.cpu().numpy())


def delit(
    color: np.ndarray, log_shading: np.ndarray, highlights: np.ndarray, formula: np.ndarray, inside: np.ndarray
) -> np.ndarray:
    """Full-resolution albedo, from the network's maps of the old light and the formula's.

    The network sees the real shadows. The formula errs just as it will under the new light, so dividing by it
    cancels those errors: under its own light the object changes little. Their geometric mean beats either.
    """
    shading = np.exp(log_shading) ** (1 - FORMULA_SHARE) * blurred(formula, 0.5) ** FORMULA_SHARE
    # The network takes a pale object for a brightly lit one, which would leave it too dark under any other light.
    shading /= max(float(np.quantile(shading[inside], 0.9)), 1) ** BRIGHTNESS_DOUBT
    shading, highlights = (
        resized(plane, *color.shape[1::-1]) for plane in (np.hypot(shading, DARKEST_SHADING), highlights)
    )
    return pointwise(_unshaded, color, shading, highlights)


def _unshaded(color: np.ndarray, shading: np.ndarray, highlights: np.ndarray) -> np.ndarray:
    red, green, blue = cv2.split(color)
    darkest = np.minimum(np.minimum(red, green), blue).clip(0)
    white = np.minimum((highlights - 0.05).clip(0, 0.6) * (color @ LUMA), 0.8 * darkest)
    return cv2.merge([(channel - white) / shading for channel in (red, green, blue)])


def with_detail(albedo: np.ndarray, color: np.ndarray, coverage: np.ndarray) -> np.ndarray:
    """A generated albedo smears lettering, so only its broad ratio to the picture is used."""
    weight, sigma = coverage[..., None] + 1e-4, max(coverage.shape) / 200
    seen = resized(color, *coverage.shape[::-1]).clip(0) + 1e-3
    ratio = blurred(albedo * weight, sigma) / blurred(seen * weight, sigma)
    return color * resized(ratio.clip(0, 1 / DARKEST_SHADING), *color.shape[1::-1])
