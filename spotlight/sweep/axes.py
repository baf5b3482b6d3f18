"""What a sweep can vary, and its values checked."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from typing import Any

from shadows.errors import InputError
from shadows.light import Light
from spotlight.io import cells
from spotlight.io.checks import checked_number
from spotlight.options import checked
from spotlight.text.options import OPTIONS

AXES = {
    "azimuth": "Degrees round the object: 0 is the camera's side, 90 the right.",
    "elevation": "Degrees above the horizon.",
    **{name: OPTIONS[name].help for name in ("softness", "strength", "beta", "gamma")},
}
DIRECTION = ("azimuth", "elevation")
LIGHT_AXES = (*DIRECTION, "softness", "strength")
ORBIT = tuple(float(azimuth) for azimuth in range(-180, 180, 15))
LONGEST_SIDE = 640
MOST_FRAMES = 2000
MOST_PIXELS = 250e6  # in all the frames, which are held until they are saved: 1 GB


def axis_values(value: Any) -> tuple[float, ...]:
    """A converter like those of `cells`: numbers, or START:STOP:STEP without its stop, as in Python's range."""
    if not isinstance(value, str) or ":" not in value:
        return cells.numbers(value)
    numbers = [cells.number(part) for part in value.split(":")]
    count = (numbers[1] - numbers[0]) / numbers[2] if len(numbers) == 3 and numbers[2] else 0
    if not 0 < count <= MOST_FRAMES:
        raise ValueError(f"Write START:STOP:STEP, such as 0:360:30, for 1 to {MOST_FRAMES} values.")
    return tuple(round(numbers[0] + index * numbers[2], 9) for index in range(math.ceil(count - 1e-9)))


def checked_axes(given: Mapping[str, Any]) -> tuple[dict[str, tuple[float, ...]], dict[str, float]]:
    """The settings with several values, and those with one."""
    values = {
        name: tuple(_checked(name, each) for each in (value if isinstance(value, Iterable) else [value]))
        for name, value in given.items()
        if value is not None
    }
    if empty := [name for name, each in values.items() if not each]:
        raise InputError(f"{empty[0]} has no values. Give one or more.")
    axes = {name: each for name, each in values.items() if len(each) > 1}
    fixed = {name: each[0] for name, each in values.items() if len(each) == 1}
    if len(axes) > 2:
        raise InputError(f"{', '.join(axes)} all have several values. A sweep varies one or two.")
    if not axes and "azimuth" in fixed:
        raise InputError("Nothing varies. Give several values to one or two settings.")
    if (count := math.prod(map(len, axes.values()))) > MOST_FRAMES:
        raise InputError(f"That is {count} frames. Use fewer values, for at most {MOST_FRAMES}.")
    return axes or {"azimuth": ORBIT}, fixed


def _checked(name: str, value: Any) -> float:
    number = checked_number(name, value, -math.inf, math.inf)
    if name in DIRECTION:
        Light(**{"azimuth": 0, "elevation": 0, name: number})  # type: ignore[arg-type]
    else:
        checked({name: number})
    return number
