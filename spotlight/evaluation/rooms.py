"""Procedural pairs: one furnished room, path-traced under two lights, to score full-scene relighting."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from shadows.light import Light
from shadows.mesh import Mesh
from shadows.primitives import placed, standing
from spotlight.imaging.color import to_srgb
from spotlight.pipeline import relight
from spotlight.preparation.prepare import prepare
from spotlight.scene import Scene
from spotlight.shading.reflectance import key_intensity
from spotlight.training.synthetic.objects import random_object
from spotlight.training.synthetic.rooms import FLOOR, FOV, random_room
from spotlight.training.synthetic.scenes import Sky
from spotlight.training.synthetic.tracer import Hits, Tracer

EXPOSURE = 0.6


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


class Shoot:
    """A corner of a room, an object, and two lights that shine in from its open sides, 50° to 110° apart."""

    def __init__(self, seed: int, width: int, samples: int = 1) -> None:
        """Pictures and the mask share their rays among `samples`² points in each pixel."""
        self.samples = samples
        self.rng = rng = np.random.default_rng(seed)
        self.room = random_room(rng, width, width * 3 // 4)
        self.subject = placed(standing(random_object(rng)), (0, FLOOR, -3.4), 0.7)
        apart, strength = rng.uniform(25, 55) * rng.choice([-1, 1]), rng.uniform(0.5, 0.8)
        self.old_light, self.light = (
            Light(self.room.open_side + each, rng.uniform(30, 55), rng.uniform(2, 10), strength)
            for each in (apart, -apart)
        )
        self.sky, self.camera = Sky.random(rng), self.room.camera

    def known(self) -> dict[str, Any]:
        """The object and the camera, as options of `prepare`."""
        pose = np.eye(4)
        pose[:3, :3] = self.camera.to_level.T
        return {"insert": self.subject, "pose": pose, "fov": FOV, "pitch": self.camera.pitch}

    def maps(self) -> dict[str, Any]:
        """Likewise, the empty room's true depth, normals and albedo."""
        (tracer, hits), shape = self._seen(False, 1), (self.camera.height, self.camera.width)
        return {
            "depth": self.camera.project(hits.points)[:, 2].reshape(shape),
            "normals": (hits.normals @ self.camera.to_level).reshape(*shape, 3),
            "albedo": to_srgb(tracer.face_albedo[hits.face]).reshape(*shape, 3),
        }

    def mask(self) -> np.ndarray:
        on_object = self._seen(True, self.samples)[1].face >= len(self.room.mesh.faces)
        return self._pixels(on_object)[..., 0]

    def picture(self, light: Light, with_object: bool, rng: Generator) -> np.ndarray:
        """Path traced, in sRGB."""
        tracer, hits = self._seen(with_object, self.samples)
        shading = tracer.shade(rng, hits, self.sky, [light], 24 // self.samples**2, 12 // self.samples**2)[0]
        lit = (1 - light.strength) * shading.ambient + key_intensity(light) * shading.lights[0]
        return to_srgb(self._pixels(tracer.face_albedo[hits.face] * EXPOSURE * lit).clip(0, 1))

    def _pixels(self, values: np.ndarray) -> np.ndarray:
        shape = (self.camera.height, self.samples, self.camera.width, self.samples, -1)
        return values.reshape(shape).mean((1, 3), dtype=np.float32)

    def _seen(self, with_object: bool, samples: int) -> tuple[Tracer, Hits]:
        tracer = Tracer(Mesh.join([self.room.mesh, self.subject]) if with_object else self.room.mesh)
        rays = self.camera.resized(self.camera.width * samples, self.camera.height * samples).rays().reshape(-1, 3)
        return tracer, tracer.first_hits(rays * 0, rays)


def room_pair(seed: int, width: int = 256) -> RoomPair:
    shoot = Shoot(seed, width)
    before, after = shoot.picture(shoot.old_light, False, shoot.rng), shoot.picture(shoot.light, True, shoot.rng)
    return RoomPair(before, after, shoot.old_light, shoot.light, shoot.known(), shoot.maps())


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
