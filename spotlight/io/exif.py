"""EXIF tags: which still hold for a relit picture, and their bytes. Tags of both directories share one mapping."""

import struct
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from PIL import Image, TiffTags
from PIL.ExifTags import IFD
from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import ImageFileDirectory_v2

Tags = Mapping[int, Any]

# The rest of the first directory describes the old file's pixels, or points to its location.
DESCRIPTIVE: dict[int, Any] = {
    **dict.fromkeys((Tag.DocumentName, Tag.ImageDescription, Tag.Artist, Tag.Copyright, Tag.DateTime), str | bytes),
    **dict.fromkeys((Tag.Make, Tag.Model, Tag.Software, Tag.HostComputer), str | bytes),
    **dict.fromkeys((Tag.XPTitle, Tag.XPComment, Tag.XPAuthor, Tag.XPKeywords, Tag.XPSubject), bytes),
    **dict.fromkeys((Tag.Rating, Tag.RatingPercent), int),
}
_FIRST_DIRECTORY = {*DESCRIPTIVE, Tag.Orientation, Tag.XResolution, Tag.YResolution, Tag.ResolutionUnit}
_OF_THE_SHOT = {Tag.ExposureTime, Tag.FNumber, *range(0x8822, 0x8836), *range(0x9000, 0x9406), *range(0xA000, 0xA463)}
# A maker's note holds previews and sometimes a place, at offsets that break when it moves.
_STALE = {
    *(Tag.MakerNote, IFD.Interop, Tag.ComponentsConfiguration, Tag.CompressedBitsPerPixel, Tag.ColorSpace),
    *(Tag.SubjectLocation, 0x9214),  # both in the old file's pixels
}
_SIGNED = (Tag.ShutterSpeedValue, Tag.BrightnessValue, Tag.ExposureBiasValue)
_HEADER = b"II*\0\x08\0\0\0"


def kept_tags(exif: Image.Exif) -> dict[int, Any]:
    """Those that describe the shot and its author, and that are sound enough to be written again."""
    found = {code: exif[code] for code, kind in DESCRIPTIVE.items() if isinstance(exif.get(code), kind)}
    found |= {code: value for code, value in exif.get_ifd(IFD.Exif).items() if code in _OF_THE_SHOT}
    kept = {}
    for code, value in found.items():
        with suppress(Exception):  # a tag of the wrong type raises anything
            if code not in _STALE and _directory({code: value}).tobytes():
                kept[code] = value
    return kept


def as_text(value: str | bytes) -> str:
    """EXIF and IPTC name no encoding. The Metadata Working Group's rule: UTF-8 if it is valid, else Latin-1."""
    stored = value.encode("latin-1") if isinstance(value, str) else value
    try:
        return stored.decode().strip("\0 ").replace("\0", "; ")
    except UnicodeDecodeError:
        return stored.decode("latin-1").strip("\0 ").replace("\0", "; ")


def as_stored(text: str) -> str:
    """Text as Pillow holds a tag: one character for each byte."""
    return text.encode(errors="replace").decode("latin-1")


def exif_bytes(tags: Tags, limit: int | None = None) -> bytes:
    """A TIFF header and both directories. The longest tags go until it is within `limit` bytes."""
    first, shot = split(tags)
    first[IFD.Exif] = 0
    first[IFD.Exif] = start = len(_HEADER) + len(first.tobytes())
    data = _HEADER + first.tobytes(len(_HEADER)) + shot.tobytes(start)
    if limit is None or len(data) <= limit:
        return data
    longest = max(tags, key=lambda code: len(_directory({code: tags[code]}).tobytes()))
    return exif_bytes({code: value for code, value in tags.items() if code != longest}, limit)


def split(tags: Tags) -> tuple[ImageFileDirectory_v2, ImageFileDirectory_v2]:
    """The first directory, and the one about the shot. Both are little-endian."""
    first = {code: value for code, value in tags.items() if code in _FIRST_DIRECTORY}
    return _directory(first), _directory({code: value for code, value in tags.items() if code not in first})


def pointer_entry(offset: int) -> bytes:
    """The entry that leads from a little-endian TIFF's directory to the one about the shot."""
    return struct.pack("<HHII", IFD.Exif, TiffTags.LONG, 1, offset)


def _directory(tags: Tags) -> ImageFileDirectory_v2:
    """Left to itself, Pillow guesses some types wrongly, and writes "©" as "?"."""
    directory = ImageFileDirectory_v2(_HEADER)
    for code, value in tags.items():
        if isinstance(value, str):
            directory.tagtype[code], value = TiffTags.ASCII, value.encode("latin-1")
        elif isinstance(value, bytes) and code not in _FIRST_DIRECTORY:
            directory.tagtype[code] = TiffTags.UNDEFINED
        elif code in _SIGNED:
            directory.tagtype[code] = TiffTags.SIGNED_RATIONAL
        directory[code] = value
    return directory
