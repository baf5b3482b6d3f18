"""The picture with what the caller knows of it, and the layout that follows."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch

from shadows.camera import Camera
from spotlight.estimators.backdrop import Backdrop, plain_backdrop
from spotlight.estimators.depth import estimate_depth
from spotlight.estimators.ground import USUAL_PITCH, USUAL_SPOT, Fractions, flat_layout, layout_from_depth
from spotlight.estimators.layout import Layout
from spotlight.estimators.perspective import LINE_PIXELS, USUAL_FOV, find_perspective
from spotlight.estimators.segmenter import Segmenter
from spotlight.estimators.stance import stance_by_shadow
from spotlight.imaging.boxes import Box, fitted
from spotlight.imaging.color import to_srgb
from spotlight.imaging.resizing import resized
from spotlight.io import Picture, Source, check_aspect, read_depth, read_normals, read_picture
from spotlight.networks import zoedepth
from spotlight.options import Stance
from spotlight.preparation.options import Placement

OBJECT_SAY = 0.85  # in the pitch: a shadow looks right when the ground agrees with the object's own perspective
ESTIMATED_PIXELS = 512 * 384
MEASURED_PIXELS = 3e6


@dataclass(frozen=True)
class Survey:
    picture: Picture
    place: Placement
    camera: Camera  # untilted
    size: tuple[int, int]  # of the layout's maps
    depth: np.ndarray | None
    normals: np.ndarray | None
    albedo: Picture | None
    offline: bool
    depth_model: str
    device: torch.device
    tilt: tuple[float, float] | None = None  # the pitch and roll that the picture's straight lines show

    @classmethod
    def of(
        cls,
        picture: Picture,
        place: Placement,
        depth: Source | None,
        normals: Source | None,
        albedo: Source | None,
        offline: bool,
        depth_model: str,
        device: torch.device,
    ) -> Survey:
        width, height = picture.width, picture.height
        usual = np.degrees(2 * np.arctan(np.tan(np.radians(USUAL_FOV) / 2) * min(width / height, 1)))
        size = fitted(width, height, ESTIMATED_PIXELS if depth is None and normals is None else MEASURED_PIXELS)
        reflectance = None if albedo is None else read_picture(albedo, "albedo")
        if reflectance is not None:
            check_aspect((reflectance.height, reflectance.width), (height, width), "albedo")
        return cls(
            picture,
            place,
            Camera.from_fov(width, height, place.fov or picture.fov or float(usual)),
            size,
            None if depth is None else read_depth(depth, size[::-1]),
            None if normals is None else read_normals(normals, size[::-1]),
            reflectance,
            offline,
            depth_model,
            device,
        )

    def with_perspective(self) -> Survey:
        """With the lens and the tilt that are not known read from the picture's straight lines."""
        picture, camera, pitch = self.picture, self.camera, self.place.pitch
        longer, has_lens = max(picture.width, picture.height), bool(self.place.fov or picture.fov)
        if has_lens and (pitch is not None or self.depth is not None):
            return self
        srgb = to_srgb(picture.preview(*fitted(picture.width, picture.height, LINE_PIXELS)).clip(0, 1))
        found = find_perspective(srgb, camera.focal[0] / longer if has_lens else None, pitch)
        if found.tilt is None:
            return self
        camera = replace(camera, focal=(found.focal * longer, found.focal * longer))
        return replace(self, camera=camera, tilt=found.tilt if pitch is None and self.depth is None else None)

    @cached_property
    def backdrop(self) -> Backdrop | None:
        return plain_backdrop(self.picture)

    @cached_property
    def segmenter(self) -> Segmenter:
        return Segmenter.of(self.picture, (0, 0, self.picture.width, self.picture.height), self.device)

    @property
    def finds_support(self) -> bool:
        """Whether a photographed object's ground is found with no depth."""
        has_maps = self.depth is not None or self.normals is not None or self.depth_model != zoedepth.MODEL
        return not (has_maps or self.offline or self.is_plain)

    @property
    def is_plain(self) -> bool:
        """Whether the picture was taken on a plain backdrop, such as white or a paper sweep."""
        return self.backdrop is not None

    def layout(
        self, foot: Fractions | None, hidden: np.ndarray | None = None, hint: tuple[float, float] = (USUAL_PITCH, 0)
    ) -> Layout:
        """`hidden` is the alpha of an object in the picture, which is no part of the background."""
        camera = self.camera.resized(*self.size)
        depth = self._depth(holds_object=hidden is not None)
        if self.tilt is not None:
            hint, camera = (self.tilt[0], 1), replace(camera, roll=self.tilt[1] if depth is None else 0)
        if depth is None:
            return flat_layout(camera, self.place.pitch, foot or USUAL_SPOT, hint[0])
        hidden = None if hidden is None else resized(hidden, *self.size)
        options = {"pitch": self.place.pitch, "foot": foot, "hidden": hidden, "normals": self.normals, "hint": hint}
        options |= {"roll": 0 if self.tilt is None else self.tilt[1]}
        return layout_from_depth(depth, camera, measured=self.depth is not None, **options)  # type: ignore[arg-type]

    def stance(self, alpha: np.ndarray, covers: Box) -> Stance | None:
        """That of an object in this photograph, as far as the caller or its shadow tells."""
        if (given := self.place.given_stance) or self.backdrop is None:
            return given
        return stance_by_shadow(self.picture, alpha, covers, self.backdrop)

    def _depth(self, holds_object: bool) -> np.ndarray | None:
        if self.depth is not None or self.offline:
            return self.depth
        # A depth model invents relief on a plain backdrop. An inserted object needs it only if something stands there.
        if self.normals is None and self.backdrop is not None and (holds_object or self.backdrop.is_empty):
            return None
        return estimate_depth(to_srgb(self.picture.preview(*self.size)), self.depth_model, self.device)

    def tilted(self, layout: Layout) -> Camera:
        return replace(self.camera, pitch=layout.camera.pitch, roll=layout.camera.roll)

    def pitch_seen_at(self, row: float, from_above: float) -> float:
        """The camera's pitch, if a thing in that row of the picture is seen from so many degrees above."""
        return from_above - float(np.degrees(np.arctan2(row - self.camera.center[1], self.camera.focal[1])))
