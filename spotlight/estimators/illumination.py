"""The background's exposure and tint: how bright, and what colour, white paper on its open ground would be."""

import numpy as np

from spotlight.imaging.color import LUMA

BRIGHTEST_ALBEDO = 0.85
USUAL_EXPOSURE = 0.58  # a scene at least this bright does not dim a cutout, unless the cutout would glow in it
WARM = np.array([0.45, 0, -0.55], np.float32)  # in log RGB, the line from cool to warm on which lamps and skies lie
GREEN = np.array([0, 1, 0], np.float32)


def estimate_irradiance(linear: np.ndarray, nearness: np.ndarray, floor: np.ndarray, variety: float) -> np.ndarray:
    """linear: (H, W, 3). nearness: (H, W), how much each pixel says about the object's place. floor: its colour.

    variety: from 0 to 1, how sure it is that the picture has something pale in it.
    """
    pixels, nearness = linear.reshape(-1, 3).clip(1e-4), nearness.ravel() + 1e-6
    brightness = (pixels.max(1) + pixels @ LUMA) / 2
    brightness *= (pixels[:, 1] / pixels[:, ::2].max(1)).clip(1, 1.7)  # plants are dark under any light
    # Windows, lamps and patches of sun are far brighter than lit white; they must not count as it.
    usual, bright = np.quantile(brightness, (0.6, 0.95), weights=nearness, method="inverted_cdf")
    white = float(np.sqrt(1.3 * bright * min(1.3 * bright, 2.5 * usual)))
    # A dim picture is partly dim light and partly dark things.
    level = 1.05 * white / (white + 0.16)
    level += variety * min(1.35 * white - level, 0)
    level = max(level, float(floor.max()) / BRIGHTEST_ALBEDO, 1e-3)
    return level * _tint(*_color_cast(pixels, nearness + 0.1))


def own_irradiance(reflected: np.ndarray, scene: np.ndarray) -> np.ndarray:
    """The light that a cutout's (N, 3) unshaded colours were taken under, as far as it matters in `scene`.

    A cutout that is already as dim or as warm as the scene is not dimmed or warmed again; none is brightened.
    """
    pixels = reflected.clip(1e-4)
    white = float(np.quantile(pixels @ LUMA, 0.95))
    level = max(float(scene @ LUMA), USUAL_EXPOSURE, min(white / BRIGHTEST_ALBEDO, 1))
    wanted = float(np.log((scene[0] + 1e-6) / (scene[2] + 1e-6)))
    warmth = np.clip(_color_cast(pixels, np.ones(len(pixels)))[0], min(0.7 * wanted, 0), max(0.7 * wanted, 0))
    return level * _tint(warmth, 0)


def _color_cast(pixels: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """The light's warmth and greenness. Bright, nearly neutral pixels have most say; grass and paint have none."""
    red, green, blue = np.log(pixels).T
    warmth, greenness, brightness = red - blue, green - 0.55 * red - 0.45 * blue, pixels.max(1)
    clipped = (brightness > 0.98) & (brightness <= 1)
    say = weights * np.minimum(brightness, np.quantile(brightness, 0.9)) * ~clipped
    say = say / (1 + (warmth / 0.5) ** 2) ** 1.5
    votes = say * np.exp(-0.5 * (greenness / 0.25) ** 2)
    total = votes.sum() + 0.1 * say.sum() + 1e-12
    mean = float(votes @ warmth / total)
    # The stronger a cast, the more of it is the things' own colour.
    return 0.8 * mean / (1 + abs(mean)), 0.4 * float(votes @ greenness / total)


def _tint(warmth: float, greenness: float) -> np.ndarray:
    tint = np.exp(warmth * WARM + greenness * GREEN)
    return (tint / (tint @ LUMA)).astype(np.float32)
