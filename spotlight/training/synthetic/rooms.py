"""A furnished corner of a room with no ceiling."""

from dataclasses import dataclass, replace
from typing import Any

from numpy.random import Generator

from shadows.camera import Camera
from shadows.mesh import Material, Mesh
from shadows.primitives import box, placed, standing
from spotlight.training.synthetic.objects import random_object

FOV, FLOOR = 60.0, -1.5


@dataclass(frozen=True, eq=False)
class Room:
    """Everything is in level axes, with the camera at the origin."""

    floor: Mesh
    walls: Mesh
    furniture: Mesh
    camera: Camera
    turn: float  # degrees about the vertical, from the room's own axes
    open_side: float  # the azimuth from which light shines in most freely

    @property
    def mesh(self) -> Mesh:
        return Mesh.join([self.floor, self.walls, self.furniture])


def random_room(rng: Generator, width: int, height: int) -> Room:
    camera = Camera.from_fov(width, height, FOV, rng.uniform(14, 24))
    turn, side = rng.uniform(15, 40), rng.choice([-1, 1])

    def painted(size: Any, at: tuple[float, float, float], rounding: float = 0.0) -> Mesh:
        red, green, blue = (rng.uniform(0.3, 0.65) * rng.uniform(0.75, 1.25, 3)).tolist()
        block = box(size, rounding)
        return placed(replace(block, materials=(Material((red, green, blue, 1)),) * len(block.materials)), at)

    def in_place(parts: list[Mesh]) -> Mesh:
        return placed(Mesh.join(parts), (0, FLOOR, -4.2), turn=(0, side * turn, 0))

    floor = painted((60, 1, 60), (0, -0.5, 0))
    walls, things = [painted((14, 4, 0.2), (0, 2, -2.6)), painted((0.2, 4, 9), (3.2 * side, 2, 0))], []
    for x, z in ((-1.9, -1.5), (0, -1.8), (1.9, -1.2)):
        size = rng.uniform((0.5, 0.5, 0.5), (1.3, 1.5, 0.8))
        block = rng.random() < 0.6
        thing = painted(size, (0, size[1] / 2, 0), rng.random() ** 2) if block else standing(random_object(rng))
        things.append(placed(thing, (x, 0, z), 1 if block else 1.3, (0, rng.uniform(-30, 30), 0)))
    return Room(in_place([floor]), in_place(walls), in_place(things), camera, side * turn, side * (turn - 35))
