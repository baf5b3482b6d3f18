"""Colour spaces: stored pixel values to and from linear light with sRGB primaries, through Little CMS."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache, lru_cache

import cv2
import imagecodecs
import numpy as np

from spotlight.imaging.color import to_linear, to_srgb
from spotlight.io.bands import in_bands
from spotlight.io.curves import Curve

# x and y of red, green, blue and white
REC709 = (0.64, 0.33, 0.30, 0.60, 0.15, 0.06, 0.3127, 0.3290)
DISPLAY_P3 = (0.680, 0.320, 0.265, 0.690, 0.150, 0.060, 0.3127, 0.3290)
REC2020 = (0.708, 0.292, 0.170, 0.797, 0.131, 0.046, 0.3127, 0.3290)
ADOBE_RGB = (0.64, 0.33, 0.21, 0.71, 0.15, 0.06, 0.3127, 0.3290)

_PROBE = np.stack(np.meshgrid(*[np.array([0, 0.05, 0.2, 0.5, 0.8, 1], np.float32)] * 3), -1).reshape(1, -1, 3)


def as_type(values: np.ndarray, dtype: np.dtype | type) -> np.ndarray:
    """Rescales between integer codes and floats in which white is 1. Integers clip."""
    target = np.dtype(dtype)
    if values.dtype == target:
        return values
    if values.dtype.kind == "u":
        values = values / np.float32(np.iinfo(values.dtype).max)
    if target.kind == "u":
        scaled = values.astype(np.float32, copy=False).clip(0, 1)
        return np.rint(np.multiply(scaled, np.iinfo(target).max, out=scaled), out=scaled).astype(target)
    if target == np.float16:
        values = values.clip(-65504, 65504)
    return values.astype(target, copy=False)


@dataclass(frozen=True)
class ColorSpace:
    icc: bytes | None = None  # embedded again on writing
    managed: bool = False  # False: sRGB primaries, and the sRGB curve unless `hdr`
    hdr: bool = False  # stored as floats that may pass 1
    chromaticities: tuple[float, ...] | None = None  # an EXR's own

    def decode(self, stored: np.ndarray) -> np.ndarray:
        """A new float32 linear array. Colours outside the sRGB gamut fall outside [0, 1]."""
        if not (self.icc and self.managed):
            return stored.astype(np.float32, order="C") if self.hdr else to_linear(stored)
        model = _matrix_model(self.icc)
        if model and stored.dtype.kind == "u":
            return cv2.transform(model.curve.decode(stored), model.to_srgb)
        if model and model.is_linear:
            return cv2.transform(stored.astype(np.float32, copy=False), model.to_srgb)
        return _transform(as_type(stored, np.float32), self.icc, profile(REC709, 1.0))

    def encode(self, linear: np.ndarray) -> np.ndarray:
        """Float32 stored values."""
        if not (self.icc and self.managed):
            return linear if self.hdr else to_srgb(linear)
        if (model := _matrix_model(self.icc)) and model.is_linear:
            return cv2.transform(linear, model.from_srgb)
        return _transform(linear, profile(REC709, 1.0), self.icc)

    def encode_into(self, stored: np.ndarray, left: int, linear: np.ndarray, changed: np.ndarray) -> None:
        """Where `changed`, writes `linear` into the contiguous `stored` of any type, from the column `left` on."""
        if stored.dtype.kind == "u" and not self.managed:
            _srgb_curve().encode_into(stored, left, linear, changed)
        elif stored.dtype.kind == "u" and self.icc and (model := _matrix_model(self.icc)):
            model.curve.encode_into(stored, left, cv2.transform(linear, model.from_srgb), changed)
        else:
            coded = as_type(self.encode(linear), stored.dtype)
            cv2.copyTo(coded, changed.view(np.uint8), stored[:, left : left + linear.shape[1]])

    def for_floats(self) -> ColorSpace:
        """The space for a floating-point file, which programs expect to be linear."""
        return self if self.hdr else LINEAR

    def for_exr(self) -> ColorSpace:
        """An EXR holds chromaticities, and no profile."""
        return self if self.chromaticities else LINEAR

    def for_integers(self) -> ColorSpace:
        """The space for an 8- or 16-bit file, where linear values would band."""
        if not self.hdr:
            return self
        return ColorSpace(profile(REC2020, 2.2), managed=True) if self.managed else SRGB


SRGB = ColorSpace()
LINEAR = ColorSpace(hdr=True)


@dataclass(frozen=True, eq=False)
class _MatrixModel:
    """One curve and a matrix, as Display P3, Adobe RGB and ProPhoto are. It is far faster than Little CMS."""

    curve: Curve
    is_linear: bool
    to_srgb: np.ndarray
    from_srgb: np.ndarray


@lru_cache(maxsize=16)
def _matrix_model(icc: bytes) -> _MatrixModel | None:
    """Measured from Little CMS. None for a profile that is more than that."""
    ramp = np.linspace(0, 1, 1 << 16, dtype=np.float32)
    greys, primaries, probe = (
        _transform(values, icc, profile(REC709, 1.0))[0]
        for values in (ramp[None, :, None].repeat(3, 2), np.eye(3)[None], _PROBE)
    )
    light = greys[:, 1] / primaries[:, 1].sum()
    if np.abs(np.interp(_PROBE[0], ramp, light) @ primaries - probe).max() > 2e-5 or np.diff(light).min() < -1e-6:
        return None
    return _MatrixModel(Curve(light), np.allclose(light, ramp, atol=1e-6), primaries.T, np.linalg.inv(primaries.T))


@cache
def _srgb_curve() -> Curve:
    return Curve(to_linear(np.arange(1 << 16, dtype=np.uint16)))


@lru_cache(maxsize=32)
def profile(chromaticities: tuple[float, ...], gamma: float | None) -> bytes:
    """An RGB profile with a power curve, or for None the sRGB curve."""
    red, green, blue, white = ((*chromaticities[i : i + 2], 1.0) for i in (0, 2, 4, 6))
    curve = to_linear(np.linspace(0, 1, 1024)) if gamma is None else None
    made = imagecodecs.cms_profile(
        "rgb", whitepoint=white, primaries=(*red, *green, *blue), gamma=gamma, transferfunction=curve
    )
    # A fixed creation date, so that the same picture always gives the same file.
    return made[:24] + np.array([2000, 1, 1, 0, 0, 0], ">u2").tobytes() + made[36:]


def interpret(
    pixels: np.ndarray, icc: bytes | None, hdr: bool, chromaticities: tuple[float, ...] | None = None
) -> tuple[np.ndarray, ColorSpace]:
    """Grey, RGB or CMYK samples as RGB in a space that edits can be written back to. RGB is left as stored."""
    model = {1: "gray", 3: "rgb", 4: "cmyk"}[pixels.shape[2]]
    if chromaticities and not np.allclose(chromaticities, REC709, atol=1e-3):
        return unmanaged_rgb(pixels), ColorSpace(profile(chromaticities, 1.0), True, True, chromaticities)
    described = icc[16:20].decode("latin-1").strip().lower() if icc else None
    if icc and described == "rgb" and model != "cmyk":
        pixels, model = unmanaged_rgb(pixels), "rgb"
        if space := _rgb_space(icc, hdr):
            return pixels, space
    if icc and described == model:
        space = LINEAR if hdr else SRGB if model == "gray" else _print_space()
        return _converted(pixels, icc, model, space), space
    # A profile for another colour model is a leftover from a conversion, and viewers ignore it too.
    return unmanaged_rgb(pixels), LINEAR if hdr else SRGB


@cache
def _print_space() -> ColorSpace:
    """Adobe RGB holds the cyans of press inks, which sRGB would clip."""
    return ColorSpace(adobe_rgb_profile(), managed=True)


def adobe_rgb_profile() -> bytes:
    return profile(ADOBE_RGB, 563 / 256)


@lru_cache(maxsize=16)
def _rgb_space(icc: bytes, hdr: bool) -> ColorSpace | None:
    """None for a profile that cannot be inverted, such as a scanner's table."""
    managed, plain = ColorSpace(icc, True, hdr), ColorSpace(icc, False, hdr)
    linear = managed.decode(_PROBE)
    # The many sRGB profiles differ by rounding alone.
    if np.abs(linear - plain.decode(_PROBE)).max() < 2e-3:
        return plain
    try:
        return managed if np.abs(managed.decode(managed.encode(linear)) - linear).max() < 0.01 else None
    except imagecodecs.CmsError:
        return None


