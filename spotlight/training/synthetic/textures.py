"""Random colours, prints and floors, as linear RGB."""

import string

import cv2
import numpy as np
from numpy.random import Generator

from spotlight.imaging.color import to_linear


def random_color(rng: Generator, saturation: float = 1.0) -> np.ndarray:
    tint = rng.random(3) ** rng.choice([0.1, 0.5, 1.2])
    tint = 1 + saturation * (tint / tint.max() - 1)
    return to_linear((tint * (0.12 + 0.85 * rng.beta(1.7, 1.1))).astype(np.float32))


def noise(rng: Generator, size: int, slope: float, stretch: float = 1.0) -> np.ndarray:
    """Tileable noise of unit spread whose amplitude falls as frequency^-slope."""
    frequency = np.hypot(np.fft.fftfreq(size)[:, None] * stretch, np.fft.rfftfreq(size)) + rng.uniform(1, 6) / size
    field = np.fft.irfft2(np.fft.rfft2(rng.standard_normal((size, size), np.float32)) * frequency**-slope)
    return ((field - field.mean()) / field.std()).astype(np.float32)


def grain(rng: Generator, size: int, contrast: float) -> np.ndarray:
    """A multiplier like wood, cloth, stone or gravel."""
    field = noise(rng, size, rng.uniform(0.2, 1.5), rng.choice([1, 1, 1, 8, 0.12]))
    return np.exp(field * contrast * rng.random())[..., None]


def draw_print(rng: Generator, canvas: np.ndarray, marks: int) -> None:
    """Labels, bands, spots and lettering: flat colour that must not be read as relief or shadow."""
    size = len(canvas)
    for _ in range(marks):
        color, kind = random_color(rng).tolist(), rng.integers(6)
        x, y, width, height = rng.integers(2, [size, size, size // 2, size // 2]).tolist()
        if kind == 0:
            cv2.rectangle(canvas, (x - width, y - height), (x + width // 2, y + height // 2), color, -1)
        elif kind == 1:
            canvas[y : y + height // 2 + 1] = color
        elif kind == 2:
            cv2.ellipse(canvas, (x, y), (width // 3, height // 3), rng.uniform(0, 180), 0, 360, color, -1)
        elif kind == 3:
            cv2.polylines(canvas, [rng.integers(0, size, (3, 2), np.int32)], False, color, int(rng.integers(1, 7)))
        else:
            letters, scale = np.zeros((size, size), np.uint8), rng.uniform(0.3, 1.3) * size / 128
            for line in range(rng.integers(1, 5)):
                word = "".join(rng.choice(list(string.ascii_letters + "  "), 8))
                origin = (x - size // 3, y + int(line * 28 * scale))
                cv2.putText(letters, word, origin, cv2.FONT_HERSHEY_SIMPLEX, scale, 255, int(rng.integers(1, 4)))
            canvas[letters > 127] = color


def object_texture(rng: Generator, size: int = 128) -> np.ndarray:
    canvas = np.tile(random_color(rng), (size, size, 1))
    if rng.random() < 0.22:
        patches = noise(rng, size, rng.uniform(1.3, 2.5)) - rng.uniform(0, 1.2)
        canvas += np.clip(patches * rng.uniform(0.5, 8), 0, 1)[..., None] * (random_color(rng) - canvas)
    if rng.random() < 0.4:
        draw_print(rng, canvas, int(rng.integers(1, 9)))
    return np.clip(canvas * grain(rng, size, rng.choice([0.0, 0.03, 0.12, 0.4])), 0.004, 0.95)


def floor_texture(rng: Generator, size: int = 256) -> np.ndarray:
    canvas = np.tile(random_color(rng, rng.random() ** 0.5), (size, size, 1))
    kind = rng.random()
    if kind < 0.35:  # tiles or planks, each its own shade
        rows, columns = rng.choice([2, 4, 8, 16], 2)
        shades = np.exp(rng.normal(0, rng.choice([0.02, 0.1, 0.2, 0.5]), (rows, columns, 1))).astype(np.float32)
        canvas *= shades.repeat(size // rows, 0).repeat(size // columns, 1)
        joint = np.arange(size) % (size // np.array([[rows], [columns]])) < rng.integers(0, 4)
        canvas[joint[0][:, None] | joint[1]] *= rng.uniform(0.25, 1.5)
    elif kind < 0.55:  # marble
        veins = np.exp(-np.abs(noise(rng, size, rng.uniform(1.3, 1.9))) * rng.uniform(3, 14))[..., None]
        veins *= np.clip(noise(rng, size, 1.3) * 0.5 + 0.6, 0, 1)[..., None]
        canvas = canvas * rng.choice([0.15, 1]) * (1 - veins) + veins * random_color(rng, 0.2)
    elif kind < 0.65:
        draw_print(rng, canvas, int(rng.integers(1, 6)))
    contrast = rng.choice([0.02, 0.2, 0.4, 0.8])
    return np.clip(canvas * grain(rng, size, contrast) * grain(rng, size, contrast / 3), 0.003, 0.95)
