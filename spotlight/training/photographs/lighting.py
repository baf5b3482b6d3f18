"""The light of a shoot: sun under a blue sky, a softbox, a window, an overcast day or a lamp in the dark."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from shadows.light import Light
from spotlight.imaging.color import luminance
from spotlight.training.photographs.assets import Assets
from spotlight.training.photographs.radiosity import SKY_WIDTH, sky_directions
from spotlight.training.synthetic.scenes import Sky

# Its share of all shoots, and the ranges of softness, strength and the fill's blueness.
KINDS = {
    "sun": (0.32, (0.25, 1.5), (0.66, 0.92), (0.05, 0.6)),
    "studio": (0.24, (8, 32), (0.35, 0.75), (-0.08, 0.08)),
    "room": (0.27, (1.5, 14), (0.45, 0.85), (-0.3, 0.3)),
    "overcast": (0.08, (22, 45), (0.02, 0.35), (-0.05, 0.15)),
    "dark": (0.09, (0.5, 4), (0.93, 1), (0, 0)),
}


@dataclass(frozen=True, eq=False)
class Setup:
    """Key and fill add up to white, of shading 1, on open ground."""

    kind: str
    lights: tuple[Light, ...]  # the second is the first, moved; the third is another light
    fill: np.ndarray  # (3,), of luminance 1
    sky: np.ndarray  # over `sky_directions`; it gives open ground a white shading of 1

    @classmethod
    def random(cls, rng: Generator, assets: Assets, pitch: float, before_wall: bool) -> Setup:
        kind = str(rng.choice(list(KINDS), p=[share for share, *_ in KINDS.values()]))
        first, other = _look(rng, kind), _look(rng, kind if kind == "dark" else str(rng.choice(list(KINDS)[:3])))
        lights = [_aimed(rng, look, 80 if before_wall else 180) for look in (first, first, other)]
        if kind == "dark":  # a flash by the camera, and then lamps all round it
            height = (pitch + rng.normal(3, (7, 25, 25))).clip(-30, 85)
            lights = [
                replace(first, azimuth=a, elevation=e) for a, e in zip(rng.normal(0, (8, 38, 38)), height, strict=True)
            ]
        fill = np.exp(rng.uniform(*KINDS[kind][3]) * np.array([-0.75, 0, 1]) + rng.normal(0, 0.02, 3))
        return cls(kind, tuple(lights), (fill / luminance(fill)).astype(np.float32), _sky(rng, assets, kind))

    def ambient(self, light: Light) -> np.ndarray:
        """(3,): the fill's share of the light on open ground."""
        return np.minimum((1 - light.strength) * self.fill, 0.99)


def _look(rng: Generator, kind: str) -> Light:
    _, softness, strength, _ = KINDS[kind]
    return Light(0, 0, float(np.exp(rng.uniform(*np.log(softness)))), rng.uniform(*strength))


def _aimed(rng: Generator, light: Light, widest: float) -> Light:
    azimuth = rng.uniform(-1, 1) * (widest if rng.random() < 0.45 else min(widest, 115))
    return replace(light, azimuth=azimuth, elevation=rng.uniform(24, 58) if rng.random() < 0.8 else rng.uniform(10, 88))


def _sky(rng: Generator, assets: Assets, kind: str) -> np.ndarray:
    directions, panorama = sky_directions(), assets.panorama(rng, SKY_WIDTH)
    if panorama is None or rng.random() < (0.5 if kind in ("sun", "overcast") else 0.1):
        sky = Sky.random(rng).radiance(directions)
    else:  # its own sun or lamps would be a second key light
        brightness = luminance(panorama)[..., None] + 1e-6
        sky = np.roll(panorama * np.minimum(1, np.quantile(brightness, 0.97) / brightness), rng.integers(SKY_WIDTH), 1)
    height = directions[..., 1]
    weights = height.clip(0) * np.sqrt(1 - height**2)
    sky = sky / (np.tensordot(weights, sky, 2) / weights.sum() + 1e-9)
    return (1 + (sky - 1) * rng.uniform(0.4, 1)).astype(np.float32)
