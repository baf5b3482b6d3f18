"""Inserted pieces, as the picture's camera would have recorded them."""

import numpy as np
from torch import Tensor

from spotlight.composite.figure import Figure
from spotlight.estimators.film import Film
from spotlight.imaging.boxes import Box, grown, size_of, slices
from spotlight.imaging.color import luminance, to_linear, to_srgb
from spotlight.imaging.planes import blurred
from spotlight.scene import Scene

LEAST_BLUR = 0.3  # pixels
SHOULDER = 0.7  # of a faded white, where tones start to roll off
MIDDLE = 0.4  # the reflectance whose brightness a steeper curve leaves as it is
GRAIN_TILE = 512


def steepened(ratio: Tensor, contrast: float) -> Tensor:
    """Nearly `ratio` to the power of 1 + `contrast`, and exactly 1 where it is 1."""
    return (ratio - 1).mul_(1.5 * contrast).add_(1).mul_(ratio)


class Filmed:
    def __init__(self, figure: Figure, scene: Scene, film: Film, scale: float) -> None:
        """`scale` is that of this picture to the one that was measured."""
        self._figure, self._film, self._blurred = figure, film, None
        self.box, self.alpha = figure.box, figure.alpha
        self._grain, self._middle = None, MIDDLE * scene.stage.irradiance.mean().item()
        if film.grain or film.color_grain:
            noise = np.random.default_rng(0).standard_normal((GRAIN_TILE, GRAIN_TILE, 4), np.float32)
            self._grain = (noise[..., :1] * film.grain + noise[..., 1:] * film.color_grain) * np.float32(scale)
        if (blur := film.blur * scale) > LEAST_BLUR:
            self.box = grown(figure.box, int(3 * blur) + 1, scene.camera.width, scene.camera.height)
            own = np.zeros((*size_of(self.box)[::-1], 4), np.float32)
            alpha = figure.alpha[..., None]
            own[slices(figure.box, self.box)] = np.dstack([figure.color(figure.box) * alpha, alpha])
            own = blurred(own, blur)
            self.alpha = np.where(own[..., 3] > 0.002, own[..., 3], 0).clip(0, 1)
            self._blurred = own[..., :3] / np.maximum(own[..., 3:], 1e-9)

    def color(self, box: Box) -> np.ndarray:
        color = self._figure.color(box) if self._blurred is None else self._blurred[slices(box, self.box)].copy()
        black, white = np.array(self._film.black, np.float32), self._film.white
        if self._film.contrast:
            color *= ((luminance(color).clip(0)[..., None] + 0.005) / self._middle).clip(max=1.5) ** self._film.contrast
        if white < 1:
            knee = SHOULDER * white
            color = np.minimum(color, knee + (white - knee) * np.tanh((color - knee).clip(0) / (white - knee)))
        color += black * (1 - color / white).clip(0)
        if self._grain is None:
            return color
        rows, columns = (np.arange(box[axis], box[axis + 2]) % GRAIN_TILE for axis in (1, 0))
        coded = to_srgb(color.clip(0, 1))
        return color + (to_linear((coded + self._grain[rows][:, columns]).clip(0, 1)) - to_linear(coded))
