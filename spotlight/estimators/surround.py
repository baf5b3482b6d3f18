"""The colours that a room throws on a place in it, from each side."""

from dataclasses import dataclass

import numpy as np

from shadows.vectors import lengths, unit
from spotlight.estimators.layout import Layout
from spotlight.imaging.boxes import fitted
from spotlight.imaging.color import luminance
from spotlight.imaging.planes import smoothstep
from spotlight.imaging.resizing import resampled, resized
from spotlight.io import Picture

PIXELS = 96 * 72
SIDES = np.array([(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1)], np.float32)
RIGHT, LEFT, ABOVE, BELOW, FRONT, BACK = range(6)
GLIMPSE = 0.25  # steradians. A picture shows little of a side wall, so this much of one stands for most of it.
BACK_SAY = 0.5  # the backbone sees that wall, and adds some of its light itself
TINTS = (0.15, 1.8)


@dataclass(frozen=True)
class Surround:
    tints: tuple[tuple[float, ...], ...]  # of the light from each of `SIDES`, relative to open ground's
    enclosure: float  # 0 in the open, and 1 between walls, where even the key light has mostly bounced


class Surfaces:
    """The picture as a few thousand coloured patches."""

    def __init__(self, picture: Picture, layout: Layout) -> None:
        size = fitted(layout.camera.width, layout.camera.height, PIXELS)
        camera, depth = layout.camera.resized(*size), resampled(layout.depth, *size)
        self.points = camera.unproject(depth).reshape(-1, 3)
        self.normals = unit(resized(layout.normals, *size)).reshape(-1, 3)
        self.colors = picture.preview(*size).reshape(-1, 3).clip(0, 2)
        self.off_ground = 1 - resized(layout.on_ground, *size).ravel()
        facing = np.abs(np.einsum("ni,ni->n", self.normals, unit(self.points)))
        self.areas = (depth.ravel() / camera.focal[0]) ** 2 / np.maximum(facing, 0.25)

    @property
    def variety(self) -> float:
        """0 for a bare floor and a wall, and 1 for a furnished room, which has both light and dark things in it."""
        usual = unit(self.off_ground @ self.normals)
        other = self.off_ground * (self.normals @ usual < 0.85)
        return float(smoothstep(other.mean(), 0.08, 0.2))

    def surround(self, place: np.ndarray, irradiance: np.ndarray) -> Surround:
        toward = self.points - place
        seen = -np.einsum("ni,ni->n", self.normals, unit(toward))
        angles = np.minimum(self.off_ground * self.areas * seen.clip(0) / (lengths(toward) ** 2 + 1e-12), 0.02)
        weights = angles * smoothstep(-SIDES @ self.normals.T, 0.45, 0.8)
        presence = 1 - np.exp(-((weights.sum(1) / GLIMPSE) ** 2))
        colors = (weights @ self.colors) / irradiance + 1e-9
        tints = (colors / (0.6 * luminance(colors) + 0.4 * colors.max(1))[:, None]).clip(*TINTS)
        # What is behind the camera or above the frame is taken to be like the rest, if that closes the place in.
        _, second, first = np.sort(presence[[RIGHT, LEFT, ABOVE]])
        enclosure = float(np.sqrt(first * second))
        shown = [RIGHT, LEFT, ABOVE, BACK]
        unseen = 1 + enclosure * (np.average(tints[shown], 0, presence[shown] + 1e-9) - 1)
        presence[FRONT], presence[BACK] = 0, presence[BACK] * max(BACK_SAY, enclosure)
        tints = unseen + presence[:, None] * (tints - unseen)
        tints[BELOW] = 1  # the formula has the floor's colour already
        return Surround(tuple(map(tuple, tints.tolist())), enclosure)
