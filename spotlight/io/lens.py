"""The field of view that a photo's metadata implies. EXIF describes the whole frame, of which a crop shows a part."""

import math
import re

from PIL.ExifTags import Base as Tag

from spotlight.io.exif import Tags

# The tags that relate the lens to the frame, and so mislead once the frame changes.
FRAME_TAGS = (Tag.FocalLengthIn35mmFilm, Tag.FocalPlaneXResolution, Tag.FocalPlaneYResolution)

_FULL_FRAME_DIAGONAL_MM = math.hypot(36, 24)
_MM_PER_RESOLUTION_UNIT = {2: 25.4, 3: 10.0, 4: 1.0}
_CAMERA_SHAPES = (4 / 3, 3 / 2, 16 / 9)

Size = tuple[float, float]


def field_of_view(tags: Tags, xmp: bytes | None, width: int, height: int) -> float | None:
    """Horizontal, in degrees. None unless the tags give a believable one, and the crop, if any, is known."""
    recorded = positive(tags.get(Tag.ExifImageWidth)), positive(tags.get(Tag.ExifImageHeight))
    frame = _recorded_frame(recorded, (width, height)) if all(recorded) else (width, height)
    if frame is None:
        return None
    # Both ways go through the diagonal, which survives turning and resizing.
    if (equivalent := positive(tags.get(Tag.FocalLengthIn35mmFilm))) and (whole := _camera_frame(frame, xmp)):
        focal_pixels = equivalent / _FULL_FRAME_DIAGONAL_MM * math.hypot(*whole)
    else:
        unit_mm = _MM_PER_RESOLUTION_UNIT.get(int(positive(tags.get(Tag.FocalPlaneResolutionUnit))), 25.4)
        density = positive(tags.get(Tag.FocalPlaneXResolution))
        sensor_mm = math.hypot(*recorded) / density * unit_mm if density else 0
        # Editors often rewrite the size and not the density, which implies a sensor that no camera has.
        focal_mm = positive(tags.get(Tag.FocalLength))
        focal_pixels = focal_mm / sensor_mm * math.hypot(*frame) if 4 < sensor_mm < 70 else 0
    fov = math.degrees(2 * math.atan2(width / 2, focal_pixels))
    return fov if 1 < fov < 150 else None


def positive(value: object) -> float:
    """A tag's number, or 0 for anything else."""
    number = float(value) if hasattr(value, "__float__") else 0.0
    return number if 0 < number < math.inf else 0.0


def _has_shape(size: Size, ratio: float) -> bool:
    """Allows for rounding to whole pixels, and for sensors that are nearly the shape."""
    return abs(max(size) / ratio - min(size)) <= 0.5 + 0.015 * min(size)


def _recorded_frame(recorded: Size, size: Size) -> Size | None:
    """The frame whose size EXIF records, in this picture's pixels."""
    if _has_shape(size, max(recorded) / min(recorded)):
        return size
    # A crop that keeps one whole side was not resized. Of any other, the scale is lost.
    fits = min(size) <= min(recorded) and max(size) <= max(recorded)
    return recorded if fits and set(size) & set(recorded) else None


def _camera_frame(frame: Size, xmp: bytes | None) -> Size | None:
    """All that the camera saw. Editors record the size after their crop, which then shows only in its shape."""
    wide, tall = _share_kept(xmp or b"")
    # The crop is measured before the photo is turned upright.
    for whole in ((frame[0] / wide, frame[1] / tall), (frame[0] / tall, frame[1] / wide)):
        if any(_has_shape(whole, shape) for shape in _CAMERA_SHAPES):
            return whole
    return None


def _share_kept(xmp: bytes) -> Size:
    """Of the frame's width and height, by a crop that Lightroom or Camera Raw has applied."""
    settings = dict(re.findall(rb'crs:(\w+)(?:="|>)(True|\d+(?:\.\d+)?)["<]', xmp))
    edges = [settings.get(b"Crop" + edge, b"") for edge in (b"Left", b"Top", b"Right", b"Bottom")]
    if settings.get(b"HasCrop") == settings.get(b"AlreadyApplied") == b"True" and all(e[:1].isdigit() for e in edges):
        left, top, right, bottom = map(float, edges)
        if left < right and top < bottom:
            return right - left, bottom - top
    return 1, 1
