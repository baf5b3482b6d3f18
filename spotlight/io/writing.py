"""Pictures as files, in the profile and bit depth that they came with."""

from __future__ import annotations

import io
import struct
import zlib
from pathlib import Path

import cv2
import imagecodecs
import numpy as np
import tifffile
from PIL import Image

from shadows.files import PathLike
from spotlight.io.bands import in_bands
from spotlight.io.destination import atomic_write
from spotlight.io.exr import encode_exr, exr_planes
from spotlight.io.formats import BITS, check_destination, check_format
from spotlight.io.picture import Picture
from spotlight.io.spaces import LINEAR, ColorSpace


def write_picture(picture: Picture, path: PathLike, *, bits: int | None = None) -> Path:
    """Writes atomically, in the format that the suffix names."""
    path = check_destination(path, bits=bits, size=(picture.width, picture.height))
    return atomic_write(path, encode_picture(picture, path.suffix, bits=bits))


def encode_picture(picture: Picture, suffix: str, *, bits: int | None = None) -> bytes:
    """The bytes of a file. WebP is lossless; JPEG has no alpha, so it shows the picture over white."""
    suffix = "." + suffix.lower().lstrip(".")
    check_format(suffix, bits, (picture.width, picture.height), suffix)
    if suffix == ".exr":
        # Half floats have 11 significant bits: enough for 8-bit pictures, not for 16-bit ones.
        return _exr(picture, bits or (picture.file_bits if picture.is_hdr else 2 * picture.file_bits))
    bits = bits or min(32 if picture.is_hdr else picture.file_bits, BITS[suffix][-1])
    space = picture.file_space.for_floats() if bits == 32 else picture.file_space.for_integers()
    if suffix in (".jpg", ".jpeg"):
        return _through_pillow(over_white(picture, space), space, format="JPEG", quality=95, subsampling=0)
    samples = picture.encoded(space, {8: np.uint8, 16: np.uint16, 32: np.float32}[bits])
    if suffix == ".webp":
        image = Image.fromarray(samples)
        return _through_pillow(image, space, format="WEBP", lossless=True, exact=True, quality=25, method=1)
    return encode_png(samples, space.icc) if suffix == ".png" else _tiff(samples, space)


def encode_png(samples: np.ndarray, icc: bytes | None = None) -> bytes:
    """Grey, RGB or RGBA, uint8 or uint16."""
    # Trying every filter on each row, at a higher level, takes twice as long for 7 % less.
    png = bytes(imagecodecs.png_encode(np.ascontiguousarray(samples), level=2, filter=imagecodecs.PNG.FILTER.PAETH))
    if not icc:
        return png
    # The encoder takes no profile, so its chunk goes in after the signature and the header chunk.
    chunk = b"iCCP" + b"ICC profile\0\0" + zlib.compress(icc)
    return png[:33] + struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) + png[33:]


def over_white(picture: Picture, space: ColorSpace) -> Image.Image:
    """8-bit RGBX. Coded values are mixed, as a browser mixes them to show the PNG on a white page."""

    def band(rows: slice) -> np.ndarray:
        rgb = picture.encoded_rows(rows, space, np.uint8)
        if picture.alpha is not None:
            rgb = ~cv2.multiply(~rgb, cv2.cvtColor(picture.alpha[rows], cv2.COLOR_GRAY2RGB), dtype=cv2.CV_8U)
        return cv2.cvtColor(rgb, cv2.COLOR_RGB2RGBA)

    # Pillow holds four bytes a pixel, and would copy any other layout.
    padded = in_bands(band, (picture.height, picture.width, 4), np.uint8)
    return Image.frombuffer("RGBX", (picture.width, picture.height), padded, "raw", "RGBX", 0, 1)


def _through_pillow(image: Image.Image, space: ColorSpace, format: str, **options: object) -> bytes:
    stream = io.BytesIO()
    image.save(stream, format, icc_profile=space.icc, **options)
    return stream.getvalue()


def _tiff(samples: np.ndarray, space: ColorSpace) -> bytes:
    stream = io.BytesIO()
    tifffile.imwrite(
        stream,
        samples,
        photometric="rgb",
        planarconfig="contig",
        extrasamples=["unassalpha"] if samples.shape[2] == 4 else None,
        compression="zlib",
        predictor=samples.dtype.kind == "u",
        iccprofile=space.icc,
        metadata=None,
        maxworkers=cv2.getNumThreads(),
    )
    return stream.getvalue()


def _exr(picture: Picture, bits: int) -> bytes:
    space = picture.file_space if picture.file_space.chromaticities else LINEAR
    planes = exr_planes(picture.encoded(space, np.float32), np.float16 if bits == 16 else np.float32)
    return encode_exr(dict(zip("RGBA", planes, strict=False)), space.chromaticities)
