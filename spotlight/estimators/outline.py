"""Evening out an outline where the picture hardly shows it: white on white, or a foot in its own shadow."""

import numpy as np

from spotlight.imaging.color import to_srgb
from spotlight.imaging.planes import blurred, smoothstep
from spotlight.imaging.resizing import resized
from spotlight.io.bands import pointwise

CONTRASTS = (0.32, 0.18)  # in sRGB, across the outline: where it is left as it is, and where it is wholly evened
BENDS = (0.2, 0.12)  # likewise, for how far from half the object fills the neighbourhood, as at a corner or a wire


def evened(alpha: np.ndarray, linear: np.ndarray, sigma: float) -> np.ndarray:
    """Takes out wiggles shorter than a few `sigma`, in the pixels of `alpha`. `linear` may be smaller."""
    size = linear.shape[1], linear.shape[0]
    small, scale, srgb = resized(alpha, *size), size[0] / alpha.shape[1], to_srgb(linear)
    across = max(0.3 * sigma * scale, 0.8)
    inside, outside = (
        blurred(srgb * side[..., None], across) / (blurred(side, across)[..., None] + 1e-6)
        for side in (small, 1 - small)
    )
    soft = blurred(small, across)
    edge = (4 * soft * (1 - soft)) ** 4

    def along_edge(values: np.ndarray, reach: float) -> np.ndarray:
        return blurred(values * edge, reach * scale) / (blurred(edge, reach * scale) + 1e-6)

    faint = smoothstep(along_edge(np.abs(inside - outside).max(2), sigma), *CONTRASTS)
    straight = smoothstep(along_edge(np.abs(blurred(small, sigma * scale) - 0.5), sigma), *BENDS)
    # A broad edge is fur or blur. Across any edge, this sums to about its width in `sigma`.
    narrow = smoothstep(2.5 * along_edge(blurred(4 * small * (1 - small), sigma * scale), sigma), 1.0, 0.7)
    share = faint * straight * narrow * smoothstep(blurred(edge, sigma * scale), 0.01, 0.04)
    slope = np.float32(min(1.5 * sigma, 6))  # gives an edge as crisp as a photograph's
    return pointwise(
        lambda own, even, weight: own + weight * ((0.5 + slope * (even - 0.5)).clip(0, 1) - own),
        alpha,
        blurred(alpha, sigma),
        resized(share, *alpha.shape[::-1]),
    )
