"""Integer codes to linear light and back, through tables of a transfer curve."""

from functools import cached_property

import cv2
import numpy as np
from numpy import float32, int32, uint32

from shadows.compiled import compiled


class Curve:
    """`linear` holds the light of each 16-bit code."""

    def __init__(self, linear: np.ndarray) -> None:
        self._linear = {np.dtype(np.uint16): linear, np.dtype(np.uint8): linear[::257].copy()}

    def decode(self, codes: np.ndarray) -> np.ndarray:
        """(h, w, 3) uint8 or uint16, to float32."""
        if codes.dtype == np.uint8:
            return cv2.LUT(codes, self._linear[codes.dtype])
        return self._linear[codes.dtype].take(codes, mode="clip")

    def encode_into(self, codes: np.ndarray, left: int, linear: np.ndarray, changed: np.ndarray) -> None:
        """Where `changed`, writes (h, w, 3) `linear` into contiguous `codes`, from the column `left` on. It clips."""
        _encode(linear, changed, self._bytes if codes.dtype == np.uint8 else self._words, codes, left)

    @cached_property
    def _bytes(self) -> np.ndarray:
        return self._inverse(np.uint8, 1 << 15)

    @cached_property
    def _words(self) -> np.ndarray:
        return self._inverse(np.uint16, 1 << 20)

    def _inverse(self, dtype: type[np.unsignedinteger], steps: int) -> np.ndarray:
        """By the square root of the light, along which codes are nearly evenly spaced."""
        codes = np.linspace(0, np.iinfo(dtype).max, 1 << 16)
        wanted = np.linspace(0, 1, steps + 1) ** 2
        return np.interp(wanted, self._linear[np.dtype(np.uint16)], codes).round().astype(dtype)


@compiled
def _encode(linear: np.ndarray, changed: np.ndarray, table: np.ndarray, codes: np.ndarray, left: int) -> None:
    width, last = linear.shape[1], float32(len(table) - 1)
    places = np.empty(3 * width, uint32)
    for row in range(len(linear)):
        values, marked, target = linear[row].reshape(-1), changed[row], codes[row, left:].reshape(-1)
        for index in range(3 * width):
            place = uint32(int32(np.sqrt(min(max(values[index], float32(0)), float32(1))) * last + float32(0.5)))
            places[index] = min(place, uint32(last))  # even of NaN
        for column in range(width):
            if marked[column]:
                for channel in range(3):
                    target[uint32(3 * column + channel)] = table[places[uint32(3 * column + channel)]]
