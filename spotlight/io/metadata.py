"""What a file says about its picture, carried from the input to the output in any format."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import IFDRational

from spotlight.io import xmp
from spotlight.io.exif import Tags, as_stored, as_text
from spotlight.io.lens import FRAME_TAGS, field_of_view, positive

GAIN_MAP_LOST = "The photo's HDR gain map is not kept, so its highlights will look dimmer on an HDR screen."
# Adobe's and Google's, Apple's, and ISO 21496's.
GAIN_MAP = re.compile(rb"hdr-gain-map|HDRGainMap|aux:hdrgainmap|urn:iso:std:iso:ts:21496")
# By their names in PNG.
CREDITS: dict[str, int] = {"Copyright": Tag.Copyright, "Author": Tag.Artist, "Description": Tag.ImageDescription}

_INCHES_PER_UNIT = {2: 1, 3: 1 / 2.54}


@dataclass(frozen=True, eq=False)
class Metadata:
    """It never holds a location or a thumbnail: they are dropped on reading."""

    exif: Tags = field(default_factory=dict)
    xmp: bytes | None = None
    dpi: tuple[float, float] | None = None
    doubts: tuple[str, ...] = ()  # what the file had that could not be carried

    @classmethod
    def of(cls, tags: Tags, info: Mapping[str, Any]) -> Metadata:
        """From the EXIF tags to keep, and the rest under Pillow's names."""
        credits = {code: as_stored(info[name]) for name, code in CREDITS.items() if isinstance(info.get(name), str)}
        written = {code: value for code, value in tags.items() if not isinstance(value, str) or as_text(value)}
        metadata = cls(credits | written, None, _believable(info.get("dpi")))
        packet = info.get("xmp") or info.get("XML:com.adobe.xmp")
        if not packet:
            return metadata
        if GAIN_MAP.search(packet.encode() if isinstance(packet, str) else bytes(packet)):
            metadata = metadata.doubting(GAIN_MAP_LOST)
        with suppress(Exception):  # broken XML, an unknown encoding, endless nesting
            return replace(metadata, xmp=xmp.cleaned(packet))
        return metadata.doubting("The picture's XMP metadata is damaged, so it is not kept.")

    def doubting(self, doubt: str) -> Metadata:
        return self if doubt in self.doubts else replace(self, doubts=(*self.doubts, doubt))

    def turned(self) -> Metadata:
        """For the picture a quarter turn round."""
        return replace(self, dpi=self.dpi and (self.dpi[1], self.dpi[0]))

    @property
    def credits(self) -> dict[str, str]:
        """Those of CREDITS that are known, as text."""
        found = {name: self.exif.get(code) for name, code in CREDITS.items()}
        return {name: as_text(value) for name, value in found.items() if isinstance(value, str | bytes)}

    def tags_for(self, width: int, height: int, fov: float | None, is_srgb: bool) -> Tags:
        """The EXIF of a new, upright file."""
        tags = {Tag.ExifVersion: b"0232", **self.exif, Tag.Orientation: 1, Tag.ColorSpace: 1 if is_srgb else 0xFFFF}
        tags |= {Tag.ExifImageWidth: width, Tag.ExifImageHeight: height}
        if self.dpi:
            across, down = (IFDRational(round(density * 1000), 1000) for density in self.dpi)
            tags |= {Tag.XResolution: across, Tag.YResolution: down, Tag.ResolutionUnit: 2}
        # With the size rewritten, nothing would be left to show that the frame is not the camera's.
        implied = field_of_view(tags, self.xmp, width, height)
        if implied and not (fov and abs(implied / fov - 1) < 0.02):
            return {code: value for code, value in tags.items() if code not in FRAME_TAGS}
        return tags


def dpi_in(first_directory: Tags) -> tuple[float, float] | None:
    inches = _INCHES_PER_UNIT.get(first_directory.get(Tag.ResolutionUnit, 2))
    across, down = (positive(first_directory.get(code)) for code in (Tag.XResolution, Tag.YResolution))
    return (across / inches, (down or across) / inches) if inches and across else None


def _believable(dpi: tuple[float, float] | None) -> tuple[float, float] | None:
    """Writers put 0 or 1 for none. PNG and BMP count per metre, so their 300 is read as 299.9994."""
    if not dpi or not all(1 < positive(density) < 65_535 for density in dpi):
        return None
    across, down = (float(round(each) if abs(each - round(each)) < 0.02 else each) for each in map(float, dpi))
    return across, down
