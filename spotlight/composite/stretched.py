"""A backbone's small maps, read at the picture's resolution."""

import numpy as np
import torch.nn.functional as F
from torch import Tensor

from spotlight.composite.kernels import enlarge
from spotlight.imaging.boxes import Box, size_of


class Stretched:
    """(C, h, w) planes that cover a box of the picture. Beyond it, their border repeats."""

    def __init__(self, planes: Tensor, covers: Box) -> None:
        width, height = size_of(covers)
        planes = F.adaptive_avg_pool2d(planes, (height, width)) if planes.shape[2] > width else planes
        self.planes, self.covers = planes.contiguous().cpu().numpy(), covers

    def over(self, box: Box) -> np.ndarray:
        """(H, W, C)."""
        (channels, *own), (width, height) = self.planes.shape, size_of(self.covers)
        down, across = own[0] / height, own[1] / width
        top, left = (box[1] - self.covers[1] + 0.5) * down - 0.5, (box[0] - self.covers[0] + 0.5) * across - 0.5
        values = np.empty((*size_of(box)[::-1], channels), np.float32)
        enlarge(self.planes, top, down, left, across, values)
        return values
