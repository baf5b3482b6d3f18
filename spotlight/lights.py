"""From the forms that `light_dir` takes to a list of lights."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from shadows.errors import InputError
from shadows.light import Light

LightDir = Light | Sequence[Light] | Sequence[float] | np.ndarray


def as_lights(light_dir: LightDir | None, **look: float | Sequence[float] | None) -> list[Light]:
    """`look` holds softness, strength and color; those that are not None apply to every light."""
    given = {name: value for name, value in look.items() if value is not None}
    return [replace(light, **given) for light in _parsed(light_dir)]  # type: ignore[arg-type]


def _parsed(light_dir: LightDir | None) -> list[Light]:
    if isinstance(light_dir, Light):
        return [light_dir]
    values = list(light_dir) if isinstance(light_dir, list | tuple | np.ndarray) and np.ndim(light_dir) == 1 else []
    if values and all(isinstance(value, Light) for value in values):
        return values
    if len(values) == 2:
        return [Light(*values)]
    if len(values) == 3:
        return [Light.toward(values)]
    raise InputError(
        f"light_dir is {light_dir!r}. Give (azimuth, elevation) in degrees, a vector (x, y, z), or Lights."
    )
