"""What every decoder returns: a file's samples, and what the file says about them."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from shadows.errors import InputError
from spotlight.io.metadata import GAIN_MAP_LOST, Metadata
from spotlight.io.spaces import as_type

MAX_PIXELS = 200_000_000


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
    metadata: Metadata = field(default_factory=Metadata)

    @classmethod
    def split(cls, samples: np.ndarray, *, premultiplied: bool = False, **described: Any) -> Raster:
        """From HW or HWC samples in which a second or fourth channel is alpha."""
        samples = samples.reshape(*samples.shape[:2], -1)
        if samples.shape[2] in (1, 3):
            return cls(samples, None, **described)
        color, alpha = samples[..., :-1], samples[..., -1]
        if premultiplied and (as_type(alpha, np.float32) < 1).any():
            coverage = as_type(alpha, np.float32)[..., None]
            straight = as_type(color, np.float32) / np.where(coverage > 0, coverage, 1)
            color = as_type(straight, color.dtype) if color.dtype.kind == "u" else straight
        return cls(color, alpha, **described)

    def upright(self, orientation: Any) -> Raster:
        """Turned and mirrored as an EXIF orientation, 1 to 8, asks."""
        if orientation not in range(2, 9):
            return self

        def turned(values: np.ndarray) -> np.ndarray:
            values = values.swapaxes(0, 1) if orientation >= 5 else values
            down, across = -1 if orientation in (3, 4, 7, 8) else 1, -1 if orientation in (2, 3, 6, 7) else 1
            return np.ascontiguousarray(values[::down, ::across])

        alpha = None if self.alpha is None else turned(self.alpha)
        metadata = self.metadata.turned() if orientation >= 5 else self.metadata
        return replace(self, color=turned(self.color), alpha=alpha, metadata=metadata)

    def with_gain_map(self, found: object) -> Raster:
        """It would brighten the old highlights, so it is left behind, with a doubt."""
        return replace(self, metadata=self.metadata.doubting(GAIN_MAP_LOST)) if found else self
