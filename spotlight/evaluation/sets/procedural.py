"""Rooms that are path traced on the spot, from fixed seeds."""

from collections.abc import Iterator

import numpy as np

from shadows.errors import InputError
from spotlight.evaluation.case import Case, Task
from spotlight.evaluation.rooms import Shoot
from spotlight.preparation.prepare import prepare

COUNT, WIDTH = 12, 256


def cases(track: str, every: int) -> Iterator[Case]:
    if track not in ("given", "mesh"):
        raise InputError(f"The procedural set has no track {track}. Use given or mesh.")
    return (_case(seed, track == "given") for seed in range(0, COUNT, every))


def _case(seed: int, true_maps: bool) -> Case:
    shoot = Shoot(seed, WIDTH, samples=2)
    # The same first rays for each picture, so that part of their noise cancels.
    background, truth, other = (
        shoot.picture(light, with_object, np.random.default_rng(seed))
        for light, with_object in ((shoot.light, False), (shoot.light, True), (shoot.old_light, True))
    )

    def task(device: str | None) -> Task:
        known = shoot.known() | (shoot.maps() if true_maps else {})
        return Task(prepare(background, **known, device=device), shoot.light, shoot.old_light)

    return Case(f"room_{seed:02}", truth, shoot.mask(), background, other, task)
