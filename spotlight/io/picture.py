"""A picture as it was stored, with edits kept beside it so that untouched pixels never change."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial

import cv2
import numpy as np

from shadows.camera import Box
from spotlight.color import to_linear, to_srgb
from spotlight.io.spaces import LINEAR, SRGB, ColorSpace, as_type, strips


@dataclass(frozen=True, eq=False)
class _Patch:
    box: Box
    linear: np.ndarray  # (h, w, 3) float32
    changed: np.ndarray  # (h, w) bool


@dataclass(frozen=True, eq=False)
class Picture:
    """Immutable and upright. Make one with `read_picture` or `from_linear`."""

    pixels: np.ndarray = field(repr=False)  # (H, W, 3) in `space`, without the patches
    space: ColorSpace = field(repr=False)
    alpha: np.ndarray | None = field(repr=False)  # (H, W) float32; None when opaque everywhere
    fov: float | None  # horizontal, in degrees, from EXIF
    file_space: ColorSpace = field(repr=False)  # what files are written in, where their format allows
    file_bits: int
    patches: tuple[_Patch, ...] = field(default=(), repr=False)

    def __post_init__(self) -> None:
        self.pixels.flags.writeable = False
        if self.alpha is not None:
            self.alpha.flags.writeable = False
            if self.alpha.min() >= 1:
                object.__setattr__(self, "alpha", None)

    @classmethod
    def from_linear(cls, rgb: np.ndarray, alpha: np.ndarray | None = None, like: Picture | None = None) -> Picture:
        """From linear HWC RGB, not premultiplied. It is saved with the profile and bit depth of `like`."""
        pixels = np.array(rgb, np.float32, order="C")
        alpha = None if alpha is None else np.asarray(alpha, np.float32).clip(0, 1)
        if like is None:
            return cls(pixels, LINEAR, alpha, None, SRGB, 8)
        return cls(pixels, LINEAR, alpha, like.fov, like.file_space, like.file_bits)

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
        linear = self.space.decode(self.pixels[top:bottom, left:right])
        for patch in self.patches:
            x, y = patch.box[:2]
            x0, y0, x1, y1 = max(left, x), max(top, y), min(right, patch.box[2]), min(bottom, patch.box[3])
            if x0 < x1 and y0 < y1:
                inside = np.s_[y0 - y : y1 - y, x0 - x : x1 - x]
                target = linear[y0 - top : y1 - top, x0 - left : x1 - left]
                cv2.copyTo(patch.linear[inside], patch.changed[inside].view(np.uint8), target)
        return linear

    def preview(self, width: int, height: int) -> np.ndarray:
        """Linear RGB at another size, averaged by area and by alpha, so that hidden colours do not bleed in."""
        if (width, height) == (self.width, self.height):
            return self.linear()
        # Averaging under the sRGB curve and applying the profile afterwards is many times faster, and the same
        # wherever the picture is smooth.
        quick = not self.patches and not self.space.hdr
        bands = []
        for rows in strips(self.height, self.width):
            band = to_linear(self.pixels[rows]) if quick else self.linear((0, rows.start, self.width, rows.stop))
            if self.alpha is not None:
                weight = self.alpha[rows, :, None] + np.float32(1e-5)
                band = np.concatenate([band * weight, weight], axis=2)
            bands.append(resized(band, width, len(band)))
        small = resized(np.concatenate(bands), width, height)
        if self.alpha is not None:
            small = small[..., :3] / small[..., 3:]
        return self.space.decode(to_srgb(small)) if quick and self.space.managed else small

    def srgb(self) -> np.ndarray:
        """A new float32 HWC sRGB array, RGBA if there is alpha. Within [0, 1], except that HDR may pass 1."""
        rgb = self.encoded(SRGB, np.float32)
        if self.is_hdr:
            np.maximum(rgb, 0, out=rgb)
        elif self.space.managed or self.space.hdr:
            rgb.clip(0, 1, out=rgb)
        else:
            for patch in self.patches:
                region = rgb[_slices(patch.box)]
                np.copyto(region, region.clip(0, 1), where=patch.changed[..., None])
        return rgb if self.alpha is None else np.dstack([rgb, self.alpha])

    def encoded(self, space: ColorSpace, dtype: np.dtype | type) -> np.ndarray:
        """A new RGB array in any space. In the picture's own, unchanged pixels keep their values."""
        same = space == self.space or not (space.managed or self.space.managed or space.hdr != self.space.hdr)
        rgb = np.empty((self.height, self.width, 3), dtype)
        for rows in strips(self.height, self.width):
            rgb[rows] = as_type(
                self.pixels[rows] if same else space.encode(self.space.decode(self.pixels[rows])), dtype
            )

        def encode(patch: _Patch, rows: slice) -> None:
            coded = as_type(space.encode(patch.linear[rows]), dtype)
            cv2.copyTo(coded, patch.changed[rows].view(np.uint8), rgb[_slices(patch.box)][rows])

        with ThreadPoolExecutor(max(cv2.getNumThreads(), 1)) as pool:
            for patch in self.patches:
                list(pool.map(partial(encode, patch), strips(*patch.changed.shape)))
        return rgb

    def patched(
        self, box: Box, linear_rgb: np.ndarray, changed: np.ndarray, alpha: np.ndarray | None = None
    ) -> Picture:
        """The picture with new colour, and optionally alpha, where `changed` is true. All three have the box's size."""
        left, top, right, bottom = self._checked(box)
        patch = _Patch(box, np.array(linear_rgb, np.float32, order="C"), np.array(changed, bool))
        size = (bottom - top, right - left)
        if patch.linear.shape != (*size, 3) or patch.changed.shape != size:
            raise ValueError(f"A patch of {patch.linear.shape} and {patch.changed.shape} does not fill the box {box}.")
        full_alpha = self.alpha
        if alpha is not None:
            full_alpha = np.ones((self.height, self.width), np.float32) if self.alpha is None else self.alpha.copy()
            np.copyto(full_alpha[_slices(box)], np.clip(alpha, 0, 1), where=patch.changed)
        return replace(self, alpha=full_alpha, patches=(*self.patches, patch))

    def _checked(self, box: Box) -> Box:
        left, top, right, bottom = box
        if not (0 <= left < right <= self.width and 0 <= top < bottom <= self.height):
            raise ValueError(f"The box {box} is empty or leaves the {self.width}×{self.height} picture.")
        return box


def resized(values: np.ndarray, width: int, height: int) -> np.ndarray:
    """Float32 HW or HWC, averaged by area when shrinking and interpolated when growing."""
    if values.shape[:2] == (height, width):
        return values
    if values.ndim == 3 and values.shape[2] > 4:  # OpenCV averages at most four channels at once
        return np.dstack([resized(values[..., :4], width, height), resized(values[..., 4:], width, height)])
    shrinking = width <= values.shape[1] and height <= values.shape[0]
    return cv2.resize(values, (width, height), interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR)


def _slices(box: Box) -> tuple[slice, slice]:
    return slice(box[1], box[3]), slice(box[0], box[2])
