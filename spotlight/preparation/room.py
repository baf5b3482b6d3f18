"""A background, surveyed once for all that may be put into it."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np
import torch

from shadows.camera import Camera
from spotlight.estimators.depth import is_metric
from spotlight.estimators.film import film_of
from spotlight.estimators.ground import USUAL_PITCH, Fractions, clearest_spot
from spotlight.estimators.layout import Layout
from spotlight.estimators.levels import floor_of
from spotlight.estimators.surround import Surfaces
from spotlight.preparation.recent import Recent
from spotlight.preparation.survey import Survey
from spotlight.scene import Site

USUAL_CAMERA_HEIGHT = 1.4  # metres
HIGH_CAMERA = 1.8  # metres: a depth model that says more is mostly wrong, as on a lawn
TRAINED_FOCAL = 0.8  # in longer sides. A metric model judges distance by apparent size, as if through this lens.


@dataclass(frozen=True, eq=False, repr=False)
class Room:
    """Made by `prepare_room`. Pass it to `relight` or `prepare` in place of the picture."""

    survey: Survey  # with only what the caller gave
    viewed: Survey  # and with the lens and the tilt that its lines show
    site: Site
    metre: float  # in the layout's units
    given_height: float | None
    device: str | torch.device | None = None  # as the caller named it
    recent: Recent = field(default_factory=Recent)

    @classmethod
    def of(cls, survey: Survey, camera_height: float | None) -> Room:
        viewed = survey.with_perspective()
        layout = viewed.layout(None)
        if layout.clear is not None and not layout.measured:  # the plane is fitted best where there is most of it
            layout = viewed.layout(clearest_spot(layout))
        film = film_of(survey.picture, layout, Surfaces(survey.picture, layout).variety)
        site = Site(survey.picture, survey.albedo, viewed.tilted(layout), layout, survey.offline, film)
        return cls(survey, viewed, site, _metre(viewed, layout, camera_height), camera_height)

    @property
    def camera(self) -> Camera:
        return self.site.camera

    @property
    def fov(self) -> float:
        """Horizontal, in degrees."""
        return float(np.degrees(2 * np.arctan(self.camera.width / 2 / self.camera.focal[0])))

    @property
    def camera_height(self) -> float:
        """Above the floor, in metres."""
        return -floor_of(self.site.layout) / self.metre

    @property
    def has_scale(self) -> bool:
        return self.given_height is not None or _is_in_metres(self.survey, self.site.layout)

    def layout_for(self, foot: Fractions, hint: tuple[float, float] = (USUAL_PITCH, 0)) -> Layout:
        """Surveyed again, round a foot that the room's own ground does not suit."""
        return self.recent.get(("layout", foot, hint), lambda: self.viewed.layout(foot, hint=hint))

    def metre_in(self, layout: Layout) -> float:
        """For another layout of the same picture."""
        return self.metre if layout is self.site.layout else _metre(self.viewed, layout, self.given_height)

    def scaled(self, layout: Layout, ground: float) -> Layout:
        def make() -> Layout:
            return replace(layout, depth=layout.depth * np.float32(ground / layout.ground), ground=ground)

        return self.recent.get(("scaled", layout, round(ground, 5)), make)

    def __repr__(self) -> str:
        view = f"fov {self.fov:.0f}°, pitch {self.camera.pitch:.0f}°, camera {self.camera_height:.2f} m high"
        return f"<Room {self.camera.width}×{self.camera.height}, {view}>"


def _is_in_metres(survey: Survey, layout: Layout) -> bool:
    """Endless flat ground has no `clear` map, and no scale."""
    return layout.measured or (layout.clear is not None and is_metric(survey.depth_model, survey.device))


def _metre(survey: Survey, layout: Layout, camera_height: float | None) -> float:
    drop = -floor_of(layout)
    if camera_height is not None or not _is_in_metres(survey, layout):
        return drop / (camera_height or USUAL_CAMERA_HEIGHT)
    if layout.measured:
        return 1.0
    lens = survey.camera.focal[0] / max(survey.camera.width, survey.camera.height) / TRAINED_FOCAL
    height = drop * min(lens, lens**0.25)  # it takes a close view for a near one, and is about right
    return drop / min(height, HIGH_CAMERA * (height / HIGH_CAMERA) ** 0.2)
