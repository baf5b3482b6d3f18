"""Cues to a background's key light. Each gives a log likelihood for every direction in the sky."""

from __future__ import annotations

from dataclasses import dataclass, replace

import cv2
import numpy as np
import torch

from shadows.triangles import Triangles
from spotlight.imaging.color import LUMA
from spotlight.imaging.planes import blurred, distance_from
from spotlight.lighting.parts import Parts
from spotlight.lighting.search import hard_shadows
from spotlight.scene import Site

MAP_SIZE = 160
USUAL_ELEVATION, ELEVATION_SPREAD = 45.0, 13.0
FROM_A_CEILING = 65.0
# Neighbouring pixels err alike and shapes are rough, so however much agrees, a cue's say is bounded (in nats).
SHADOW_SAY, SHADING_SAY, FALLOFF_SAY = 12.0, 20.0, 4.0
CLEAR_SHADOW = 20.0  # standard deviations of the surface's own texture


@dataclass(frozen=True, eq=False)
class Seen:
    """The picture's light, at the size of its `Parts`."""

    log_light: np.ndarray  # of the shading if the albedo is known, else of the picture
    valid: np.ndarray  # bool
    darkness: np.ndarray  # how far `log_light` is below that of the same surface nearby
    receives: np.ndarray  # bool: where `darkness` means something
    albedo_known: bool

    @classmethod
    def of(cls, site: Site, room: Parts, covered: np.ndarray) -> Seen:
        """`covered` marks further objects, which are neither ground nor wall."""
        size, valid = room.depth.shape[::-1], distance_from(covered) > 1.5
        level = replace(site.picture, patches=()).preview(*size).clip(0) @ LUMA  # with an old shadow still in it
        if site.albedo is not None:
            level = level / (site.albedo.preview(*size) @ LUMA + 2e-3)
        log_light = np.log(level + 0.03 * np.median(level) + 1e-5)
        clear = valid & (distance_from(room.things) > 1.5)
        darkness = _darkness(log_light, room.ground & clear) + _darkness(log_light, room.walls & clear)
        return cls(log_light, valid, darkness, (room.ground | room.walls) & clear, site.albedo is not None)


def _darkness(log_light: np.ndarray, surface: np.ndarray) -> np.ndarray:
    """Compared along rows: skirting, courses of bricks and the fall of light with distance all run across."""
    weights = surface.astype(np.float32)
    for _ in range(3):
        total, count = (cv2.GaussianBlur(each, (0, 0), sigmaX=60, sigmaY=6) for each in (log_light * weights, weights))
        below = total / (count + 1e-9) - log_light
        weights = (surface * (1e-3 + np.exp(-((below.clip(0) / 0.5) ** 2)))).astype(np.float32)
    return np.where(surface, (below - np.median(below[surface]) if surface.any() else below).clip(-0.8, 1), 0)


def prior(room: Parts, vectors: np.ndarray, indoors: bool = False) -> np.ndarray:
    """Lights are seldom very low or high, and seldom behind a wall, whose shadow would cover the floor."""
    elevation = np.degrees(np.arcsin(vectors[:, 1]))
    belief = (
        -0.5 * ((elevation - (FROM_A_CEILING if indoors else USUAL_ELEVATION)) / ELEVATION_SPREAD) ** 2
        + 0.5 * vectors[:, 2]
    )
    upright = room.walls & (np.abs(room.normals[..., 1]) < 0.7)
    if upright.any():
        facing = room.normals[upright][::16] * [1, 0, 1]
        belief += np.log(0.002 + (facing @ vectors.T * 3).clip(0, 1).mean(0))
    return belief


def from_shading(seen: Seen, room: Parts, vectors: np.ndarray) -> np.ndarray:
    """Things are brighter where they face the light."""
    inside = (distance_from(~room.things) > 1.5) & seen.valid
    if not inside.any():
        return np.zeros(len(vectors))
    expected, found = np.log(0.4 + (room.normals[inside] @ vectors.T).clip(0)), seen.log_light[inside]
    expected, found = expected - expected.mean(0), found - found.mean()
    correlation = found @ expected / (np.linalg.norm(expected, axis=0) * np.linalg.norm(found) + 1e-3)
    trust = inside.sum() / (inside.sum() + 100) * (1 if seen.albedo_known else 0.2)  # paint passes for shading
    return SHADING_SAY * trust * correlation * np.abs(correlation)


def from_shadows(seen: Seen, room: Parts, caster: Triangles, vectors: np.ndarray) -> np.ndarray:
    """The ground and walls are darker where the caster hides the light: a matched filter."""
    if not seen.receives.any():
        return np.zeros(len(vectors))
    darkness, normals = seen.darkness[seen.receives], room.normals[seen.receives]
    texture = np.std(blurred(seen.darkness, 2)[seen.receives]) + 0.05
    points = torch.from_numpy(room.camera.unproject(room.depth)[seen.receives]).to(caster.vertices.device)
    scores = np.zeros(len(vectors))
    for index, hidden in enumerate(hard_shadows(caster, points, vectors, MAP_SIZE)):
        shadow = hidden * (normals @ vectors[index] > 0)
        # A light is also marked down for casting a shadow where there is none.
        scores[index] = shadow @ (darkness - 0.1) / np.sqrt(shadow.sum() + 20) / texture
    return SHADOW_SAY * scores / np.hypot(scores.max(), CLEAR_SHADOW)


def from_falloff(seen: Seen, room: Parts, vectors: np.ndarray) -> np.ndarray:
    """The ground is brighter toward a window, also one that is out of the picture."""
    ground = room.ground & seen.receives
    columns = np.nonzero(ground)[1]
    if ground.mean() < 0.05 or np.ptp(columns) < 0.4 * ground.shape[1]:
        return np.zeros(len(vectors))
    thirds = np.digitize(columns, np.quantile(columns, (1 / 3, 2 / 3)), right=True)
    left, middle, right = (np.median(seen.log_light[ground][thirds == each]) for each in range(3))
    steady = np.sign(right - left) * max(
        min((middle - left) * np.sign(right - left), (right - middle) * np.sign(right - left)), 0
    )
    return FALLOFF_SAY * np.tanh(steady * abs(steady) / 0.1) * vectors[:, 0]
