"""The options of `prepare`, checked before any model loads."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from shadows.errors import InputError
from spotlight.io.checks import checked_number, checked_numbers

Numbers = Sequence[float] | np.ndarray


@dataclass(frozen=True)
class Placement:
    """Where the object is, and how the camera sees it. None leaves a value to be found."""

    point: tuple[float, ...] | None
    box: tuple[float, ...] | None
    at: tuple[float, float] | None
    size: float | None
    yaw: float | None
    pose: np.ndarray | None
    up: Literal["y", "z"]
    fov: float | None
    pitch: float | None

    @classmethod
    def checked(
        cls,
        point: Numbers | None,
        box: Numbers | None,
        at: Numbers | None,
        size: float | None,
        yaw: float | None,
        pose: Numbers | Sequence[Numbers] | None,
        up: Literal["y", "z"],
        fov: float | None,
        pitch: float | None,
    ) -> Placement:
        fractions = "fractions of the picture's width and height, from the top left"
        corners = None if box is None else checked_numbers("box", box, 4, 0, 1, fractions)
        if corners and (corners[0] >= corners[2] or corners[1] >= corners[3]):
            raise InputError(f"box is {corners}, which is empty. Give left, top, right, bottom.")
        if pose is not None and any(value is not None for value in (at, size, yaw)):
            raise InputError("pose already places the model. Leave out at, size and yaw, or leave out pose.")
        if up not in ("y", "z"):
            raise InputError(f"up is {up!r}. Use 'y' or 'z'.")
        return cls(
            None if point is None else checked_numbers("point", point, 2, 0, 1, fractions),
            corners,
            None if at is None else checked_numbers("at", at, 2, 0, 1, fractions),  # type: ignore[arg-type]
            None if size is None else checked_number("size", size, 0.001, 3, "a fraction of the picture's height"),
            None if yaw is None else checked_number("yaw", yaw, -np.inf, np.inf, "degrees"),
            None if pose is None else _checked_pose(pose),
            up,
            None if fov is None else checked_number("fov", fov, 1, 150, "degrees"),
            None if pitch is None else checked_number("pitch", pitch, -60, 90, "degrees"),
        )


def _checked_pose(pose: Numbers | Sequence[Numbers]) -> np.ndarray:
    matrix = np.reshape(checked_numbers("pose", pose, 16, -np.inf, np.inf, "a 4×4 matrix"), (4, 4))
    if not np.allclose(matrix[3], [0, 0, 0, 1], atol=1e-5) or np.linalg.matrix_rank(matrix[:3, :3]) < 3:
        raise InputError("pose must be an invertible 4×4 matrix whose last row is 0, 0, 0, 1. Is it transposed?")
    return matrix
