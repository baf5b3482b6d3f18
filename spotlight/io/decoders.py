"""Picture files and PIL images to upright samples at their full bit depth.

Pillow's format classes are called directly: `Image.open` applies a process-wide pixel limit that is lower than ours.
"""

from __future__ import annotations

import io
import re
import struct
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import imagecodecs
import numpy as np
import tifffile
from PIL import AvifImagePlugin, BmpImagePlugin, GifImagePlugin, Image, JpegImagePlugin, PngImagePlugin
from PIL.ExifTags import Base as Tag

from shadows.errors import InputError
from shadows.files import decoding
from spotlight.io.color_tags import coded_profile
from spotlight.io.exr import decode_exr
from spotlight.io.files import File
from spotlight.io.headers import Header, header_of, header_of_image, header_of_tiff
from spotlight.io.metadata import GAIN_MAP
from spotlight.io.png import chunks_of, without_pixels
from spotlight.io.raster import Raster, check_size
from spotlight.io.spaces import as_type


def decode_file(path: File, wanted: str) -> Raster:
    """Goes by the file's first bytes, as downloads often carry the wrong suffix. `wanted` picks an EXR's layer."""
    formats: list[tuple[bytes, str, Callable[[File], Raster]]] = [
        (rb"\xff\xd8", "JPEG", _jpeg),
        (rb"\x89PNG", "PNG", _png),
        (rb"RIFF....WEBP", "WebP", _webp),
        (rb"....ftyp(....)*avi[fs]", "AVIF", _avif),
        (rb"....ftyp", "HEIC", _heic),
        (rb"II[*+]\0|MM\0[*+]", "TIFF", _tiff),
        (rb"v/1\x01", "EXR", lambda path: decode_exr(path, wanted)),
        (rb"#\?(RADIANCE|RGBE)", "Radiance HDR", _radiance),
        (rb"BM", "BMP", lambda path: _through_pillow(BmpImagePlugin.BmpImageFile, path)),
        (rb"GIF8", "GIF", lambda path: _through_pillow(GifImagePlugin.GifImageFile, path)),
    ]
    with path.open("rb") as file:
        head = file.read(40)
    for signature, kind, decode in formats:
        if re.match(signature, head, re.DOTALL):
            with decoding(path, kind):
                return decode(path)
    raise InputError(f"{path} is not a picture in a known format. Save it as JPEG, PNG, WebP, AVIF, HEIC, TIFF or EXR.")


def decode_pil(image: Image.Image, label: object) -> Raster:
    check_size(*image.size, label)
    image.load()  # before the EXIF is read: loading a TIFF turns it and drops the tag
    if image.mode == "CMYK":
        raster = Raster(np.asarray(image))
    elif image.mode.startswith("I"):
        raster = Raster.split(np.asarray(image).clip(0, 65535).astype(np.uint16))
    elif image.mode == "F":
        raster = Raster.split(np.asarray(image))
    else:
        mode = ("L" if image.mode in ("1", "L", "LA", "La") else "RGB") + "A" * image.has_transparency_data
        raster = Raster.split(np.asarray(image if image.mode == mode else image.convert(mode)))
    return _described(raster, header_of_image(image))


def _described(raster: Raster, header: Header) -> Raster:
    return replace(raster, icc=header.icc, metadata=header.metadata).upright(header.orientation)


def _through_pillow(opener: Callable[[Any], Image.Image], path: File) -> Raster:
    with path.open("rb") as file:
        return decode_pil(opener(file), path)


def _jpeg(path: File) -> Raster:
    with path.open("rb") as file:
        image = JpegImagePlugin.JpegImageFile(file)
        # A gain map is a further picture in the file, and may be named only in that picture's header.
        return decode_pil(image, path).with_gain_map("mp" in image.info and GAIN_MAP.search(path.read_bytes()))


def _png(path: File) -> Raster:
    data = path.read_bytes()
    image = PngImagePlugin.PngImageFile(io.BytesIO(data))
    check_size(*image.size, path)
    # Pillow cuts 16-bit colour to 8 bits, and misses the colour key of 2- and 4-bit grey. libpng reads those,
    # but logs warnings about many sound files.
    if image.mode in ("1", "P") or ";" not in str(image.tile[0].args):
        raster = decode_pil(image, path)
    else:
        info = PngImagePlugin.PngImageFile(io.BytesIO(without_pixels(data))).info
        raster = _described(Raster.split(imagecodecs.png_decode(data)), header_of(info))
    chunks = dict(chunks_of(data))
    if b"cICP" in chunks:  # it outranks a profile
        primaries, transfer, _, full_range = chunks[b"cICP"]
        color = raster.color if full_range else _from_video_range(raster.color)
        raster = replace(raster, color=color, icc=coded_profile(primaries, transfer, path))
    return raster.with_gain_map(b"gmAP" in chunks)


def _from_video_range(samples: np.ndarray) -> np.ndarray:
    """Black is at 16 and white at 235, in 8 bits."""
    step = 1 << 8 * (samples.itemsize - 1)
    return as_type((samples / np.float32(step) - 16) / 219, samples.dtype)


def _webp(path: File) -> Raster:
    """Reads the chunks itself (RFC 9649), since Pillow's class applies its pixel limit even to the header."""
    data, chunks, start = path.read_bytes(), {}, 12
    while start + 8 <= len(data):
        kind, length = struct.unpack_from("<4sI", data, start)
        chunks[kind] = data[start + 8 : start + 8 + length]
        start += 8 + length + length % 2
    if b"VP8X" in chunks:
        width, height = (int.from_bytes(chunks[b"VP8X"][at : at + 3], "little") + 1 for at in (4, 7))
    elif b"VP8L" in chunks:
        width, height = ((int.from_bytes(chunks[b"VP8L"][1:5], "little") >> at & 0x3FFF) + 1 for at in (0, 14))
    else:
        width, height = (side & 0x3FFF for side in struct.unpack_from("<HH", chunks[b"VP8 "], 6))
    check_size(width, height, path)
    info = {"icc_profile": chunks.get(b"ICCP"), "exif": chunks.get(b"EXIF"), "xmp": chunks.get(b"XMP ")}
    return _described(Raster.split(imagecodecs.webp_decode(data, index=0, hasalpha=True)), header_of(info))


