"""The statements of an OBJ file as arrays. Each step takes all the lines at once: there may be millions."""

from __future__ import annotations

import codecs
import re
from pathlib import Path

import numpy as np

from shadows.model_files.mtl import material_name

_SPACE, _NEWLINE, _SLASH = b" \n/"


class ObjText:
    def __init__(self, path: Path) -> None:
        text = path.read_bytes().removeprefix(codecs.BOM_UTF8).translate(bytes.maketrans(b"\t\r", b" \n"))
        if b"\\\n" in text:  # a line that goes on
            text = re.sub(rb"\\\n\n?", b" ", text)
        text = b"\n" + text + b"\n" * 8  # so that every line follows a break, and is as long as any keyword
        self._text = re.sub(rb"\n +", b"\n", text) if b"\n " in text else text
        self._bytes = np.frombuffer(self._text, np.uint8)
        self._breaks = np.flatnonzero(self._bytes[:-7] == _NEWLINE)  # line n lies between breaks n and n + 1
        self._initials = self._bytes[self._breaks[:-1] + 1]

    def lines(self, keyword: bytes) -> np.ndarray:
        """The numbers of the lines that start with a keyword."""
        lines = np.flatnonzero(self._initials == keyword[0])
        for offset, letter in enumerate(keyword[1:] + b" ", 2):
            lines = lines[self._bytes[self._breaks[lines] + offset] == letter]
        return lines

    def material_names(self) -> list[str]:
        """One for each of `lines(b"usemtl")`."""
        start = len(b"\nusemtl ")
        return [material_name(self._text[self._breaks[n] + start : self._breaks[n + 1]]) for n in self.lines(b"usemtl")]

    def table(self, keyword: bytes, width: int) -> tuple[np.ndarray, np.ndarray]:
        """The first `width` numbers of each such line, padded with zeros, and how many each line has."""
        text = self._arguments(keyword).replace(b",", b".")  # some exporters write in their user's locale
        starts = _word_starts(text)
        numbers, counts = _numbers(text, np.float64, len(starts), keyword), _per_line(text, starts)
        return _leading(numbers, counts, width), counts

    def faces(self) -> tuple[np.ndarray, np.ndarray]:
        """(corners, 3): each corner's v, vt and vn as written, 0 where absent; and each face's count of corners."""
        text = self._arguments(b"f").replace(b"//", b"/0/").replace(b"/ ", b" ").replace(b"/\n", b"\n")
        spaced = text.replace(b"/", b" ")
        starts = _word_starts(spaced)
        first = np.flatnonzero(np.frombuffer(text, np.uint8)[starts - 1] != _SLASH)
        numbers = _numbers(spaced, np.int64, len(starts), b"f")
        return _leading(numbers, np.diff(first, append=len(starts)), 3), _per_line(text, starts[first])

    def _arguments(self, keyword: bytes) -> bytes:
        """Those lines without their keyword or comments. Each starts with a space and ends with a break."""
        if not len(lines := self.lines(keyword)):
            return b""
        edges = np.stack([self._breaks[lines] + 1 + len(keyword), self._breaks[lines + 1] + 1], 1).ravel()
        wanted = np.tile([True, False], len(lines))[:-1].repeat(np.diff(edges))
        text = self._bytes[edges[0] : edges[-1]][wanted].tobytes()
        return re.sub(rb"#[^\n]*", b"", text) if b"#" in text else text


def _word_starts(text: bytes) -> np.ndarray:
    inside = np.frombuffer(text, np.uint8) > _SPACE
    return np.flatnonzero(inside[1:] > inside[:-1]) + 1


def _per_line(text: bytes, positions: np.ndarray) -> np.ndarray:
    return np.diff(np.searchsorted(positions, np.flatnonzero(np.frombuffer(text, np.uint8) == _NEWLINE)), prepend=0)


def _numbers(text: bytes, kind: type, count: int, keyword: bytes) -> np.ndarray:
    try:
        return np.fromstring(text, kind, sep=" ").reshape(count) if count else np.empty(0, kind)
    except ValueError:
        raise ValueError(f"a line that starts with {keyword.decode()!r} holds something other than numbers") from None


def _leading(numbers: np.ndarray, counts: np.ndarray, width: int) -> np.ndarray:
    """(rows, width) from rows of `counts` numbers each, cut or padded with zeros."""
    if len(counts) and counts.min() == counts.max() == width:
        return numbers.reshape(-1, width)
    rows, starts = np.zeros((len(counts), width), numbers.dtype), np.cumsum(counts) - counts
    for column in range(min(width, counts.max(initial=0))):
        rows[:, column] = np.where(counts > column, numbers.take(starts + column, mode="clip"), 0)
    return rows
