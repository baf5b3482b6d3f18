"""Stems, aerials and leaves, drawn on a shoot's empty frame. Their shadows lie far off, joined by little."""

import cv2
import numpy as np
from numpy.random import Generator

from shadows.camera import Camera
from shadows.light import Light
from spotlight.imaging.color import DISPLAY_GAMMA
from spotlight.imaging.planes import blurred
from spotlight.training.datasets import Sample
from spotlight.training.photographs.development import as_levels
from spotlight.training.synthetic.textures import random_color

CORNERS = np.array([[-40, 0], [40, 0], [40, -120], [-40, -120]], np.float32)  # of a card, in pixels from the foot


def with_spindly_subject(shoot: Sample, rng: Generator) -> Sample:
    """A shoot of one picture in sunshine; the same shoot if the camera sees too little of the ground for that."""
    plate, (focal, x, y, pitch) = np.array(shoot["pictures"][-1]), shoot["camera"].tolist()
    camera = Camera(plate.shape[1], plate.shape[0], (focal, focal), (x, y), pitch)
    foot = np.array([shoot["crop"][::2].mean(), shoot["crop"][3] - 8])
    light = Light(rng.uniform(-180, 180), rng.uniform(18, 55), rng.uniform(0.3, 2), rng.uniform(0.5, 0.9))
    ray = camera.rays_at(*foot)
    if ray[1] > -0.15 or pitch > 55:
        return shoot
    # The silhouette stands in for the body, as a card that faces the light.
    base, toward = ray / -ray[1], np.array(light.direction)
    across = np.array([toward[2], 0, -toward[0]]) / np.hypot(*toward[::2]) * np.sign(toward[2])
    along = toward * (1, 0, 1) / toward[1] / np.cos(np.radians(pitch))
    landed = camera.project(base + CORNERS @ np.stack([across, along]) / focal / -ray[1])
    if landed[:, 2].min() <= 0:
        return shoot
    alpha = _silhouette(rng, foot, shoot["alpha"])
    warp = cv2.getPerspectiveTransform((CORNERS + foot).astype(np.float32), landed[:, :2].astype(np.float32))
    shadow = blurred(cv2.warpPerspective(alpha, warp, alpha.shape[::-1]), 0.4 + 0.5 * light.softness)[..., None]
    shade = ((1 - light.strength) * np.exp(rng.uniform(0, 0.6) * np.array([-0.75, 0, 1]))).astype(np.float32)
    photo = plate / np.float32(255) * (1 + shadow * (shade ** (1 / DISPLAY_GAMMA) - 1))
    paint = shoot["pictures"][0] / np.float32(255) * (shoot["alpha"][..., None] > 128) * 0.4 + random_color(rng) * 0.6
    return shoot | {
        "pictures": np.stack([as_levels(photo + alpha[..., None] * (paint.astype(np.float32) - photo)), plate]),
        "alpha": as_levels(alpha),
        "lights": np.array([[light.azimuth, light.elevation, light.softness, light.strength]]),
        "shade": shade[None],
    }


def _silhouette(rng: Generator, foot: np.ndarray, subject: np.ndarray) -> np.ndarray:
    """A stem or two with branches and lumps, sometimes under the top of the shoot's own subject."""
    drawn = subject.copy()
    drawn[max(int(foot[1] - rng.uniform(0, 130)), 0) if rng.random() < 0.4 else 0 :] = 0

    def line(start: np.ndarray, end: np.ndarray, width: float) -> None:
        cv2.line(drawn, start.astype(int).tolist(), end.astype(int).tolist(), 255, int(width), cv2.LINE_AA)

    for stem in range(rng.integers(1, 3)):
        start, top = foot + rng.normal(0, (20 * stem, 0)), foot + rng.normal((0, -112), (14, 10))
        line(start, top, np.exp(rng.uniform(0.3, 2.8)))
        for _ in range(rng.integers(2, 8)):
            fork = start + (top - start) * rng.uniform(0.5, 1)
            tip = fork + rng.normal((0, -8), (22, 10))
            line(fork, tip, rng.uniform(1, 6))
            axes = rng.integers(2, (24, 12)).tolist()
            cv2.ellipse(drawn, tip.astype(int).tolist(), axes, rng.uniform(0, 180), 0, 360, 255, -1, cv2.LINE_AA)
    return drawn / np.float32(255)
