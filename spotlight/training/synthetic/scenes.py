"""A random object on a floor, perhaps before a wall, with a camera, a sky and lights."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from shadows.camera import Camera
from shadows.light import Light
from shadows.mesh import Material, Mesh
from shadows.primitives import placed
from shadows.vectors import unit
from spotlight.imaging.color import LUMA
from spotlight.training.synthetic.objects import random_object
from spotlight.training.synthetic.textures import random_color

_QUAD = np.array([[0, 1, 2], [0, 2, 3]])


@dataclass(frozen=True)
class Sky:
    """Uneven, coloured ambient light: a gradient and some broad lobes. It gives open ground a shading of 1."""

    axes: np.ndarray  # (lobes, 3)
    sharpness: np.ndarray  # (lobes,)
    colors: np.ndarray  # (lobes, 3)

    @classmethod
    def random(cls, rng: Generator) -> "Sky":
        count = 7
        axes = unit(rng.normal(size=(count, 3)))
        axes[:, 1] = np.abs(axes[:, 1]) * rng.uniform(0.3, 1.2)
        sharpness = np.r_[0, rng.uniform(1.5, 14, count - 1)]
        colors = np.exp(rng.normal(0, 0.13, (count, 1)) * [1, 0, -1.3] + rng.normal(0, 0.03, (count, 3)))
        colors *= np.r_[1, rng.exponential(rng.uniform(0.05, 0.4), count - 1) * sharpness[1:]][:, None]
        sky = cls(unit(axes).astype(np.float32), sharpness.astype(np.float32), colors.astype(np.float32))
        upward = unit(unit(rng.normal(size=(2048, 3))) + np.array([0, 1, 0]))
        sky.colors[:] /= sky.radiance(upward).mean(0) @ LUMA
        return sky

    def radiance(self, directions: np.ndarray) -> np.ndarray:
        return np.exp((directions @ self.axes.T - 1) * self.sharpness) @ self.colors


@dataclass(frozen=True)
class Setting:
    """Everything is in level axes, with the camera at the origin."""

    subject: Mesh
    room: Mesh  # the floor (material 0) and perhaps a wall (material 1)
    camera: Camera
    sky: Sky

    @property
    def ground(self) -> float:
        return float(self.room.vertices[0, 1])

    @property
    def has_wall(self) -> bool:
        return len(self.room.materials) > 1

    def extent(self) -> np.ndarray:
        """The subject's left, top, right and bottom in the picture."""
        seen = self.camera.project(self.subject.vertices)[:, :2]
        return np.r_[seen.min(0), seen.max(0)]


def random_setting(rng: Generator, width: int = 384, height: int = 288) -> Setting:
    subject = random_object(rng)
    pitch, distance = 58 * rng.beta(1.4, 2), rng.uniform(2, 4.5)
    fov = np.degrees(2 * np.arctan(rng.uniform(0.9, 2.2) / distance))
    camera = Camera.from_fov(width, height, fov, pitch)
    center = camera.rays_at(width * rng.uniform(0.4, 0.6), height * rng.uniform(0.42, 0.58)) * distance
    base = center - np.array([0, subject.bounds[1, 1] / 2, 0])
    base[1] = min(base[1], -0.15)
    room = [_plain(rng, np.array([[-1, 0, -1], [1, 0, -1], [1, 0, 1], [-1, 0, 1]]) * 60)]
    if rng.random() < 0.45:
        span = rng.uniform([4, 1.8, 0], [10, 6, 0])
        wall = _plain(rng, np.array([[-1, 0, 0], [1, 0, 0], [1, 1, 0], [-1, 1, 0]]) * span, 0.5)
        wall = placed(wall, (0, 0, subject.bounds[0, 2] - 0.15 - rng.exponential(0.8)))
        room.append(placed(wall, turn=(0, rng.choice([0, rng.uniform(-35, 35)]), 0)))
    return Setting(placed(subject, base), placed(Mesh.join(room), base), camera, Sky.random(rng))


def random_light(rng: Generator, from_front: bool = False) -> Light:
    azimuth = rng.uniform(-100, 100) if from_front else rng.uniform(-180, 180)
    elevation = rng.uniform(25, 62) if rng.random() < 0.7 else rng.uniform(3, 90)
    strength = rng.uniform(0.45, 0.85) if rng.random() < 0.7 else rng.uniform(0, 1)
    return Light(azimuth, elevation, float(np.exp(rng.uniform(0, 3.2))), strength)


def _plain(rng: Generator, corners: np.ndarray, saturation: float = 0.9) -> Mesh:
    red, green, blue = random_color(rng, saturation * rng.random() ** 0.5).clip(0.01, 0.85).tolist()
    return Mesh.build(corners, _QUAD, material=Material((red, green, blue, 1)))
