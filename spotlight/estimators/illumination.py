"""The background's exposure and tint: how bright, and what colour, white paper on its open ground would be."""

import numpy as np

from spotlight.color import LUMA

BRIGHTEST_FLOOR = 0.85


def exposure_for_white(white: float) -> float:
    """From a picture's brightest surfaces. A dim picture is partly dim light and partly dark things."""
    return 1.2 * white / (white + 0.22)


def estimate_irradiance(linear: np.ndarray, nearness: np.ndarray, floor: np.ndarray) -> np.ndarray:
    """linear: (H, W, 3). nearness: (H, W), how much each pixel says about the object's place. floor: its colour."""
    pixels, nearness = linear.reshape(-1, 3).clip(1e-4), nearness.ravel() + 1e-6
    brightness = (pixels.max(1) + pixels @ LUMA) / 2
    near, anywhere = (
        np.quantile(brightness, 0.98, weights=nearness, method="inverted_cdf"),
        np.quantile(brightness, 0.99),
    )
    level = max(exposure_for_white(float(near**0.65 * anywhere**0.35)), float(floor.max()) / BRIGHTEST_FLOOR, 1e-3)

    # Lamps and skies lie on a line from warm to cool. Bright pixels near that line vote; grass and paint do not.
    red, green, blue = np.log(pixels).T
    warmth, greenness = red - blue, green - 0.55 * red - 0.45 * blue
    say = (
        (nearness + 0.3)
        * np.minimum(brightness, np.quantile(brightness, 0.9))
        * (pixels.max(1) < 0.98 * max(anywhere, 1))
    )
    votes = say * np.exp(-0.5 * (warmth / 0.9) ** 2 - 0.5 * (greenness / 0.2) ** 2)
    total = votes.sum() + 0.2 * say.sum() + 1e-12
    tint = np.exp(
        0.75 * (votes @ warmth) / total * np.array([0.45, 0, -0.55])
        + 0.5 * (votes @ greenness) / total * np.array([0, 1, 0])
    )
    return (level * tint / (tint @ LUMA)).astype(np.float32)
