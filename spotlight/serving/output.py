"""The file that a request is answered with, and the fields that choose its format."""

import io

from spotlight import Result
from spotlight.io import cells
from spotlight.io.checks import checked_choice
from spotlight.options import Option
from spotlight.text.options import OPTIONS, Values

MEDIA_TYPES = {
    "png": "image/png",
    "jpg": "image/jpeg",
    "webp": "image/webp",
    "tif": "image/tiff",
    "exr": "image/x-exr",
    "psd": "image/vnd.adobe.photoshop",
}
_SPELLINGS = {"jpeg": "jpg", "tiff": "tif"}


def _format(text: str) -> str:
    name = cells.word(text).lstrip(".")
    return checked_choice("It", _SPELLINGS.get(name, name), tuple(MEDIA_TYPES))


OUTPUT = {
    "format": Option(_format, "|".join(MEDIA_TYPES), "The answer's file format.", default="png"),
    "bits": OPTIONS["bits"],
    "quality": OPTIONS["quality"],
}


def as_file(result: Result, values: Values) -> tuple[bytes, str]:
    """The bytes and their media type."""
    format, bits, quality = (values.get(name, option.default) for name, option in OUTPUT.items())
    result.save(file := io.BytesIO(), format=format, bits=bits, quality=quality)
    return file.getvalue(), MEDIA_TYPES[format]
