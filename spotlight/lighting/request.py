"""From the forms that `light_dir` takes to the lights of one picture."""

from __future__ import annotations

import os
import reprlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from torch import Tensor

from shadows.errors import InputError
from shadows.light import Light
from spotlight.lighting.drawn import UNLIKE, as_guide, fit_drawing
from spotlight.lighting.panorama import panorama_lights, read_panorama
from spotlight.options import LightDir, LookOptions, table
from spotlight.scene import Scene

FORMS = "(azimuth, elevation) in degrees, a vector (x, y, z), Lights, 'match' or an HDR panorama"
UNMATCHED = "The picture shows too little of its light to match it, so ({:.0f}, {:.0f}) is a guess. Give a direction."
UNCASTABLE = (
    "The drawn shadow is unlike any that the object can cast, so the light is a guess. "
    "Draw it on the ground, starting from the object's foot."
)


@dataclass(frozen=True, eq=False)
class Lighting:
    lights: Sequence[Light]
    weights: Sequence[float]
    confidence: float | None = None  # where the light was estimated
    drawn: Tensor | None = None  # over the stage; replaces the rendered shadow
    doubts: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class LightRequest:
    """A checked `light_dir`. Lights that depend on the scene are found once there is one."""

    given: Lighting | None  # None: to be estimated, from a drawing if there is one
    look: dict[str, Any]  # softness, strength and color, for every light

    @classmethod
    def of(cls, light_dir: LightDir | None, drawn: bool = False, **look: Any) -> LightRequest:
        """`drawn` says that a drawn shadow comes with it."""
        if light_dir is None and not drawn:
            raise InputError(f"light_dir is missing. Give {FORMS}; or draw the shadow and pass shadow=.")
        matching = isinstance(light_dir, str) and light_dir == "match"
        given = None if light_dir is None or matching else _parsed(light_dir)
        if drawn and (matching or (given is not None and len(given.lights) > 1)):
            raise InputError("shadow is the shadow of one light. Leave out light_dir, or give one direction.")
        return cls(given, look)

    def lighting(self, scene: Scene, drawing: np.ndarray | None = None, as_drawn: bool = False) -> Lighting:
        """`as_drawn` keeps a rough drawing as the guiding shadow itself."""
        asked = [replace(light, **self.look) for light in (self.given.lights if self.given else [Light(0, 0)])]
        usual = Light(0, 0) if all(len(light.given) == len(table(LookOptions)) for light in asked) else _own(scene)
        if self.given is not None:
            lights = [light.like(usual) for light in asked]
            return replace(self.given, lights=lights, drawn=None if drawing is None else as_guide(scene, drawing))
        if drawing is None:
            from spotlight.lighting.match import UNSURE, match_of

            light, confidence = match_of(scene).light
            doubt = UNMATCHED.format(light.azimuth, light.elevation)
            return Lighting([replace(light, **self.look)], [1.0], confidence, doubts=(doubt,) * (confidence < UNSURE))
        light, confidence, drawn = fit_drawing(scene, drawing, self.look, usual, as_drawn)
        return Lighting([light], [1.0], confidence, drawn, (UNCASTABLE,) * (confidence < UNLIKE and not as_drawn))


def _own(scene: Scene) -> Light:
    """The softness, strength and colour of the picture's own light where it shows one, and else the usual ones."""
    if not scene.pieces:
        return scene.own_light or Light(0, 0)
    from spotlight.lighting.match import match_of  # SciPy is slow to import

    return match_of(scene).look or Light(0, 0)


def as_lights(light_dir: object) -> list[Light]:
    """The lights of a direction, a `Light` or a list of them."""
    if isinstance(light_dir, Light):
        return [light_dir]
    listed = isinstance(light_dir, list | tuple) or (isinstance(light_dir, np.ndarray) and light_dir.ndim == 1)
    values = list(light_dir) if listed else []  # type: ignore[call-overload]
    if values and all(isinstance(value, Light) for value in values):
        return values
    if all(np.isscalar(value) for value in values):
        if len(values) == 2:
            return [Light(*values)]
        if len(values) == 3:
            return [Light.toward(values)]
    raise InputError(f"light_dir is {' '.join(reprlib.repr(light_dir).split())}. Give {FORMS}.")


def _parsed(light_dir: LightDir) -> Lighting:
    is_file = isinstance(light_dir, str | os.PathLike) and Path(light_dir).suffix[1:].isalpha()
    if is_file or (isinstance(light_dir, np.ndarray) and light_dir.ndim == 3):
        return Lighting(*panorama_lights(read_panorama(light_dir)))  # type: ignore[arg-type]
    lights = as_lights(light_dir)
    return Lighting(lights, [1.0] * len(lights))
