"""How much of a picture's brightness is light, and how much is paint.

Places of one hue that face the same way are taken for one material. A broad change within it is a shadow or falloff, if
it stands out from the material's own texture. Between materials brightness says little, except that walls are pale.
"""

import numpy as np

from spotlight.imaging.color import luminance
from spotlight.imaging.filling import filled
from spotlight.imaging.planes import blurred
from spotlight.imaging.resizing import resized

TEXTURE = 0.008  # of the picture's width: finer detail is paint
# How far apart two places may be in hue, in normal and in the picture, and still be taken for one material.
HUE, TURN, DISTANCE = 0.06, 0.35, 0.5
WITHIN = 0.8  # the share of a clear change within a material that is light
BRIGHTER = 0.25  # than its material, in log brightness: any more is a pale thing of the same hue
FAINT, GRAIN = 0.08, 4.0  # a change in log brightness is clear above the first, plus the second times the texture's
# An upright surface of the usual albedo has this log shading, and this share of any further brightness is light.
USUAL_ALBEDO, UPRIGHT, PALE = 0.35, -0.22, 0.25
LIMITS = (0.12, 3.0)
WITNESSES, PLACES = (32, 24), (128, 96)


def estimate_shading(linear: np.ndarray, normals: np.ndarray, visible: np.ndarray) -> np.ndarray:
    """(h, w), where open ground has 1. `linear` is the picture over that ground's light; normals are in level axes."""
    linear, width = filled(linear.clip(0), visible) + 0.003, linear.shape[1]
    broad = blurred(linear, TEXTURE * width)
    level = np.log(luminance(broad))
    y, x = np.meshgrid(*(np.linspace(0, 1, side, dtype=np.float32) for side in level.shape), indexing="ij")
    hue = np.log(broad) - level[..., None]
    usual = _usual(level, np.dstack([hue / HUE, normals / TURN, x / DISTANCE, y / DISTANCE]))
    # The root keeps a few strong edges from passing for texture.
    texture = blurred(np.sqrt(np.abs(np.log(luminance(linear)) - level)), 4 * TEXTURE * width) ** 2
    change = np.minimum(level - usual, BRIGHTER)
    change *= change**2 / (change**2 + (FAINT + GRAIN * texture) ** 2)
    upright = (1 - normals[..., 1].clip(0)) * (UPRIGHT + PALE * (usual - np.log(USUAL_ALBEDO)))
    return np.exp(WITHIN * change + upright).clip(*LIMITS).astype(np.float32)


def _usual(level: np.ndarray, features: np.ndarray) -> np.ndarray:
    """For each place, the log brightness of the places like it. Bright ones count for more, as they are unshadowed."""
    own, others = (resized(features, *size).reshape(-1, features.shape[2]) for size in (PLACES, WITNESSES))
    levels = resized(level, *WITNESSES).ravel()
    likeness = own @ others.T - (others**2).sum(1) / 2 + levels
    weights = np.exp((likeness - likeness.max(1, keepdims=True)).clip(-30))
    return resized((weights @ levels / weights.sum(1)).reshape(PLACES[::-1]), *level.shape[::-1])
