"""What is known of the shape of a background."""

from dataclasses import dataclass

import numpy as np

from shadows.camera import Camera


@dataclass(frozen=True, eq=False)
class Layout:
    """The whole background's geometry, at a working resolution."""

    camera: Camera  # of these maps
    depth: np.ndarray  # (h, w), along the view axis
    normals: np.ndarray  # (h, w, 3), in level axes
    on_ground: np.ndarray  # (h, w): 1 on the surface that the object stands on
    ground: float  # that surface's y
    measured: bool  # the depth was given, not estimated
    clear: np.ndarray | None = None  # (h, w) bool: where the ground is beyond doubt. None if it is only supposed.
    takes_shadows: np.ndarray | None = None  # (h, w): 0 on what lies beyond a table's edge. None if all does.
