"""A distant light. Axes are level with the ground: x to the picture's right, y up, z toward the viewer."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from shadows.errors import InputError

MAX_SOFTNESS = 60.0


class _Usual:
    """Marks a default, so that it can be told from the same value given on purpose, also after `replace`."""


class _UsualNumber(_Usual, float): ...


class _UsualColor(_Usual, tuple[float, float, float]): ...


_SOFTNESS = _UsualNumber(5.7)  # the paper's radius 1 at distance 10
_STRENGTH = _UsualNumber(0.72)
_WHITE = _UsualColor((1.0, 1.0, 1.0))


@dataclass(frozen=True)
class Light:
    """A disc of light in the sky.

    azimuth: degrees; 0 is the camera's side, 90 the right, 180 behind the object.
    elevation: degrees above the horizon, from -90 to 90.
    softness: the disc's angular radius in degrees.
    strength: this light's share of all light on open ground, so also how dark a full shadow is.
    color: linear RGB.
    """

    azimuth: float
    elevation: float
    softness: float = _SOFTNESS
    strength: float = _STRENGTH
    color: tuple[float, float, float] = _WHITE

    def __post_init__(self) -> None:
        limits = {
            "azimuth": (-math.inf, math.inf),
            "elevation": (-90, 90),
            "softness": (0, MAX_SOFTNESS),
            "strength": (0, 1),
        }
        for name, (low, high) in limits.items():
            if isinstance(getattr(self, name), _Usual):
                continue
            (value,) = _finite_numbers([getattr(self, name)], 1, f"{name} must be a finite number")
            if not low <= value <= high:
                raise InputError(f"{name} is {value:g}; give a value from {low} to {high}.")
            object.__setattr__(self, name, value)
        if isinstance(self.color, _Usual):
            return
        color = _finite_numbers(self.color, 3, "color must be three finite numbers (linear RGB)")
        if min(color) < 0 or max(color) == 0:
            raise InputError(f"color is {color}; give values of 0 or more, not all zero.")
        object.__setattr__(self, "color", color)

    @classmethod
    def toward(cls, vector: Sequence[float]) -> Light:
        """The light that a vector (x, y, z) of any length points at."""
        x, y, z = _finite_numbers(vector, 3, "a light direction must be three finite numbers (x, y, z)")
        if x == y == z == 0:
            raise InputError("The light direction is (0, 0, 0); give a vector that points at the light.")
        return cls(math.degrees(math.atan2(x, z)), math.degrees(math.atan2(y, math.hypot(x, z))))

    @property
    def given(self) -> dict[str, Any]:
        """Those of softness, strength and color that were not left out."""
        look = {"softness": self.softness, "strength": self.strength, "color": self.color}
        return {name: value for name, value in look.items() if not isinstance(value, _Usual)}

    def like(self, other: Light) -> Light:
        """This light, with the softness, strength and color of `other` wherever its own were left out."""
        softness, strength, (red, green, blue) = float(other.softness), float(other.strength), other.color
        return replace(Light(self.azimuth, self.elevation, softness, strength, (red, green, blue)), **self.given)

    @property
    def direction(self) -> tuple[float, float, float]:
        """The unit vector that points at the light."""
        azimuth, elevation = math.radians(self.azimuth), math.radians(self.elevation)
        return math.sin(azimuth) * math.cos(elevation), math.sin(elevation), math.cos(azimuth) * math.cos(elevation)

    def opposite(self) -> Light:
        """The light turned 180° in azimuth, which casts SpotLight's negative shadow."""
        return replace(self, azimuth=self.azimuth % 360 - 180)


def _finite_numbers(values: Sequence[float], count: int, rule: str) -> tuple[float, ...]:
    try:
        numbers = tuple(float(value) for value in values)
    except (TypeError, ValueError):
        numbers = ()
    if len(numbers) != count or not all(map(math.isfinite, numbers)):
        raise InputError(f"{rule}, not {values[0] if count == 1 else values!r}.")
    return numbers