def unmanaged_rgb(pixels: np.ndarray) -> np.ndarray:
    """Grey, RGB or CMYK samples as RGB, with no profile."""
    if pixels.shape[2] == 4:
        paper = 1 - as_type(pixels, np.float32)
        return as_type(paper[..., :3] * paper[..., 3:], pixels.dtype)
    return np.broadcast_to(pixels, (*pixels.shape[:2], 3))


def _converted(pixels: np.ndarray, icc: bytes, model: str, space: ColorSpace) -> np.ndarray:
    def converted(rows: slice) -> np.ndarray:
        # Little CMS counts floating-point ink in per cent.
        values = as_type(pixels[rows], np.float32) * (100 if model == "cmyk" else 1)
        return as_type(space.encode(_transform(values, icc, profile(REC709, 1.0), model)), pixels.dtype)

    return in_bands(converted, (*pixels.shape[:2], 3), pixels.dtype)


def _transform(values: np.ndarray, source: bytes, target: bytes, model: str = "rgb") -> np.ndarray:
    """In floats Little CMS neither clips nor rounds."""
    return imagecodecs.cms_transform(
        np.ascontiguousarray(values[..., 0] if model == "gray" else values, np.float32),
        source,
        target,
        colorspace=model,
        outcolorspace="rgb",
        planar=False,
        outplanar=False,
        outdtype=np.float32,
        intent=imagecodecs.CMS.INTENT.RELATIVE_COLORIMETRIC,
        flags=imagecodecs.CMS.FLAGS.BLACKPOINTCOMPENSATION if model == "cmyk" else 0,
    )
