"""The object in a photo, put together from a mask, clicks and boxes."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from shadows.errors import InputError
from spotlight import relight
from spotlight.io import read_mask
from spotlight.serving.scenes import Scenes
from spotlight.studio.shot import MOST_PICKS, Pick

RIM = 0.003  # of the longer side. Two readings of one outline differ by this much, and would leave a thread behind.


class Selector:
    """Masks are (H, W) uint8. `background` is the options of `prepare` that describe the photo."""

    def __init__(self, scenes: Scenes) -> None:
        self.scenes = scenes
        self._piece = lru_cache(2 * MOST_PICKS)(self._find_piece)

    def taken(self, image: Path, **options: Any) -> np.ndarray:
        """What `prepare` takes for the object."""
        return _levels(relight(self.scenes.prepared(image, **options), (0, 90), steps=1).mask)

    def composed(self, image: Path, mask: Path | None, picks: Sequence[Pick], **background: Any) -> np.ndarray:
        pieces = [self._piece(image, pick.point, pick.box, **background) for pick in picks]
        shape = pieces[0][0]
        whole = np.zeros(shape, np.uint8) if mask is None else _levels(read_mask(mask, shape))
        for pick, (_, place, piece) in zip(picks, pieces, strict=True):
            if pick.subtract:
                whole[place] = np.minimum(whole[place], ~_grown(piece, shape))
            else:
                whole[place] = cv2.add(whole[place], piece)  # where two parts meet, their soft edges make a whole
        if whole.max() < 128:
            raise InputError("That would leave nothing selected. To take away a part, draw a box round it.")
        return whole

    def _find_piece(self, image: Path, point: Any, box: Any, **background: Any) -> tuple[Any, Any, np.ndarray]:
        """The picture's shape, the piece's place in it, and its mask there."""
        given = {name: value for name, value in (("point", point), ("box", box)) if value is not None}
        mask = self.taken(image, **given, **background)
        left, top, width, height = cv2.boundingRect(_grown(mask, mask.shape))
        place = np.s_[top : top + height, left : left + width]
        return mask.shape, place, mask[place].copy()


def _levels(mask: np.ndarray) -> np.ndarray:
    return cv2.convertScaleAbs(mask, alpha=255)


def _grown(mask: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return cv2.dilate(mask, np.ones((2 * max(round(RIM * max(shape)), 1) + 1,) * 2, np.uint8))
