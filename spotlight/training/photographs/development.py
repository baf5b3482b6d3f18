"""What a camera and its files do to light: white balance, tone curve, clipping, sharpening, noise and JPEG."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from spotlight.imaging.color import LUMA, to_linear, to_srgb
from spotlight.training.datasets import Sample

BRIGHTEST = 8.0
_LINEAR = np.linspace(0, 1, 2048, dtype=np.float32) ** 2 * BRIGHTEST


@dataclass(frozen=True, eq=False)
class Development:
    matrix: np.ndarray  # (3, 3): exposure, white balance and saturation
    curve: np.ndarray  # the coded value of each of `_LINEAR`
    sharpening: float  # under 0, a blur
    noise: float
    quality: int | None
    seed: int  # pictures of one shoot share their noise, so that only the light differs

    @classmethod
    def random(cls, rng: Generator, exposure: float) -> Development:
        plain = rng.random() < 0.25
        saturation = 1 if plain else rng.uniform(0.95, 1.25)
        balance = np.exp(rng.normal(0, 0.07) * np.array([1, 0, -1.2]))
        matrix = (saturation * np.eye(3) + (1 - saturation) * LUMA) * balance * exposure
        coded = to_srgb(_LINEAR.clip(0, 1))
        if not plain:
            shoulder = rng.uniform(1.6, 7)
            coded = to_srgb((_LINEAR / (1 + _LINEAR**shoulder) ** (1 / shoulder) * rng.uniform(1, 1.2)).clip(0, 1))
            coded = _contrasted(coded, rng.uniform(-0.1, 0.6))
        quality = int(rng.integers(72, 98)) if rng.random() < 0.6 else None
        noise = rng.choice([0.001, 0.004, 0.01], p=[0.45, 0.4, 0.15])
        return cls(matrix.astype(np.float32), coded, rng.uniform(-0.3, 0.7), noise, quality, int(rng.integers(1 << 32)))

    def toned(self, linear: np.ndarray) -> np.ndarray:
        """(H, W, 3) coded floats, each from its own pixel alone."""
        exposed = cv2.transform(np.ascontiguousarray(linear, np.float32), self.matrix / np.float32(BRIGHTEST))
        return self.curve.take((np.sqrt(exposed.clip(0, 1)) * (len(_LINEAR) - 1) + 0.5).astype(np.int32))

    def clean(self, linear: np.ndarray) -> np.ndarray:
        coded = self.toned(linear)
        return cv2.addWeighted(coded, 1 + self.sharpening, cv2.GaussianBlur(coded, (5, 5), 0.8), -self.sharpening, 0)

    def saved(self, clean: np.ndarray) -> np.ndarray:
        """8-bit levels."""
        grain = np.random.default_rng(self.seed).random(clean.shape, np.float32) - 0.5
        levels = as_levels(clean + grain * np.float32(3.5 * self.noise))
        if self.quality is None:
            return levels
        file = cv2.imencode(".jpg", levels[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, self.quality])[1]
        return cv2.imdecode(file, cv2.IMREAD_COLOR_RGB)


def vivid_edit(rng: Generator) -> Callable[[np.ndarray], np.ndarray]:
    """Of coded values: more contrast and colour, with some channels crushed and some clipped."""
    gain, contrast, saturation = np.exp(rng.normal(0.03, 0.1)), rng.uniform(0.1, 0.8), rng.uniform(1, 1.35)
    matrix = (saturation * np.eye(3) + (1 - saturation) * LUMA).astype(np.float32)
    return lambda coded: (_contrasted((coded * np.float32(gain)).clip(0, 1), contrast) @ matrix.T).clip(0, 1)


def _contrasted(coded: np.ndarray, amount: float) -> np.ndarray:
    return coded + amount * (coded * coded * (3 - 2 * coded) - coded)


def regraded(shoot: Sample, rng: Generator) -> Sample:
    graded = vivid_edit(rng)
    left, _, right, bottom = shoot["crop"]
    ground = to_linear(np.array(shoot["pictures"][-1, bottom - 50 : bottom, left:right])).mean((0, 1))
    shaded, lit = (to_linear(graded(to_srgb(each))) + 1e-3 for each in (ground * shoot["shade"], ground))
    return shoot | {"pictures": as_levels(graded(shoot["pictures"] / np.float32(255))), "shade": shaded / lit}


def as_levels(coded: np.ndarray) -> np.ndarray:
    return (coded * 255 + 0.5).clip(0, 255).astype(np.uint8)
