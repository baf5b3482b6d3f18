"""The options of `prepare` that say where things are."""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import Any

from spotlight.estimators.stance import STEEP
from spotlight.options import Numbers, SceneOptions, Stance

__all__ = ["Numbers", "Placement"]


@dataclass(frozen=True)
class Placement:
    """Where the object is, and how the camera sees it. None leaves a value to be found."""

    point: tuple[float, ...] | None
    box: tuple[float, ...] | None
    fov: float | None
    pitch: float | None
    stance: Stance | None

    @property
    def given_stance(self) -> Stance | None:
        """A known pitch settles it too."""
        return self.stance or (None if self.pitch is None else "flat" if self.pitch >= STEEP else "standing")

    @classmethod
    def of(cls, options: SceneOptions) -> Placement:
        """From options that are checked and complete."""
        values: dict[str, Any] = dict(options)
        return cls(**{field.name: values[field.name] for field in fields(cls)})
