"""SAM 2.1: a picture is encoded once, and then answers many prompts."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import torch

from spotlight.imaging.boxes import Box
from spotlight.imaging.color import to_srgb
from spotlight.imaging.planes import as_planes
from spotlight.imaging.resizing import resized
from spotlight.io import Picture
from spotlight.networks import sam


@dataclass(frozen=True, eq=False)
class Segment:
    logits: np.ndarray  # (256, 256), over the whole of what was encoded
    quality: float  # the model's own guess at its intersection over union

    @cached_property
    def mask(self) -> np.ndarray:
        return self.logits > 0

    @cached_property
    def stability(self) -> float:
        """Near 1 if the outline hardly depends on the threshold."""
        return float((self.logits > 1).sum() / max((self.logits > -1).sum(), 1))

    @property
    def certainty(self) -> float:
        return max(self.quality, 0.01) ** 0.5 * self.stability


class Segmenter:
    def __init__(self, srgb: np.ndarray, device: torch.device) -> None:
        """`srgb` is (1024, 1024, 3)."""
        self.srgb, self.device, self.color = srgb, device, resized(srgb, sam.OUTPUT, sam.OUTPUT)

    @classmethod
    def of(cls, picture: Picture, view: Box, device: torch.device) -> Self:
        return cls(to_srgb(picture.preview(sam.INPUT, sam.INPUT, view).clip(0, 1)), device)

    @cached_property
    def encoding(self) -> sam.Encoding:
        return sam.encoded(as_planes(self.srgb).to(self.device))

    def segments(self, points: np.ndarray | None = None, box: np.ndarray | None = None) -> list[Segment]:
        """Three readings of one prompt: (N, 2) points that all lie on a thing, a box round it, or both. Fractions."""
        prompts = (None if each is None else self.encoding.cells.new_tensor(each) for each in (points, box))
        logits, qualities = sam.masks(self.encoding, *prompts)
        return [Segment(*each) for each in zip(logits.cpu().numpy(), qualities.tolist(), strict=True)]
