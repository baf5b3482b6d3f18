"""Relighting that keeps a product's colour: each pixel keeps its hue, and the whole its mean lightness."""

from collections.abc import Sequence

import numpy as np

from spotlight.composite.mixing import mixed
from spotlight.composite.stretched import Stretched
from spotlight.imaging.boxes import Box, fitted, size_of
from spotlight.imaging.color import luminance, to_srgb
from spotlight.imaging.planes import as_array, as_planes, blurred
from spotlight.imaging.resizing import resized
from spotlight.lighting.guide import Relit
from spotlight.scene import Subject

GAIN_PIXELS = 400**2
SAMPLES = 4096
BLACK = 0.02  # added to both sides of the gain, or a sheen on black would multiply its noise
GAINS = (0.2, 3.0)


class TrueColor:
    """The new light as one grey gain on the photograph, exposed as the photograph was."""

    def __init__(
        self, subject: Subject, relits: Sequence[Relit], weights: Sequence[float], tint: Sequence[float], white: float
    ) -> None:
        assert subject.pixels is not None
        size, self.white, self.tint = fitted(*size_of(subject.box), GAIN_PIXELS), white, np.array(tint, np.float32)
        before, albedo, alpha = (resized(each, *size) for each in (subject.pixels, subject.albedo, subject.alpha))
        shading = resized(as_array(mixed([relit.shading for relit in relits], weights)), *size)
        highlights = resized(as_array(mixed([relit.highlights for relit in relits], weights)), *size)
        old, new = (blurred(luminance(each).clip(0), 0.7) + BLACK for each in (before, albedo * shading + highlights))
        solid = np.flatnonzero(alpha >= 0.5 * alpha.max())
        some = solid[:: max(len(solid) // SAMPLES, 1)]
        gain = (new / old / np.median((new / old).flat[some])).clip(*GAINS)
        gain *= self._exposure(before.reshape(-1, 3)[some], gain.reshape(-1, 1)[some])
        self._gain = Stretched(as_planes(gain), subject.box)

    def color(self, before: np.ndarray, box: Box) -> np.ndarray:
        return self._gained(before * self.tint, self._gain.over(box))

    def _gained(self, colors: np.ndarray, gain: np.ndarray) -> np.ndarray:
        """The brighter a colour is, the less it can gain, so nothing clips."""
        peak = np.maximum(np.maximum(colors[..., :1], colors[..., 1:2]), colors[..., 2:]).clip(0, self.white)
        return colors * (gain / (1 + (gain - 1).clip(0) * (peak / self.white) ** 2))

    def _exposure(self, colors: np.ndarray, gain: np.ndarray) -> float:
        """The factor on `gain` that leaves the mean lightness as it was, to within what the eye can tell."""

        def lightness(values: np.ndarray) -> float:
            return float(to_srgb(luminance(values).clip(0)).mean())

        low, high, wanted = 0.25, 4.0, lightness(colors) - 0.004
        for _ in range(10):
            middle = (low * high) ** 0.5
            low, high = (middle, high) if lightness(self._gained(colors, gain * middle)) < wanted else (low, middle)
        return high
