"""What real ground has and a shoot's lacks: paint, folds, glare and edges. They are drawn on the finished pictures."""

import cv2
import numpy as np
from numpy.random import Generator

from spotlight.imaging.color import DISPLAY_GAMMA
from spotlight.imaging.planes import blurred
from spotlight.training.synthetic.textures import noise, random_color


def dressed(rng: Generator, pair: np.ndarray, alpha: np.ndarray) -> tuple[np.ndarray, float]:
    """`pair` is (2, n, n, 3), coded: a photograph, and the same with no shadow. The object, under `alpha`, stays.

    Also returns the power that their levels were raised to.
    """
    ground = pair
    for share, change in ((0.3, _painted), (0.15, _folded), (0.15, _glaring), (0.25, _on_a_block)):
        if rng.random() < share:
            ground = change(rng, ground, alpha).clip(0, 1)
    power, gain = np.exp(rng.normal(0, 0.14)), np.exp(rng.normal(0, 0.08) + rng.normal(0, 0.025, 3))
    pair = (ground + alpha[..., None] * (pair - ground)).clip(0) ** np.float32(power) * gain.astype(np.float32)
    return pair.clip(0, 1), float(power)


def _painted(rng: Generator, pair: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """Lines and patches, as on a rug, a court or a map. The shadow runs on across them."""
    side = 2 * len(alpha)
    gain = np.full((side, side, 3), rng.choice([1, rng.uniform(0.3, 1)]), np.float32)
    for _ in range(rng.integers(1, 12)):
        color = np.exp(rng.normal(-0.1, 0.45) + rng.normal(0, rng.choice([0.02, 0.2]), 3)).tolist()
        path = rng.uniform(0, side, 2) + rng.normal(0, (0.25 * side, 0.1 * side), (4, 2)).cumsum(0)
        if rng.random() < 0.25:
            cv2.fillPoly(gain, [path.astype(np.int32)], color)
        else:
            cv2.polylines(gain, [path.astype(np.int32)], False, color, int(rng.integers(1, 7)))
    return pair * cv2.resize(gain, alpha.shape, interpolation=cv2.INTER_AREA)


def _folded(rng: Generator, pair: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """Cloth, sand and rock shade themselves."""
    creases = np.abs(noise(rng, len(alpha), rng.uniform(2.2, 3.2), rng.choice([1, 0.4, 2.5])))
    slope = np.gradient(blurred(creases, rng.uniform(0.5, 2)), axis=int(rng.integers(2)))
    return pair * np.exp(slope / slope.std() * rng.uniform(0.02, 0.1), dtype=np.float32)[..., None]


def _glaring(rng: Generator, pair: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """A polished surface mirrors the sky in the shadow too."""
    patches = (noise(rng, len(alpha), 3) + 0.5).clip(0)[..., None]
    glare = patches * np.float32(rng.uniform(0.1, 0.6) * np.mean(pair[1] ** DISPLAY_GAMMA))
    return (pair**DISPLAY_GAMMA + glare * random_color(rng, 0.3)) ** (1 / DISPLAY_GAMMA)


def _on_a_block(rng: Generator, pair: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """A table or a plinth ends near the foot. Its sides and what lies beyond it are dark, but are no shadow."""
    side, rows = len(alpha), np.flatnonzero(alpha.max(1) > 0.3)
    if not len(rows):
        return pair
    reach = (rng.uniform((0.3, 0.2), (0.7, 0.5)) * side) * rng.uniform(0.9, 1.2, (4, 2))
    corners = (side / 2, rows[-1] - 0.03 * side) + reach * [[-0.85, -0.6], [0.85, -0.6], [1, 0.3], [-1, 0.3]]
    below = np.r_[corners[2:], np.add(corners[:1:-1], (0, rng.uniform(0.03, 0.5) * side))]
    top, front = (
        blurred(cv2.fillPoly(np.zeros_like(alpha), [each.astype(np.int32)], 1), 0.6)[..., None]
        for each in (corners, below)
    )
    clutter = noise(rng, side, rng.uniform(1.2, 3), rng.choice([1, 0.2, 5]))[..., None] * rng.uniform(0.2, 3)
    first, second = (random_color(rng, 0.7) ** (1 / DISPLAY_GAMMA) for _ in range(2))
    beyond = first + (second - first) / (1 + np.exp(-clutter))
    beyond = beyond + front * (pair[1, ::-1] * np.float32(rng.uniform(0.35, 1.2)) - beyond)
    return (beyond + top * (pair - beyond)).astype(np.float32)
