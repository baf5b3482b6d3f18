"""A square grid over a picture that is fine on the object and coarse toward the tips of its shadow.

One window serves every light, so nothing jumps as the light moves.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from spotlight.imaging.boxes import Box
from spotlight.imaging.resizing import resized


@dataclass(frozen=True)
class Window:
    """A cell at u in [−1, 1] lies `slope·u + (reach − slope)·u^power` half-sizes from the object's centre."""

    extent: Box  # the object's, in pixels of the picture
    cells: int
    slope: float
    power: int
    reach: float

    def positions(self, oversample: int = 1) -> np.ndarray:
        """(2, cells): the picture x of each column, and y of each row."""
        count = self.cells * oversample
        return self._to_picture((np.arange(count) + 0.5) / count * 2 - 1)

    def grid(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """(..., 2) window coordinates in [−1, 1] of picture positions, as `grid_sample` takes them."""
        u = np.linspace(-1, 1, 1025)
        across, down = (np.interp(at, known, u) for at, known in zip((x, y), self._to_picture(u), strict=True))
        return np.stack(np.broadcast_arrays(across, down), -1).astype(np.float32)

    def weights(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(h, cells) and (cells, w), which interpolate a map of cells at the rows `y` and the columns `x`."""
        across, down = (
            ((self.grid(at, at)[:, axis, None] + 1) * self.cells / 2 - 0.5).clip(0, self.cells - 1)
            for axis, at in enumerate((x, y))
        )
        cells = np.arange(self.cells, dtype=np.float32)
        return (1 - np.abs(down - cells)).clip(0), (1 - np.abs(across - cells)).clip(0).T.copy()

    def bounds(self, width: int, height: int) -> Box:
        """The part of the picture that the window covers."""
        (left, right), (top, bottom) = self._to_picture(np.array([-1.0, 1.0]))
        return max(int(left), 0), max(int(top), 0), min(int(right) + 1, width), min(int(bottom) + 1, height)

    def average(self, image: np.ndarray) -> np.ndarray:
        """The mean of a float32 HW or HWC picture over each cell; its border repeats."""
        x, y = (self.positions(4) - 0.5).astype(np.float32)
        fine = cv2.remap(image, *np.meshgrid(x, y), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return resized(fine, self.cells, self.cells)

    def _to_picture(self, u: np.ndarray) -> np.ndarray:
        low, high = np.reshape(self.extent, (2, 2, 1))
        half = np.maximum(high - low, 0.7 * (high - low).max()) / 2
        return (low + high) / 2 + half * (self.slope * u + (self.reach - self.slope) * u**self.power)
