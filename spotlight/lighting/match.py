"""The background's own key light, from the shadows and shading that show in it.

Each cue adds a log likelihood for every direction in the sky.
"""

import logging
from dataclasses import dataclass, replace

import cv2
import numpy as np
import torch

from shadows.light import Light
from shadows.triangles import Triangles
from spotlight.imaging.color import LUMA
from spotlight.imaging.planes import blurred, distance_from, reframed
from spotlight.lighting.room import Room
from spotlight.lighting.search import as_vectors, hard_shadows, sky_grid
from spotlight.scene import Scene

GRID_STEP = 9.0
MAP_SIZE = 160
USUAL_ELEVATION, ELEVATION_SPREAD = 45.0, 15.0
CLOSE = 30.0  # degrees: confidence is in being this near
UNSURE = 0.5
# Neighbouring pixels err alike and shapes are rough, so however much agrees, a cue's say is bounded (in nats).
SHADOW_SAY, SHADING_SAY, OLD_LIGHT_SAY = 12.0, 20.0, 5.0
CLEAR_SHADOW = 20.0  # standard deviations of the surface's own texture


def match_light(scene: Scene) -> tuple[Light, float]:
    """The light, and a confidence in it from 0 to 1. A low one is also logged as a warning."""
    vectors, before, after = light_chances(scene, Room.of(scene))
    # The direction with the least expected error, smoothed between the grid's points.
    angles = np.degrees(np.arccos((vectors @ vectors.T).clip(-1, 1)))
    distances = angles[(angles @ after).argmin()]
    light = Light.toward((after * np.exp(-((distances / (2 * CLOSE)) ** 2))) @ vectors)
    close = distances < CLOSE
    confidence = float(np.clip((after - before) @ close / (1 - before @ close), 0, 1))
    if confidence < UNSURE:
        logging.getLogger(__name__).warning(
            "The picture shows too little of its light to match it, so (%.0f, %.0f) is a guess. Give a direction.",
            light.azimuth,
            light.elevation,
        )
    return light, confidence


def light_chances(scene: Scene, room: Room) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Directions (N, 3), and each one's chance of being the key light before and after looking at the picture."""
    vectors = as_vectors(sky_grid(GRID_STEP, 14, 82))
    prior, seen = _prior(room, vectors), _Seen.of(scene, room)
    belief = prior + _from_shading(seen, room, vectors)
    casters = [] if room.caster is None else [room.caster]
    if (old := scene.subject.old_light) is not None and scene.photographed:
        belief += OLD_LIGHT_SAY * old.strength * (vectors @ np.array(old.direction, np.float32))
        casters.append(scene.subject.caster)
    for caster in casters:
        belief += _from_shadows(seen, room, caster, vectors)
    before, after = (np.exp(each - np.logaddexp.reduce(each)) for each in (prior, belief))
    return vectors, before, after


@dataclass(frozen=True, eq=False)
class _Seen:
    """The picture's light, at the room's size."""

    log_light: np.ndarray  # of the shading if the albedo is known, else of the picture
    valid: np.ndarray  # bool
    darkness: np.ndarray  # how far `log_light` is below that of the same surface nearby
    receives: np.ndarray  # bool: where `darkness` means something
    albedo_known: bool

    @classmethod
    def of(cls, scene: Scene, room: Room) -> "_Seen":
        whole, size, stage = (0, 0, scene.camera.width, scene.camera.height), room.depth.shape[::-1], scene.stage
        original = replace(scene.background, patches=())  # with the object's old shadow still in it
        level, valid = original.preview(*size).clip(0) @ LUMA, np.ones(room.depth.shape, bool)
        if stage.shading is not None:
            level = level / (reframed(stage.albedo.cpu().numpy() @ LUMA, stage.box, whole, size) + 2e-3)
            valid = reframed(np.ones(stage.reach.shape, np.float32), stage.box, whole, size, extend=False) > 0.9
        if scene.photographed:
            valid &= distance_from(reframed(scene.subject.alpha, scene.subject.box, whole, size, False) > 0.05) > 1.5
        log_light = np.log(level + 0.03 * np.median(level) + 1e-5)
        clear = valid & (distance_from(room.things) > 1.5)
        darkness = _darkness(log_light, room.ground & clear) + _darkness(log_light, room.walls & clear)
        return cls(log_light, valid, darkness, (room.ground | room.walls) & clear, stage.shading is not None)


def _darkness(log_light: np.ndarray, surface: np.ndarray) -> np.ndarray:
    """Compared along rows: skirting, courses of bricks and the fall of light with distance all run across."""
    weights = surface.astype(np.float32)
    for _ in range(3):
        total, count = (cv2.GaussianBlur(each, (0, 0), sigmaX=60, sigmaY=6) for each in (log_light * weights, weights))
        below = total / (count + 1e-9) - log_light
        weights = (surface * (1e-3 + np.exp(-((below.clip(0) / 0.5) ** 2)))).astype(np.float32)
    return np.where(surface, (below - np.median(below[surface]) if surface.any() else below).clip(-0.8, 1), 0)


def _prior(room: Room, vectors: np.ndarray) -> np.ndarray:
    """Lights are seldom very low or high, and seldom behind a wall, whose shadow would cover the floor."""
    elevation = np.degrees(np.arcsin(vectors[:, 1]))
    belief = -0.5 * ((elevation - USUAL_ELEVATION) / ELEVATION_SPREAD) ** 2 + 0.5 * vectors[:, 2]
    upright = room.walls & (np.abs(room.normals[..., 1]) < 0.7)
    if upright.any():
        facing = room.normals[upright][::16] * [1, 0, 1]
        belief += np.log(0.002 + (facing @ vectors.T * 3).clip(0, 1).mean(0))
    return belief


def _from_shading(seen: _Seen, room: Room, vectors: np.ndarray) -> np.ndarray:
    """Things are brighter where they face the light."""
    inside = (distance_from(~room.things) > 1.5) & seen.valid
    if not inside.any():
        return np.zeros(len(vectors))
    expected, found = np.log(0.4 + (room.normals[inside] @ vectors.T).clip(0)), seen.log_light[inside]
    expected, found = expected - expected.mean(0), found - found.mean()
    correlation = found @ expected / (np.linalg.norm(expected, axis=0) * np.linalg.norm(found) + 1e-3)
    trust = inside.sum() / (inside.sum() + 100) * (1 if seen.albedo_known else 0.2)  # paint passes for shading
    return SHADING_SAY * trust * correlation * np.abs(correlation)


def _from_shadows(seen: _Seen, room: Room, caster: Triangles, vectors: np.ndarray) -> np.ndarray:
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
