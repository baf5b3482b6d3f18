"""Which files can be read and written. Nothing heavy is imported, so that a wrong name is refused at once."""

from pathlib import Path

from shadows.errors import InputError
from shadows.files import PathLike, as_path
from spotlight.io.destination import check_writable

PICTURE_SUFFIXES = (
    *(".jpg", ".jpeg", ".png", ".webp", ".avif", ".heic", ".heif"),
    *(".tif", ".tiff", ".exr", ".hdr", ".bmp", ".gif"),
)
BITS = {
    ".png": (8, 16),
    ".jpg": (8,),
    ".jpeg": (8,),
    ".webp": (8,),
    ".tif": (8, 16, 32),
    ".tiff": (8, 16, 32),
    ".exr": (16, 32),
    ".psd": (8, 16),
}
_LONGEST_SIDE = {".jpg": 65_500, ".jpeg": 65_500, ".webp": 16_383, ".psd": 30_000}
_SPELLINGS = {".jpeg": ".jpg", ".tiff": ".tif"}
OUTPUT_SUFFIXES = tuple(BITS)
# The channels that each layer may have.
LAYERS = {
    "result": ("RGB", "RGBA"),
    "background": ("RGB", "RGBA"),
    "object": ("RGBA",),
    "shadow_multiply": ("RGB",),
    "shadow": ("RGBA",),
    "mask": ("Y",),
    "albedo": ("RGB",),
    "normals": ("XYZ",),
    "depth": ("Z",),
    "shading": ("RGB",),
}
SCALES_FILE = "scales.json"


def check_destination(
    path: PathLike, *, bits: int | None = None, size: tuple[int, int] | None = None, format: str | None = None
) -> Path:
    """Raises now what `write_picture` would raise later. `size` is the picture's two sides, if known."""
    path = check_writable(path)
    check_format(suffix_for(path, format), bits, size, path if format is None else f"format={format!r}")
    return path


def suffix_for(name: PathLike | None, format: str | None) -> str:
    """The suffix of the format to write. A `format`, such as "JPEG" or ".png", must agree with the file's name."""
    own = "" if name is None else Path(name).suffix.lower()
    if format is None:
        if name is None:
            raise InputError('The open file has no name to tell its format by. Pass one, such as format="png".')
        return own
    suffix = "." + str(format).lower().lstrip(".")
    if own in BITS and suffix in BITS and _SPELLINGS.get(own, own) != _SPELLINGS.get(suffix, suffix):
        raise InputError(f"{name} is not a name for format={format!r}. End it in {suffix}, or leave format out.")
    return suffix


def check_format(suffix: str, bits: int | None, size: tuple[int, int] | None, label: object) -> None:
    if suffix not in BITS:
        raise InputError(f"{label} does not name a format that can be written. End it in {', '.join(BITS)}.")
    if bits is not None and bits not in BITS[suffix]:
        raise InputError(f"{label} cannot hold bits={bits}. Use {' or '.join(map(str, BITS[suffix]))}.")
    if size and suffix in _LONGEST_SIDE and max(size) > _LONGEST_SIDE[suffix]:
        raise InputError(f"{label} cannot hold a side of over {_LONGEST_SIDE[suffix]:,} pixels. Use PNG or TIFF.")


def check_layers_destination(path: PathLike) -> Path:
    path = as_path(path)
    if is_exr(path):
        return check_writable(path)
    if path.suffix.lower() in PICTURE_SUFFIXES and not path.is_dir():
        raise InputError(f"{path} cannot hold layers. Name an .exr file, or a folder for PNGs.")
    return check_writable(path / SCALES_FILE).parent


def is_exr(path: Path) -> bool:
    return path.suffix.lower() == ".exr"
