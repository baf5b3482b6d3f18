"""Picture files and PIL images to upright samples at their full bit depth.

Pillow's format classes are called directly: `Image.open` applies a process-wide pixel limit that is lower than ours.
"""

from __future__ import annotations

import io
import re
import struct
from collections.abc import Callable
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
import tifffile
from PIL import AvifImagePlugin, BmpImagePlugin, GifImagePlugin, Image, JpegImagePlugin, PngImagePlugin
from PIL.ExifTags import IFD
from PIL.ExifTags import Base as Tag

from shadows.errors import InputError
from shadows.files import decoding
from spotlight.io.exr import decode_exr
from spotlight.io.raster import Raster, check_size
from spotlight.io.spaces import DISPLAY_P3, REC709, REC2020, as_type, profile


def decode_file(path: Path, layer: str | None = None) -> Raster:
    """Goes by the file's first bytes, as downloads often carry the wrong suffix."""
    formats: list[tuple[bytes, str, Callable[[Path], Raster]]] = [
        (rb"\xff\xd8", "JPEG", lambda path: _through_pillow(JpegImagePlugin.JpegImageFile, path)),
        (rb"\x89PNG", "PNG", _png),
        (rb"RIFF....WEBP", "WebP", _webp),
        (rb"....ftyp(....)*avi[fs]", "AVIF", _avif),
        (rb"....ftyp", "HEIC", _heic),
        (rb"II[*+]\0|MM\0[*+]", "TIFF", _tiff),
        (rb"v/1\x01", "EXR", lambda path: decode_exr(path, layer)),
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
    exif = _tags(image.getexif())
    metadata: dict[str, Any] = {"icc": _profile_of(image.info), "exif": exif}
    if image.mode == "CMYK":
        raster = Raster(np.asarray(image), **metadata)
    elif image.mode.startswith("I"):
        raster = Raster.split(np.asarray(image).clip(0, 65535).astype(np.uint16), **metadata)
    elif image.mode == "F":
        raster = Raster.split(np.asarray(image), **metadata)
    else:
        mode = ("L" if image.mode in ("1", "L", "LA", "La") else "RGB") + "A" * image.has_transparency_data
        raster = Raster.split(np.asarray(image if image.mode == mode else image.convert(mode)), **metadata)
    return raster.upright(exif.get(Tag.Orientation))


def _through_pillow(opener: Callable[[Any], Image.Image], path: Path) -> Raster:
    with path.open("rb") as file:
        return decode_pil(opener(file), path)


def _tags(exif: Image.Exif | bytes | None) -> dict[int, Any]:
    try:
        if not isinstance(exif, Image.Exif):
            data, exif = exif, Image.Exif()
            exif.load(data or b"")
        return {**exif.get_ifd(IFD.Exif), **exif}
    except (SyntaxError, ValueError, OSError):
        return {}  # viewers show a picture whose EXIF is broken, as stored


def _profile_of(info: dict) -> bytes | None:
    """The embedded profile, or one made from a PNG's gAMA and cHRM chunks."""
    if info.get("icc_profile") or "srgb" in info:
        return info.get("icc_profile") or None
    white_first = info.get("chromaticity")
    primaries = (*white_first[2:], *white_first[:2]) if white_first and all(white_first[1::2]) else REC709
    gamma = info.get("gamma")
    # Many writers tag sRGB pixels with gamma 1/2.2.
    curve = 1 / gamma if gamma and abs(gamma - 1 / 2.2) > 0.005 else None
    return None if curve is None and np.allclose(primaries, REC709, atol=1e-3) else profile(primaries, curve)


def _png(path: Path) -> Raster:
    with path.open("rb") as file:
        header = PngImagePlugin.PngImageFile(file)
        # Pillow cuts 16-bit colour to 8 bits, and misses the colour key of 2- and 4-bit grey. libpng reads those,
        # but logs warnings about many sound files.
        if header.mode in ("1", "P") or ";" not in str(header.tile[0].args):
            return decode_pil(header, path)
    check_size(*header.size, path)
    return _with_info(imagecodecs.png_decode(path.read_bytes()), header.info)


def _webp(path: Path) -> Raster:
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
    info = {"icc_profile": chunks.get(b"ICCP"), "exif": chunks.get(b"EXIF")}
    return _with_info(imagecodecs.webp_decode(data, index=0, hasalpha=True), info)


def _with_info(samples: np.ndarray, info: dict) -> Raster:
    """`info` is metadata under Pillow's names."""
    exif = _tags(info.get("exif"))
    return Raster.split(samples, icc=_profile_of(info), exif=exif).upright(exif.get(Tag.Orientation))


def _avif(path: Path) -> Raster:
    data = path.read_bytes()
    header = AvifImagePlugin.AvifImageFile(io.BytesIO(data))
    check_size(*header.size, path)
    # Pillow reports neither the colour box nor the bit depth.
    boxes = data[: data.find(b"mdat")]
    coded = re.search(rb"colrnclx\0(.)\0(.)", boxes, re.DOTALL)
    if coded and not header.info.get("icc_profile"):
        header.info["icc_profile"] = _coded_profile(coded[1][0], coded[2][0], path)
    depth = re.search(rb"pixi\0{4}[\x01\x03]([\x0a\x0c])", boxes)
    # Pillow decodes to 8 bits. imagecodecs keeps 10 and 12, but corrupts memory when asked for one frame of several.
    if not depth or header.n_frames > 1:
        return decode_pil(header, path)
    return _with_info(_widened(imagecodecs.avif_decode(data), depth[1][0]), header.info)


def _heic(path: Path) -> Raster:
    """libheif has already turned the picture, so the EXIF orientation must not be applied again."""
    import pi_heif

    image = pi_heif.open_heif(path, convert_hdr_to_8bit=False, hdr_to_16bit=False)
    check_size(image.size[0], image.size[1], path)
    icc, coded = image.info.get("icc_profile"), image.info.get("nclx_profile")
    if coded and not icc:
        icc = _coded_profile(coded["color_primaries"], coded["transfer_characteristics"], path)
    samples = _widened(np.array(image), image.info["bit_depth"])
    return Raster.split(samples, premultiplied="a" in image.mode, icc=icc, exif=_tags(image.info.get("exif")))


def _coded_profile(primaries: int, transfer: int, path: Path) -> bytes | None:
    """A profile for the code points of ITU-T H.273. The video curves are shown as sRGB, as browsers show them."""
    if transfer in (16, 18):
        raise InputError(f"{path} is PQ or HLG video HDR, which is not supported. Export it as EXR or as an SDR file.")
    chromaticities = {9: REC2020, 12: DISPLAY_P3}.get(primaries, REC709)
    gamma = {4: 2.2, 5: 2.8, 8: 1.0}.get(transfer)
    return None if chromaticities == REC709 and gamma is None else profile(chromaticities, gamma)


def _widened(samples: np.ndarray, bits: int) -> np.ndarray:
    """Samples of an odd depth, stretched to fill 8 or 16 bits."""
    if samples.dtype.kind == "f" or (bits == 8 * samples.itemsize and bits <= 16 and samples.dtype.kind == "u"):
        return samples
    return as_type(samples / np.float32(2**bits - 1), np.uint8 if bits <= 8 else np.uint16)


def _tiff(path: Path) -> Raster:
    kinds = tifffile.PHOTOMETRIC
    with tifffile.TiffFile(path) as file:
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
        icc, orientation, palette = page.iccprofile, page.tags.valueof("Orientation"), page.colormap
        named = page.tags.valueof("ExifTag") or {}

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
    exif = {
        code: value[0] / value[1] if isinstance(value, tuple) and len(value) == 2 and value[1] else value
        for code in (0x920A, 0xA002, 0xA003, 0xA20E, 0xA210, 0xA405)  # the tags that give the field of view
        if (value := named.get(tifffile.TIFF.EXIF_TAGS[code]))
    }
    return Raster(color, alpha, icc, exif=exif).upright(orientation)


def _radiance(path: Path) -> Raster:
    with path.open("rb") as file:
        size = re.search(rb"\n-Y (\d+) \+X (\d+)", file.read(1 << 16))
    if not size:
        raise ValueError("no size in its header")
    check_size(int(size[2]), int(size[1]), path)
    return Raster(imagecodecs.rgbe_decode(path.read_bytes()))
