"""The background's shading, for the backbones that are shown it, when its albedo was not given."""

import numpy as np

from spotlight.estimators.shading import estimate_shading
from spotlight.imaging.boxes import fitted
from spotlight.imaging.planes import reframed
from spotlight.scene import Scene

PIXELS = 256 * 192


def background_shading(scene: Scene) -> np.ndarray:
    """(h, w) over the whole picture, relative to the open ground by the object. A backdrop is evenly lit."""
    subject, whole = scene.subject, (0, 0, scene.camera.width, scene.camera.height)
    size = fitted(*whole[2:], PIXELS)
    if scene.stage.is_backdrop:
        return np.ones(size[::-1], np.float32)
    hidden = scene.photographed & (reframed(subject.alpha, subject.box, whole, size, extend=False) > 0)
    normals = reframed(scene.layout.normals, whole, whole, size)
    return estimate_shading(scene.background.preview(*size) / scene.stage.irradiance.cpu().numpy(), normals, ~hidden)