def _avif(path: File) -> Raster:
    data = path.read_bytes()
    header = AvifImagePlugin.AvifImageFile(io.BytesIO(data))
    check_size(*header.size, path)
    # Pillow reports neither the colour box nor the bit depth.
    boxes = data[: data.find(b"mdat")]
    coded = re.search(rb"colrnclx\0(.)\0(.)", boxes, re.DOTALL)
    if coded and not header.info.get("icc_profile"):
        header.info["icc_profile"] = coded_profile(coded[1][0], coded[2][0], path)
    # To put the container's orientation into the EXIF, Pillow rewrites it, and with it "©" as "?".
    if "exif" in header.info and (stored := re.search(rb"\0\0\0(?:\0|\x06Exif\0\0)(?=II\*\0|MM\0\*)", data)):
        orientation = header_of(header.info).orientation
        header.info["exif"] = data[stored.end() :]
        header.getexif()[Tag.Orientation] = orientation or 1
    depth = re.search(rb"pixi\0{4}[\x01\x03]([\x0a\x0c])", boxes)
    # Pillow decodes to 8 bits. imagecodecs keeps 10 and 12, but corrupts memory when asked for one frame of several.
    if not depth or header.n_frames > 1:
        raster = decode_pil(header, path)
    else:
        raster = _described(Raster.split(_widened(imagecodecs.avif_decode(data), depth[1][0])), header_of_image(header))
    return raster.with_gain_map(_has_heif_gain_map(data))


def _heic(path: File) -> Raster:
    import pi_heif

    data = path.read_bytes()
    image = pi_heif.open_heif(io.BytesIO(data), convert_hdr_to_8bit=False, hdr_to_16bit=False)
    check_size(image.size[0], image.size[1], path)
    info = dict(image.info)
    if (coded := info.get("nclx_profile")) and not info.get("icc_profile"):
        info["icc_profile"] = coded_profile(coded["color_primaries"], coded["transfer_characteristics"], path)
    raster = Raster.split(_widened(np.array(image), info["bit_depth"]), premultiplied="a" in image.mode)
    # libheif has already turned the picture, so the EXIF orientation must not be applied again.
    return _described(raster, replace(header_of(info), orientation=None)).with_gain_map(_has_heif_gain_map(data))


def _has_heif_gain_map(data: bytes) -> bool:
    """Apple's auxiliary picture, or the brand of ISO's tone-mapped item."""
    return b"tmap" in data[: int.from_bytes(data[:4])] or b"aux:hdrgainmap" in data


def _widened(samples: np.ndarray, bits: int) -> np.ndarray:
    """Samples of an odd depth, stretched to fill 8 or 16 bits."""
    if samples.dtype.kind == "f" or (bits == 8 * samples.itemsize and bits <= 16 and samples.dtype.kind == "u"):
        return samples
    return as_type(samples / np.float32(2**bits - 1), np.uint8 if bits <= 8 else np.uint16)


def _tiff(path: File) -> Raster:
    kinds = tifffile.PHOTOMETRIC
    with path.open("rb") as stream, tifffile.TiffFile(stream) as file:
        page = file.pages.first
        check_size(page.imagewidth, page.imagelength, path)
        channels = {kinds.MINISWHITE: 1, kinds.MINISBLACK: 1, kinds.PALETTE: 1, kinds.RGB: 3, kinds.SEPARATED: 4}
        if page.compression in (tifffile.COMPRESSION.JPEG, tifffile.COMPRESSION.OJPEG):
            channels[kinds.YCBCR] = 3  # the JPEG decoder returns RGB
        if page.photometric not in channels:
            raise InputError(f"{path} holds {kinds(page.photometric).name} samples. Save it as an RGB TIFF.")
        planes, _, height, width, interleaved = page.shaped
        samples = np.moveaxis(page.asarray().reshape(page.shaped)[:, 0], 0, -1)
        samples = samples.reshape(height, width, planes * interleaved)
        palette, header = page.colormap, header_of_tiff(page, stream)

    count = channels[kinds(page.photometric)]
    if palette is not None and page.photometric == kinds.PALETTE:
        color = (palette.T >> 8).astype(np.uint8)[samples[..., 0].astype(np.intp)]
    else:
        color = _widened(samples[..., :count], page.bitspersample)
    if page.photometric == kinds.MINISWHITE:
        color = as_type(1 - as_type(color, np.float32), color.dtype)
    # An unspecified extra channel is a saved selection or a spot colour, not transparency.
    extra = page.extrasamples[0] if page.extrasamples else tifffile.EXTRASAMPLE.UNSPECIFIED
    alpha = _widened(samples[..., count], page.bitspersample) if extra else None
    if alpha is not None and extra == tifffile.EXTRASAMPLE.ASSOCALPHA and count < 4:
        color = Raster.split(np.dstack([color, alpha]), premultiplied=True).color
    return _described(Raster(color, alpha), header)


def _radiance(path: File) -> Raster:
    with path.open("rb") as file:
        size = re.search(rb"\n-Y (\d+) \+X (\d+)", file.read(1 << 16))
    if not size:
        raise ValueError("no size in its header")
    check_size(int(size[2]), int(size[1]), path)
    return Raster(imagecodecs.rgbe_decode(path.read_bytes()))
