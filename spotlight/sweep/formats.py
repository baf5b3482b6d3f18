"""A finished sweep, as a labelled grid, an animation or a page."""

from __future__ import annotations

import base64
import io
import math
import os
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from PIL import Image

from shadows.errors import InputError
from shadows.files import PathLike
from shadows.threads import in_parallel
from spotlight.io import OUTPUT_SUFFIXES, atomic_write, check_writable, read_picture, write_picture
from spotlight.sheets.grids import as_jpeg, labelled, labelled_grid
from spotlight.sheets.pages import page

ANIMATIONS = {".gif": "GIF", ".webp": "WEBP"}
SUFFIXES = tuple(dict.fromkeys((*OUTPUT_SUFFIXES, *ANIMATIONS, ".html")))
FRAME_MILLISECONDS = 100
LONGEST_ROW = 5  # a single axis with more values wraps
NOTEBOOK_WIDTH = 1600
GRID_PIXELS = 64e6  # of a grid's frames; viewers balk at more
GRID_SIDE = 30_000  # what every format of grid can hold


def check_sweep_destination(path: PathLike) -> Path:
    path = check_writable(path)
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path} cannot hold a sweep. End it in {', '.join(SUFFIXES)}.")
    return path


@dataclass(frozen=True, eq=False, repr=False)
class Sweep:
    """It shows itself in a notebook as a grid."""

    axes: dict[str, tuple[float, ...]]  # one or two; the first runs across
    frames: tuple[Image.Image, ...]  # by rows, in 8-bit sRGB

    @property
    def labels(self) -> list[str]:
        names = [[f"{name} {value:g}" for value in values] for name, values in self.axes.items()]
        return [", ".join(parts[::-1]) for parts in product(*names[::-1])]

    def grid(self) -> Image.Image:
        columns = self._across
        if len(self.axes) == 1 and columns > LONGEST_ROW:
            least = math.ceil(math.sqrt(columns))
            columns = min(range(least, least + 3), key=lambda count: -len(self.frames) % count)
        (width, height), frames = self.frames[0].size, self.frames
        if (scale := math.sqrt(GRID_PIXELS / (len(frames) * width * height))) < 1:
            frames = tuple(frame.resize((math.ceil(width * scale), math.ceil(height * scale))) for frame in frames)
        grid = labelled_grid(frames, self.labels, columns)
        grid.thumbnail((GRID_SIDE, GRID_SIDE))
        return grid

    def save(self, path: PathLike) -> Path:
        """.gif and .webp are animations, .html is a page, and other pictures are the grid."""
        path = check_sweep_destination(path)
        suffix = path.suffix.lower()
        if suffix in ANIMATIONS:
            return atomic_write(path, self._animation(ANIMATIONS[suffix]))
        if suffix == ".html":
            return atomic_write(path, self._page())
        return write_picture(read_picture(self.grid()), path)

    def __repr__(self) -> str:
        return f"<Sweep of {' × '.join(f'{len(values)} {name}' for name, values in self.axes.items())}>"

    def _repr_jpeg_(self) -> bytes:
        grid = self.grid()
        grid.thumbnail((NOTEBOOK_WIDTH, 4 * NOTEBOOK_WIDTH))
        return as_jpeg(grid)

    @property
    def _across(self) -> int:
        return len(next(iter(self.axes.values())))

    def _animation(self, format: str) -> bytes:
        cards = list(labelled(self.frames, self.labels))
        if format == "GIF":  # choosing palettes is most of the work, and Pillow would do it on one core
            cards = in_parallel(Image.Image.quantize, cards, os.cpu_count() or 1)
        first, *rest = cards
        stream = io.BytesIO()
        first.save(stream, format, save_all=True, append_images=rest, duration=FRAME_MILLISECONDS, loop=0, quality=88)
        return stream.getvalue()

    def _page(self) -> bytes:
        pictures = [base64.b64encode(as_jpeg(frame, 85)).decode() for frame in self.frames]
        # Values grow upward and to the right, in whatever order they were listed.
        places = product(*list(self.axes.values())[::-1])
        frames = [frame[1:] for frame in sorted(zip(places, pictures, self.labels, strict=True))]
        return page("sweep.html", frames=frames, columns=self._across, names=list(self.axes))
