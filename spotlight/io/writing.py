"""Pictures as files, with the profile, bit depth and metadata that they came with."""

from __future__ import annotations

import io
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import IO, Any, overload

import cv2
import numpy as np
import tifffile
from PIL import Image
from PIL.ExifTags import IFD
from PIL.ExifTags import Base as Tag

from shadows.errors import InputError
from shadows.files import PathLike, one_line
from spotlight.io import exif, xmp
from spotlight.io.bands import Layer, in_bands
from spotlight.io.checks import checked_integer
from spotlight.io.destination import atomic_write
from spotlight.io.exr import encode_exr, exr_attributes, exr_planes
from spotlight.io.files import label_of, name_of
from spotlight.io.formats import BITS, check_destination, check_format, suffix_for
from spotlight.io.metadata import Metadata
from spotlight.io.picture import Picture
from spotlight.io.png import describing_chunks, encode_png
from spotlight.io.spaces import ColorSpace

Layers = Mapping[str, Layer] | Callable[[], Mapping[str, Layer]]

JPEG_QUALITY = 95
_JPEG_SEGMENT = 65_500  # bytes, after the segment's own header
_TYPES = {8: np.uint8, 16: np.uint16, 32: np.float32}


@overload
def write_picture(picture: Picture, destination: PathLike, **options: Any) -> Path: ...
@overload
def write_picture(picture: Picture, destination: IO[bytes], **options: Any) -> None: ...
def write_picture(  # type: ignore[misc]
    picture: Picture,
    destination: PathLike | IO[bytes],
    *,
    format: str | None = None,
    bits: int | None = None,
    quality: int | None = None,
    layers: Layers | None = None,
) -> Path | None:
    """To a path, atomically, which it returns; or into an open file. The format is the suffix's unless it is given."""
    size = picture.width, picture.height
    if isinstance(destination, str | os.PathLike):
        path = check_destination(destination, bits=bits, size=size, format=format)
        data = encode_picture(picture, suffix_for(path, format), bits=bits, quality=quality, layers=layers)
        return atomic_write(path, data)
    label = label_of(destination, f"The {type(destination).__name__}")
    if not hasattr(destination, "write") or isinstance(destination, io.TextIOBase):
        raise InputError(f'{label} cannot take a picture. Pass a path, or a file that is open with "wb".')
    suffix = suffix_for(name_of(destination), format)
    check_format(suffix, bits, size, label if format is None else f"format={format!r}")
    data = encode_picture(picture, suffix, bits=bits, quality=quality, layers=layers)
    try:
        destination.write(data)
        if hasattr(destination, "flush"):
            destination.flush()
    except (OSError, ValueError) as error:
        raise InputError(f'{label} cannot be written ({one_line(error)}). Pass a file open with "wb".') from error
    return None


def encode_picture(
    picture: Picture, suffix: str, *, bits: int | None = None, quality: int | None = None, layers: Layers | None = None
) -> bytes:
    """The bytes of a file. JPEG has no alpha, so it shows the picture over white.

    `quality`, from 1 to 100, is JPEG's, and makes WebP lossy. `layers`, as `Result.layers` gives them or that function
    itself, go into a PSD. The other formats need neither, so one set of options serves several.
    """
    suffix = suffix_for(None, suffix)
    check_format(suffix, bits, (picture.width, picture.height), suffix)
    quality = None if quality is None else checked_integer("quality", quality, 1, 100)
    if suffix == ".exr":
        # Half floats have 11 significant bits: enough for 8-bit pictures, not for 16-bit ones.
        return _exr(picture, bits or (picture.file_bits if picture.is_hdr else 2 * picture.file_bits))
    bits = bits or min(32 if picture.is_hdr else picture.file_bits, BITS[suffix][-1])
    space = picture.file_space.for_floats() if bits == 32 else picture.file_space.for_integers()
    metadata = picture.metadata
    tags = metadata.tags_for(picture.width, picture.height, picture.fov, is_srgb=not (space.managed or space.hdr))
    if not (metadata.exif or (metadata.dpi and suffix == ".webp")):  # WebP has no other place for DPI
        tags = {}
    if suffix in (".jpg", ".jpeg"):
        return _jpeg(picture, space, tags, quality or JPEG_QUALITY)
    samples = picture.encoded(space, _TYPES[bits])
    if suffix in (".tif", ".tiff"):
        return _tiff(samples, space, picture.metadata, tags)
    exif_data = exif.exif_bytes(tags) if tags else b""
    if suffix == ".png":
        return encode_png(samples, describing_chunks(metadata, space.icc, exif_data))
    if suffix == ".psd":
        from spotlight.io.psd import encode_psd

        return encode_psd(samples, layers() if callable(layers) else layers, space, metadata, exif_data)
    coding = {"quality": quality} if quality else {"lossless": True, "exact": True, "quality": 25, "method": 1}
    return _through_pillow(Image.fromarray(samples), space, "WEBP", exif=exif_data, xmp=metadata.xmp or b"", **coding)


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


def _jpeg(picture: Picture, space: ColorSpace, tags: exif.Tags, quality: int) -> bytes:
    metadata = picture.metadata
    described = {
        "exif": b"Exif\0\0" + exif.exif_bytes(tags, _JPEG_SEGMENT) if tags else b"",
        "xmp": metadata.xmp and xmp.shortened(metadata.xmp, _JPEG_SEGMENT),
        "dpi": metadata.dpi or (0, 0),
    }
    return _through_pillow(over_white(picture, space), space, "JPEG", quality=quality, subsampling=0, **described)


def _tiff(samples: np.ndarray, space: ColorSpace, metadata: Metadata, tags: exif.Tags) -> bytes:
    first, shot = exif.split(tags)
    extra: list[tuple] = [
        (code, first.tagtype[code], len(value) if isinstance(value, bytes) else 1, value, True)
        for code, value in first.items()
        if code in exif.DESCRIPTIVE
    ]
    if metadata.xmp:
        extra.append((Tag.XMLPacket, tifffile.DATATYPE.BYTE, None, metadata.xmp, True))
    # tifffile writes no EXIF directory. An unused tag that sorts beside the pointer to one keeps its place.
    placeholder = IFD.Exif - 1
    if shot:
        extra.append((placeholder, tifffile.DATATYPE.LONG, 1, 0, True))
    stream = io.BytesIO()
    tifffile.imwrite(
        stream,
        samples,
        byteorder="<",
        bigtiff=False,
        photometric="rgb",
        planarconfig="contig",
        extrasamples=["unassalpha"] if samples.shape[2] == 4 else None,
        compression="zlib",
        predictor=samples.dtype.kind == "u",
        iccprofile=space.icc,
        resolution=metadata.dpi,
        resolutionunit="inch" if metadata.dpi else None,
        extratags=extra,
        software=False,
        metadata=None,
        maxworkers=cv2.getNumThreads(),
    )
    if shot:
        stream.write(b"\0" * (stream.seek(0, io.SEEK_END) % 2))
        stream.write(shot.tobytes(start := stream.tell()))
        stream.seek(0)
        with tifffile.TiffFile(stream) as file:
            stream.seek(file.pages.first.tags[placeholder].offset)
        stream.write(exif.pointer_entry(start))
    return stream.getvalue()


def _exr(picture: Picture, bits: int) -> bytes:
    space = picture.file_space.for_exr()
    samples = picture.encoded(space, np.float32)
    planes = exr_planes(samples.__getitem__, samples.shape, np.float16 if bits == 16 else np.float32)
    return encode_exr(dict(zip("RGBA", planes, strict=False)), exr_attributes(space.chromaticities, picture.metadata))
