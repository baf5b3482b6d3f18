"""A picture as it was stored, with edits kept beside it so that untouched pixels never change."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Protocol

import cv2
import numpy as np

from spotlight.imaging.boxes import Box, overlap, size_of, slices, union
from spotlight.imaging.resizing import resized
from spotlight.io.bands import each_band, in_bands
from spotlight.io.metadata import Metadata
from spotlight.io.spaces import LINEAR, SRGB, ColorSpace, as_type


class Patch(Protocol):
    """An edit, which is painted whenever pixels are asked for."""

    @property
    def box(self) -> Box: ...

    def paint(self, part: Box, linear: np.ndarray, changed: np.ndarray, covers: Box) -> None:
        """Edits `part` of its box in two contiguous arrays that cover more: the colours, and which have changed."""


@dataclass(frozen=True, eq=False)
class _Pasted:
    box: Box
    linear: np.ndarray  # (h, w, 3) float32
    changed: np.ndarray  # (h, w) bool

    def paint(self, part: Box, linear: np.ndarray, changed: np.ndarray, covers: Box) -> None:
        own, target = slices(part, self.box), slices(part, covers)
        cv2.copyTo(self.linear[own], self.changed[own].view(np.uint8), linear[target])
        changed[target] |= self.changed[own]


@dataclass(frozen=True, eq=False)
class Picture:
    """Immutable and upright. Make one with `read_picture` or `from_linear`."""

    pixels: np.ndarray = field(repr=False)  # (H, W, 3) in `space`, without the patches
    space: ColorSpace = field(repr=False)
    alpha: np.ndarray | None = field(repr=False)  # (H, W) float32; None when opaque everywhere
    fov: float | None  # horizontal, in degrees, from EXIF
    file_space: ColorSpace = field(repr=False)  # what files are written in, where their format allows
    file_bits: int
    patches: tuple[Patch, ...] = field(default=(), repr=False)
    metadata: Metadata = field(default_factory=Metadata, repr=False)  # written into files, where their format allows
    doubts: tuple[str, ...] = ()  # short sentences on what its file held that is lost

    def __post_init__(self) -> None:
        self.pixels.flags.writeable = False
        if self.alpha is not None:
            self.alpha.flags.writeable = False
            if self.alpha[0].min() >= 1 and self.alpha.min() >= 1:  # the first row mostly tells
                object.__setattr__(self, "alpha", None)

    @classmethod
    def from_linear(cls, rgb: np.ndarray, alpha: np.ndarray | None = None, like: Picture | None = None) -> Picture:
        """From linear HWC RGB, not premultiplied. It is saved as `like` is: its profile, bits and metadata."""
        pixels = np.array(rgb, np.float32, order="C")
        alpha = None if alpha is None else np.asarray(alpha, np.float32).clip(0, 1)
        if like is None:
            return cls(pixels, LINEAR, alpha, None, SRGB, 8)
        return replace(like, pixels=pixels, space=LINEAR, alpha=alpha, patches=())

    def blank(self, width: int, height: int, color: np.ndarray | None) -> Picture:
        """A picture of one linear colour, or a transparent one, that is saved as this one is. It takes no memory."""
        row = np.full((width, 3), 0 if color is None else color, np.float32)
        alpha = np.zeros((height, width), np.float32) if color is None else None
        return replace(self, pixels=np.broadcast_to(row, (height, width, 3)), space=LINEAR, alpha=alpha, patches=())

    @property
    def height(self) -> int:
        return self.pixels.shape[0]

    @property
    def width(self) -> int:
        return self.pixels.shape[1]

    @property
    def is_hdr(self) -> bool:
        """Whether it came from a floating-point file, in which 1 is not the brightest value."""
        return self.file_space.hdr

    def linear(self, box: Box | None = None) -> np.ndarray:
        """A new float32 HWC array with sRGB primaries, not premultiplied. Wide-gamut colours lie outside [0, 1]."""
        left, top, right, bottom = self._checked(box or (0, 0, self.width, self.height))
        return in_bands(
            lambda rows: self._painted((left, top + rows.start, right, top + rows.stop))[0],
            (bottom - top, right - left, 3),
            np.float32,
        )

    def preview(self, width: int, height: int, box: Box | None = None) -> np.ndarray:
        """Linear RGB at another size, averaged by area and by alpha, so that hidden colours do not bleed in."""
        left, top, right, bottom = box = self._checked(box or (0, 0, self.width, self.height))
        if (width, height) == size_of(box):
            return self.linear(box)
        narrow = np.empty((bottom - top, width, 3 if self.alpha is None else 4), np.float32)

        def narrowed(rows: slice) -> None:
            band = left, top + rows.start, right, top + rows.stop
            linear = self._painted(band)[0]
            if self.alpha is not None:
                weight = cv2.cvtColor(self.alpha[slices(band)] + np.float32(1e-5), cv2.COLOR_GRAY2RGB)
                linear = cv2.merge([cv2.multiply(linear, weight), weight[..., 0]])
            narrow[rows] = resized(linear, width, len(linear))

        each_band(narrowed, bottom - top, right - left)
        small = resized(narrow, width, height)
        return small if self.alpha is None else small[..., :3] / small[..., 3:]

    def at_size(self, width: int, height: int) -> Picture:
        if (width, height) == (self.width, self.height):
            return self
        alpha = None if self.alpha is None else resized(self.alpha, width, height)
        return Picture.from_linear(self.preview(width, height), alpha, like=self)

    def srgb(self) -> np.ndarray:
        """A new float32 HWC sRGB array, RGBA if there is alpha. Within [0, 1], except that HDR may pass 1."""
        return self.encoded(SRGB, np.float32, (0, np.inf if self.is_hdr else 1))

    def encoded(
        self, space: ColorSpace, dtype: np.dtype | type, limits: tuple[float, float] | None = None
    ) -> np.ndarray:
        """A new array in any space, RGBA if there is alpha. Colours that are converted are clipped to `limits`."""

        def band(rows: slice) -> np.ndarray:
            rgb = self.encoded_rows(rows, space, dtype, limits)
            return rgb if self.alpha is None else cv2.merge([rgb, as_type(self.alpha[rows], dtype)])

        return in_bands(band, (self.height, self.width, 3 if self.alpha is None else 4), dtype)

    def encoded_rows(
        self, rows: slice, space: ColorSpace, dtype: np.dtype | type, limits: tuple[float, float] | None = None
    ) -> np.ndarray:
        """RGB, which may be a view. In the picture's own space, unchanged pixels keep their values."""
        same = space == self.space or not (space.managed or self.space.managed or space.hdr != self.space.hdr)
        band = 0, rows.start, self.width, rows.stop
        if same:
            stored = as_type(self.pixels[rows], dtype)
            touched = [box for patch in self.patches if (box := overlap(patch.box, band))]
            if not touched:
                return stored
            left, _, right, _ = union(*touched)
            band = left, rows.start, right, rows.stop
            stored = np.require(stored, requirements=["C", "W"])  # a copy, unless converting it made one
        else:
            stored = np.empty((rows.stop - rows.start, self.width, 3), dtype)
        linear, changed = self._painted(band)
        if limits:
            linear.clip(*limits, out=linear)
        space.encode_into(stored, band[0], linear, changed if same else np.ones_like(changed))
        return stored

    def patched(
        self, box: Box, linear_rgb: np.ndarray, changed: np.ndarray, alpha: np.ndarray | None = None
    ) -> Picture:
        """The picture with new colour, and optionally alpha, where `changed` is true. All three have the box's size."""
        patch = _Pasted(self._checked(box), np.array(linear_rgb, np.float32, order="C"), np.array(changed, bool))
        if patch.linear.shape != (*size_of(box)[::-1], 3) or patch.changed.shape != size_of(box)[::-1]:
            raise ValueError(f"A patch of {patch.linear.shape} and {patch.changed.shape} does not fill the box {box}.")
        full_alpha = self.alpha
        if alpha is not None:
            full_alpha = np.ones((self.height, self.width), np.float32) if self.alpha is None else self.alpha.copy()
            np.copyto(full_alpha[slices(box)], np.clip(alpha, 0, 1), where=patch.changed)
        return self.with_patch(patch, full_alpha)

    def with_patch(self, patch: Patch, alpha: np.ndarray | None) -> Picture:
        """`alpha` is the whole new picture's."""
        return replace(self, alpha=alpha, patches=(*self.patches, patch))

    def _painted(self, box: Box) -> tuple[np.ndarray, np.ndarray]:
        """The linear colours in a box, and which of them a patch changed."""
        linear = self.space.decode(self.pixels[slices(box)])
        changed = np.zeros(linear.shape[:2], bool)
        for patch in self.patches:
            if part := overlap(patch.box, box):
                patch.paint(part, linear, changed, box)
        return linear, changed

    def _checked(self, box: Box) -> Box:
        left, top, right, bottom = box
        if not (0 <= left < right <= self.width and 0 <= top < bottom <= self.height):
            raise ValueError(f"The box {box} is empty or leaves the {self.width}×{self.height} picture.")
        return box
