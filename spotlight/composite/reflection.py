"""An object with its mirror image in the ground."""

import cv2
import numpy as np

from shadows.pixel_height import pixel_height_of
from spotlight.composite.figure import Figure
from spotlight.imaging.boxes import Box, size_of, slices
from spotlight.imaging.planes import blurred, reframed, smoothstep
from spotlight.imaging.resizing import resized
from spotlight.scene import Scene

DEPTH = 0.6  # of the object's height: how far down its mirror image shows
BLUR = 0.008  # of that height, where it ends


class Reflected:
    """Each column is mirrored about the ground beneath its lowest point, as an upright face is."""

    def __init__(self, figure: Figure, scene: Scene, strength: float) -> None:
        (left, top, right, bottom), height = figure.box, len(figure.alpha)
        line = _ground_line(scene)
        self.box = box = left, top, right, min(max(bottom, top + int(line.max() + DEPTH * height)), scene.camera.height)
        x, y = np.meshgrid(*(np.arange(count, dtype=np.float32) for count in size_of(box)))
        own = np.zeros((*x.shape, 4), np.float32)
        color = figure.color(figure.box)
        own[:height] = np.dstack([color * figure.alpha[..., None], figure.alpha])
        image = cv2.remap(own, x, 2 * line - y - 1, cv2.INTER_LINEAR)
        below = (y + 0.5 - line) / (DEPTH * height)
        image += smoothstep(below, 0, 0.7)[..., None] * (blurred(image, BLUR * height) - image)
        seen = strength * (below > 0) * (1 - below.clip(0, 1)) ** 2 * _mirror(scene, box)
        own += image * (seen * (1 - own[..., 3]))[..., None]
        self.alpha = own[..., 3].clip(0, 1)
        self._color = own[..., :3] / np.maximum(own[..., 3:], 1e-9)

    def color(self, box: Box) -> np.ndarray:
        return self._color[slices(box, self.box)].copy()


def _ground_line(scene: Scene) -> np.ndarray:
    """(w,): for each column of the subject's box, how far below the top of that box the mirror lies."""
    subject, depth = scene.subject, scene.subject.surface.depth.cpu().numpy()
    (width, height), (rows, columns) = size_of(subject.box), depth.shape
    coverage = resized(subject.alpha, columns, rows)
    solid = coverage >= 0.5 * coverage.max()
    lowest = rows - 1 - solid[::-1].argmax(0)
    points = scene.camera.cropped(subject.box).resized(columns, rows).unproject(depth)[lowest, np.arange(columns)]
    above = pixel_height_of(points, scene.camera, scene.layout.ground).clip(0, height)
    # The feet decide, and what overhangs follows them.
    weights = solid.any(0) / (above / height + 0.03) ** 2 + 1e-9
    line = (lowest + 1) * height / rows + above
    total, weight = (blurred(each[None].astype(np.float32), 0.03 * columns) for each in (line * weights, weights))
    return resized(total / weight, width, 1)[0]


def _mirror(scene: Scene, box: Box) -> np.ndarray:
    """Where in the box there is ground to mirror the object. Seen from above, it hides its own image."""
    stage, whole = scene.stage, (0, 0, scene.camera.width, scene.camera.height)
    reach = reframed(stage.reach.cpu().numpy(), stage.box, box, size_of(box))
    ground = reframed(scene.layout.on_ground, whole, box, size_of(box))
    return reach * ground * smoothstep(np.array(scene.camera.pitch, np.float32), 80, 55)
