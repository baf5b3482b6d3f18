"""Brush strokes as a drawn shadow. They are placed by the object's box, so they follow it when it moves."""

from collections.abc import Sequence

import cv2
import numpy as np

from spotlight import Scene
from spotlight.studio.shot import Stroke

BRUSH = 0.25  # of the object's width: a thinner stroke would read as the shadow of a grazing light
LONGER_SIDE = 800


def drawing_of(strokes: Sequence[Stroke], scene: Scene) -> np.ndarray:
    """(H, W) uint8, white where it is dark."""
    scale = LONGER_SIDE / max(scene.camera.width, scene.camera.height)
    sheet = np.zeros([max(round(side * scale), 1) for side in (scene.camera.height, scene.camera.width)], np.uint8)
    start, end = np.reshape(scene.subject.box, (2, 2)) * scale
    thickness = int(np.clip(BRUSH * (end - start)[0], 2, LONGER_SIDE))
    for stroke in strokes:
        # The first point is repeated, so that a click makes a dot.
        points = (start + np.array([stroke[0], *stroke]) * (end - start)).clip(-LONGER_SIDE, 2 * LONGER_SIDE)
        cv2.polylines(sheet, [points.round().astype(np.int32)], False, 255, thickness, cv2.LINE_AA)
    return sheet
