"""What every decoder returns: a file's samples, and what the file says about them."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from PIL.ExifTags import Base as Tag

from shadows.errors import InputError
from spotlight.io.spaces import as_type

MAX_PIXELS = 200_000_000

_FULL_FRAME_DIAGONAL_MM = math.hypot(36, 24)
_MM_PER_RESOLUTION_UNIT = {2: 25.4, 3: 10.0, 4: 1.0}


def check_size(width: int, height: int, label: object) -> None:
    if width < 1 or height < 1:
        raise InputError(f"{label} is {width}×{height} and has no pixels. Pass a picture of at least 1×1.")
    if width * height > MAX_PIXELS:
        raise InputError(f"{label} is {width}×{height}, over the limit of {MAX_PIXELS // 10**6} MP. Scale it down.")


@dataclass(frozen=True, eq=False)
class Raster:
    color: np.ndarray  # (H, W, C): grey, RGB or CMYK; not premultiplied
    alpha: np.ndarray | None = None  # (H, W)
    icc: bytes | None = None
    chromaticities: tuple[float, ...] | None = None
    exif: Mapping[int, Any] = field(default_factory=dict)

    @classmethod
    def split(cls, samples: np.ndarray, *, premultiplied: bool = False, **metadata: Any) -> Raster:
        """From HW or HWC samples in which a second or fourth channel is alpha."""
        samples = samples.reshape(*samples.shape[:2], -1)
        if samples.shape[2] in (1, 3):
            return cls(samples, None, **metadata)
        color, alpha = samples[..., :-1], samples[..., -1]
        if premultiplied and (as_type(alpha, np.float32) < 1).any():
            coverage = as_type(alpha, np.float32)[..., None]
            straight = as_type(color, np.float32) / np.where(coverage > 0, coverage, 1)
            color = as_type(straight, color.dtype) if color.dtype.kind == "u" else straight
        return cls(color, alpha, **metadata)

    def upright(self, orientation: Any) -> Raster:
        """Turned and mirrored as an EXIF orientation, 1 to 8, asks."""
        if orientation not in range(2, 9):
            return self

        def turned(values: np.ndarray) -> np.ndarray:
            values = values.swapaxes(0, 1) if orientation >= 5 else values
            down, across = -1 if orientation in (3, 4, 7, 8) else 1, -1 if orientation in (2, 3, 6, 7) else 1
            return np.ascontiguousarray(values[::down, ::across])

        return replace(self, color=turned(self.color), alpha=None if self.alpha is None else turned(self.alpha))

    @property
    def fov(self) -> float | None:
        """The horizontal field of view in degrees, if EXIF gives a believable one."""

        def number(tag: int) -> float:
            value = self.exif.get(tag)
            return float(value) if value is not None and hasattr(value, "__float__") and value > 0 else 0.0

        height, width = self.color.shape[:2]
        # Both ways go through the diagonal, which survives turning and resizing.
        if equivalent := number(Tag.FocalLengthIn35mmFilm):
            focal_in_diagonals = equivalent / _FULL_FRAME_DIAGONAL_MM
        else:
            unit_mm = _MM_PER_RESOLUTION_UNIT.get(int(number(Tag.FocalPlaneResolutionUnit)), 25.4)
            diagonal = math.hypot(number(Tag.ExifImageWidth), number(Tag.ExifImageHeight))
            density = number(Tag.FocalPlaneXResolution)
            sensor_mm = diagonal / density * unit_mm if density else 0
            # Editors often rewrite the size and not the density, which implies a sensor that no camera has.
            focal_in_diagonals = number(Tag.FocalLength) / sensor_mm if 4 < sensor_mm < 70 else 0
        fov = math.degrees(2 * math.atan2(width / 2, focal_in_diagonals * math.hypot(width, height)))
        return fov if 1 < fov < 150 else None
