"""Procedural pairs: one furnished room, path-traced under two lights, to score full-scene relighting."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from shadows.camera import Camera
from shadows.light import Light
from shadows.mesh import Material, Mesh
from shadows.primitives import box, placed, standing
from spotlight.color import to_srgb
from spotlight.pipeline import relight
from spotlight.preparation.prepare import prepare
from spotlight.reflectance import key_intensity
from spotlight.scene import Scene
from spotlight.training.synthetic.objects import random_object
from spotlight.training.synthetic.scenes import Sky
from spotlight.training.synthetic.tracer import Hits, Tracer

FOV, FLOOR, EXPOSURE = 60.0, -1.5, 0.6


@dataclass(frozen=True, eq=False)
class RoomPair:
    """Pictures are sRGB."""

    before: np.ndarray  # the room under `old_light`, without the object
    after: np.ndarray  # under `light`, with it
    old_light: Light
    light: Light
    known: dict[str, Any]  # the object and the camera, as options of `prepare`
    maps: dict[str, Any]  # likewise: true depth, normals and albedo

    def scene(self, true_maps: bool = True) -> Scene:
        return prepare(self.before, **self.known, **(self.maps if true_maps else {}))


def room_pair(seed: int, width: int = 256) -> RoomPair:
    """A corner of a room with no ceiling. Both lights shine in from its open sides, 50° to 110° apart."""
    rng = np.random.default_rng(seed)
    camera = Camera.from_fov(width, width * 3 // 4, FOV, rng.uniform(14, 24))
    turn, side = rng.uniform(15, 40), rng.choice([-1, 1])

    def painted(size: Any, at: tuple[float, float, float], rounding: float = 0.0) -> Mesh:
        red, green, blue = (rng.uniform(0.3, 0.65) * rng.uniform(0.75, 1.25, 3)).tolist()
        block = box(size, rounding)
        return placed(replace(block, materials=(Material((red, green, blue, 1)),) * len(block.materials)), at)

    parts = [painted((60, 1, 60), (0, -0.5, 0)), painted((14, 4, 0.2), (0, 2, -2.6))]
    parts.append(painted((0.2, 4, 9), (3.2 * side, 2, 0)))
    for x, z in ((-1.9, -1.5), (0, -1.8), (1.9, -1.2)):
        size = rng.uniform((0.5, 0.5, 0.5), (1.3, 1.5, 0.8))
        block = rng.random() < 0.6
        thing = painted(size, (0, size[1] / 2, 0), rng.random() ** 2) if block else standing(random_object(rng))
        parts.append(placed(thing, (x, 0, z), 1 if block else 1.3, (0, rng.uniform(-30, 30), 0)))
    room = placed(Mesh.join(parts), (0, FLOOR, -4.2), turn=(0, side * turn, 0))
    subject = placed(standing(random_object(rng)), (0, FLOOR, -3.4), 0.7)

    apart, strength = rng.uniform(25, 55) * rng.choice([-1, 1]), rng.uniform(0.5, 0.8)
    middle = side * (turn - 35)
    old, new = (Light(middle + each, rng.uniform(30, 55), rng.uniform(2, 10), strength) for each in (apart, -apart))
    sky, rays = Sky.random(rng), camera.rays().reshape(-1, 3)

    def traced(mesh: Mesh, light: Light) -> tuple[np.ndarray, Hits, np.ndarray]:
        tracer = Tracer(mesh)
        hits = tracer.first_hits(rays * 0, rays)
        shading, albedo = tracer.shade(rng, hits, sky, [light], 24, 12)[0], tracer.face_albedo[hits.face]
        linear = albedo * EXPOSURE * ((1 - strength) * shading.ambient + key_intensity(light) * shading.lights[0])
        return to_srgb(np.float32(linear).clip(0, 1)).reshape(camera.height, width, 3), hits, albedo

    (before, hits, albedo), after = traced(room, old), traced(Mesh.join([room, subject]), new)[0]
    pose = np.eye(4)
    pose[:3, :3] = camera.to_level.T
    maps = {
        "depth": camera.project(hits.points)[:, 2].reshape(before.shape[:2]),
        "normals": (hits.normals @ camera.to_level).reshape(before.shape),
        "albedo": to_srgb(albedo).reshape(before.shape),
    }
    return RoomPair(before, after, old, new, {"insert": subject, "pose": pose, "fov": FOV, "pitch": camera.pitch}, maps)


def score_full_scene(seeds: range = range(12), width: int = 256, true_maps: bool = True) -> dict[str, float]:
    """Mean background RMSE, on sRGB values, with the background left alone and with it relit."""
    errors = []
    for seed in seeds:
        pair = room_pair(seed, width)
        scene = pair.scene(true_maps)
        results = [relight(scene, pair.light, full_scene=whole) for whole in (False, True)]
        errors.append([np.sqrt(np.mean((each.image - pair.after)[each.mask == 0] ** 2)) for each in results])
    alone, relit = np.array(errors, float).T
    return {"left_alone": float(alone.mean()), "relit": float(relit.mean()), "won": float(np.mean(relit < alone))}
