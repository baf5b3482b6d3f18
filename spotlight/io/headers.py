"""What a file's header says: its colour space, which way is up, and the metadata to carry over."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, Any

import tifffile
from PIL import Image, ImageFile, IptcImagePlugin
from PIL.ExifTags import Base as Tag

from spotlight.io.color_tags import camera_profile, png_profile
from spotlight.io.exif import as_stored, as_text, kept_tags
from spotlight.io.metadata import CREDITS, Metadata, dpi_in

_IPTC_CREDITS = {(2, 116): "Copyright", (2, 80): "Author", (2, 120): "Description"}


@dataclass(frozen=True)
class Header:
    icc: bytes | None
    orientation: int | None
    metadata: Metadata


def header_of(info: Mapping[Any, Any]) -> Header:
    """From metadata under Pillow's names."""
    holder = Image.Image()
    holder.info = {name: value for name, value in info.items() if value is not None}
    return header_of_image(holder)


def header_of_image(image: Image.Image) -> Header:
    info: dict[Any, Any] = dict(image.info)
    if image.format in ("JPEG", "MPO") and info.get("jfif_unit") not in (1, 2):
        info.pop("dpi", None)  # Pillow makes one up
    with suppress(Exception):  # a broken block raises anything
        iptc = IptcImagePlugin.getiptcinfo(image) if isinstance(image, ImageFile.ImageFile) else None
        for code, value in (iptc or {}).items():
            if code in _IPTC_CREDITS:
                info[_IPTC_CREDITS[code]] = as_text(b"\0".join(value) if isinstance(value, list) else value)
    return _header(image.getexif, info)


def header_of_tiff(page: tifffile.TiffPage, stream: IO[bytes]) -> Header:
    def read() -> Image.Exif:
        exif = Image.Exif()
        exif.bigtiff, exif.endian = page.parent.is_bigtiff, page.parent.byteorder
        if exif.bigtiff and exif.endian == ">":  # which Pillow misreads
            exif.update(_main_tags(page))
        else:
            exif.load_from_fp(stream, page.offset)
        if page.is_shaped or page.is_imagej or page.is_ome:  # their description is the layout of the old pixels
            exif.pop(Tag.ImageDescription, None)
        return exif

    return _header(read, {"icc_profile": page.iccprofile, "xmp": page.tags.valueof("XMP")})


def _main_tags(page: tifffile.TiffPage) -> dict[int, Any]:
    """Credits, orientation and DPI, as Pillow would give them."""
    credits = {code: as_stored(text) for code in CREDITS.values() if isinstance(text := page.tags.valueof(code), str)}
    across, down = page.get_resolution(tifffile.RESUNIT.INCH) if page.resolutionunit > 1 else (0, 0)
    orientation = page.tags.valueof(Tag.Orientation)
    return {**credits, Tag.Orientation: orientation, Tag.XResolution: across, Tag.YResolution: down}


def _header(read_exif: Callable[[], Image.Exif], info: Mapping[str, Any]) -> Header:
    icc, orientation, dpi, tags = None, None, None, {}
    with suppress(Exception):  # viewers show a picture whose EXIF is broken, as stored
        exif = read_exif()
        orientation, dpi = exif.get(Tag.Orientation), dpi_in(exif)
        tags = kept_tags(exif)
        icc = camera_profile(exif)
    icc = info.get("icc_profile") or (None if "srgb" in info else png_profile(info) or icc)
    return Header(icc, orientation, Metadata.of(tags, {**info, "dpi": info.get("dpi") or dpi}))
