"""`sweep`: every combination of the axes' values, as small frames."""

from __future__ import annotations

import logging
import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby, product
from os import PathLike
from typing import Any

from tqdm import tqdm

from shadows.errors import InputError
from shadows.light import Light
from spotlight import Result, Scene, as_lights, check_options, prepare, relight, relight_frames, shrunk
from spotlight.io import Source
from spotlight.io.checks import checked_integer
from spotlight.options import LightDir
from spotlight.sheets.grids import small_copy
from spotlight.sweep.axes import DIRECTION, LIGHT_AXES, LONGEST_SIDE, MOST_PIXELS, checked_axes
from spotlight.sweep.formats import Sweep
from spotlight.text.lights import LOOK
from spotlight.text.options import Values, split_keywords

Axis = float | Iterable[float] | None
USUAL_LIGHT = Light(45, 35)
SUPERSAMPLING = 2  # a much larger picture is relit at this many times the frames' size


def sweep(
    image: Source | Scene,
    light_dir: LightDir | None = None,
    *,
    azimuth: Axis = None,
    elevation: Axis = None,
    softness: Axis = None,
    strength: Axis = None,
    beta: Axis = None,
    gamma: Axis = None,
    longest_side: int = LONGEST_SIDE,
    progress: bool = False,
    **options: Any,
) -> Sweep:
    """Relight for every combination of the one or two axes that have several values; with none, orbit the object.

    Azimuth and elevation move the first light of `light_dir`, and any others stay. `options` are those of `relight`.
    """
    given = dict(azimuth=azimuth, elevation=elevation, softness=softness, strength=strength, beta=beta, gamma=gamma)
    axes, fixed = checked_axes(given)
    checked_integer("longest_side", longest_side, 16, 8192)
    implied = options.get("shadow") is not None or isinstance(light_dir, str | PathLike)
    if implied and {*axes, *fixed} & {*DIRECTION}:
        raise InputError("A drawn shadow, 'match' or a panorama fixes the direction. Sweep another setting.")
    lights = [] if implied else as_lights(USUAL_LIGHT if light_dir is None else light_dir)
    once, each = split_keywords({name: value for name, value in options.items() if value is not None})
    check_options(**options)
    if isinstance(image, Scene) and once:
        raise InputError(f"This scene is already prepared. Pass {', '.join(once)} to prepare().")
    scene = image if isinstance(image, Scene) else prepare(image, **once)
    width, height = scene.camera.width, scene.camera.height
    count = math.prod(map(len, axes.values()))
    fitting = int(max(width, height) * math.sqrt(MOST_PIXELS / (count * width * height)))
    if fitting < min(longest_side, max(width, height)):
        logging.getLogger(__name__).warning("To fit in memory, the %d frames are made %d pixels long.", count, fitting)
        longest_side = fitting
    if (excess := max(width, height) / (SUPERSAMPLING * longest_side)) > 1.5 and not implied:
        scene = shrunk(scene, width * height / excess**2)

    # The first axis runs across, so it changes fastest.
    combinations = product(*reversed(axes.values()))
    cells: list[Values] = [fixed | dict(zip(axes, values[::-1], strict=True)) for values in combinations]
    if implied:
        results: Iterable[tuple[int, Result]] = enumerate(relight(scene, light_dir, **each | cell) for cell in cells)
    else:
        results = _in_batches(scene, lights, cells, each)
    shown = tqdm(results, "Sweeping", len(cells), unit="frame", disable=None if progress else True)
    frames = {index: small_copy(result.picture, longest_side) for index, result in shown}
    return Sweep(axes, tuple(frames[index] for index in range(len(cells))))


def _in_batches(
    scene: Scene, lights: list[Light], cells: list[dict[str, Any]], options: dict[str, Any]
) -> Iterator[tuple[int, Result]]:
    """Each cell's index and result. Cells that differ only in their light go to the backbone together."""

    def lit(cell: dict[str, Any]) -> list[Light]:
        direction, look = ({name: cell[name] for name in cell if name in names} for names in (DIRECTION, LOOK))
        key, *others = (replace(light, **look) for light in lights)
        return [replace(key, **direction), *others]

    def method(index: int) -> list[tuple[str, Any]]:
        return [(name, value) for name, value in cells[index].items() if name not in LIGHT_AXES]

    for settings, group in groupby(sorted(range(len(cells)), key=method), method):
        indices = list(group)
        results = relight_frames(scene, [lit(cells[index]) for index in indices], **options | dict(settings))
        yield from zip(indices, results, strict=True)
