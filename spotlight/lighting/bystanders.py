"""What the things in a background say of its light. Each is read as a photographed object is, by the same networks."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from shadows.camera import Camera
from shadows.errors import InputError
from shadows.triangles import Triangles
from shadows.vectors import unit
from spotlight.estimators.old_shadow import OldShadow, find_old_shadow
from spotlight.estimators.shape import estimate_shape
from spotlight.imaging.boxes import slices
from spotlight.imaging.planes import bounding_box
from spotlight.io import Picture
from spotlight.networks.runtime import CPU
from spotlight.preparation.cutout import Cutout
from spotlight.preparation.solid import KnownMaps, solid_subject
from spotlight.scene import Site


@dataclass(frozen=True, eq=False)
class Bystander:
    alpha: np.ndarray  # at the layout's size
    shadow: OldShadow  # its direction is in level axes, and shorter where it is unsure
    shading: np.ndarray | None  # likewise, toward the light that its own shading shows
    caster: Triangles | None  # neither is estimated where the depth was given

    @property
    def is_whole(self) -> bool:
        return not (self.alpha[[0, -1]] > 0.5).any() and not (self.alpha[:, [0, -1]] > 0.5).any()


def bystanders(site: Site, outlines: list[np.ndarray]) -> list[Bystander]:
    """On the CPU, so that a room has the same light on any device."""
    layout, found = site.layout, []
    picture = site.picture.at_size(layout.camera.width, layout.camera.height) if outlines else site.picture
    for alpha in outlines:
        shading = caster = None
        if not layout.measured:
            cutout = Cutout.lifted(picture, alpha, None)[0]
            shape = estimate_shape(cutout.color, cutout.alpha, CPU, pretrained=True)
            try:
                subject = solid_subject(cutout, shape, layout.camera, layout.ground, KnownMaps(), CPU)
            except InputError:  # a sliver
                continue
            assert subject.old_light is not None
            shading, caster = np.multiply(subject.old_light.direction, np.linalg.norm(shape.light)), subject.caster
        found.append(Bystander(alpha, _shadow_of(picture, alpha, layout.camera, not layout.measured), shading, caster))
    return found


def _shadow_of(picture: Picture, alpha: np.ndarray, camera: Camera, pretrained: bool) -> OldShadow:
    box = bounding_box(alpha > 0.02)
    shadow = find_old_shadow(picture, box, alpha[slices(box)], CPU, pretrained)
    # The finder takes the thing to be straight ahead. To one side, what runs away from the camera seems to slant.
    across, _, along = camera.rays_at((box[0] + box[2]) / 2, box[3])
    x, y, z = shadow.direction
    direction = unit(np.array([x + across / min(along, -0.1) * z, y, z])) * np.linalg.norm(shadow.direction)
    return replace(shadow, direction=direction)
