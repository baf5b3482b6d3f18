"""A prepared scene: everything that does not depend on the light. It never changes, so threads can share it."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor

from shadows.camera import Camera
from shadows.light import Light
from shadows.raster import Buffers
from shadows.receiver import Receiver
from shadows.triangles import Triangles
from shadows.vectors import bounds_of
from spotlight.estimators.film import Film
from spotlight.estimators.layout import Layout
from spotlight.estimators.surround import Surround
from spotlight.imaging.boxes import Box
from spotlight.io import Picture
from spotlight.options import Stance

REACH = 10  # of a stage, in half-sizes of the object from its centre

Derived = TypeVar("Derived")
_derived: WeakKeyDictionary[_Deriving, dict[Callable, Any]] = WeakKeyDictionary()
_deriving = threading.RLock()


class _Deriving:
    def derived(self, make: Callable[[Self], Derived]) -> Derived:
        """`make(self)`, made once and freed with this value. It must not hold this value."""
        with _deriving:
            kept = _derived.setdefault(self, {})
            if make not in kept:
                kept[make] = make(self)
            return kept[make]


@dataclass(frozen=True, eq=False)
class Site(_Deriving):
    """A background by itself. What is derived from it is the same whatever is put into it."""

    picture: Picture
    albedo: Picture | None  # if it was given
    camera: Camera
    layout: Layout
    offline: bool  # nothing may be downloaded for it
    film: Film = field(default_factory=Film)
    in_depth: Callable[[], Layout] | None = None  # estimates all of it, where `layout` is only a ground and a wall


@dataclass(frozen=True, eq=False)
class Stage:
    """The part of the background that a shadow can reach. Its maps cover `box`, at the receiver's resolution."""

    box: Box
    receiver: Receiver
    albedo: Tensor  # (h, w, 3), linear
    shading: Tensor | None  # (h, w, 3), relative to open ground; None unless the albedo was given
    irradiance: Tensor  # (3,): the shading of open ground, so the scene's exposure and tint
    floor_albedo: Tensor  # (3,)
    reach: Tensor  # (h, w): 1, fading to 0 where a shadow would otherwise be cut off
    is_backdrop: bool = False  # it is a cutout's empty canvas, not a place
    fill: tuple[float, float, float] = (1.0, 1.0, 1.0)  # the ambient light's colour, relative to open ground's
    surround: Surround | None = None  # the room's colours round an inserted piece
    gloss: float = 0.0  # the opacity of a mirror image in its ground


@dataclass(frozen=True, eq=False)
class Subject:
    """The object. `alpha` and `albedo` cover `box` at full resolution; `surface` covers it at a bounded one."""

    box: Box
    alpha: np.ndarray  # (h, w): coverage, less whatever stands in front
    albedo: np.ndarray  # (h, w, 3), linear
    surface: Buffers
    caster: Triangles
    estimated: bool  # its shape was estimated from a picture
    old_light: Light | None = None  # the light it was photographed under
    old_shading: Tensor | None = None  # (h, w, 3), like `surface`: that photograph over the albedo
    pixels: np.ndarray | None = None  # (h, w, 3), linear: its own colours in that photograph


@dataclass(frozen=True, eq=False)
class Piece:
    """One of the things that were put into a room."""

    scene: Scene  # of it alone; that layout's ground is what it stands on
    name: str
    foot: tuple[float, float]  # where its base is, as fractions of the picture
    metre: float  # in the scene's units
    visible: np.ndarray  # its subject's alpha, less the other pieces in front
    carrier: Scene | None = None  # that of the piece which it stands on
    floats: bool = False

    @cached_property
    def bounds(self) -> np.ndarray:
        """(2, 3): the lowest and the highest corner, in level axes."""
        return bounds_of(self.scene.subject.caster.vertices.cpu().numpy())

    @property
    def height(self) -> float:
        """In metres."""
        return float(np.ptp(self.bounds[:, 1])) / self.metre


@dataclass(frozen=True, eq=False)
class Scene(_Deriving):
    """Made by `prepare`. Pass it to `relight` as often as you like."""

    background: Picture  # without the object's old shadow; wholly transparent for a cutout alone
    camera: Camera
    layout: Layout
    stage: Stage
    subject: Subject
    transparent: bool  # the shadow goes into the result's alpha
    photographed: bool = False  # the object was already in this picture
    own_light: Light | None = None  # the light that the object's old shadow showed
    doubts: tuple[str, ...] = ()  # short sentences on what preparation was unsure of
    stance: Stance = "standing"
    true_color: bool = False  # the default of that option
    grows: bool = False  # its frame is widened to hold each shadow
    site: Site | None = None  # None for an object alone
    pieces: tuple[Piece, ...] = ()  # those that were inserted; `subject` is all of them together

    @property
    def device(self) -> torch.device:
        return self.stage.irradiance.device

    def __repr__(self) -> str:
        return f"<Scene {self.camera.width}×{self.camera.height}, object at {self.subject.box}>"
