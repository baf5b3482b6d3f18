"""Files, PIL images and arrays as Pictures."""

from __future__ import annotations

import numpy as np
from PIL import Image

from shadows.errors import InputError
from shadows.files import decoding
from spotlight.io.decoders import decode_file, decode_pil
from spotlight.io.files import FileSource, as_file, is_file, label_of
from spotlight.io.lens import field_of_view
from spotlight.io.picture import Picture
from spotlight.io.raster import Raster, check_size
from spotlight.io.spaces import as_type, interpret

Source = FileSource | Image.Image | np.ndarray | Picture

ROUNDING = 1e-3  # how far arithmetic may have carried a value past 0 or 1


def read_picture(source: Source, name: str = "image") -> Picture:
    """`name` is the argument that errors blame when the source is not a file."""
    if isinstance(source, Picture):
        return source
    raster, label = read_raster(source, name), label_of(source, name)
    color, alpha = raster.color, raster.alpha
    hdr = color.dtype.kind == "f" and is_file(source)
    if color.dtype.kind == "f":
        color = color.astype(np.float32) if color.itemsize > 4 else color
        for values in (color,) if alpha is None else (color, alpha):
            low, high = finite_range(values, label)
            if not hdr and (low < -ROUNDING or high > 1 + ROUNDING):
                raise InputError(
                    f"{label} has floats from {low:g} to {high:g}, but sRGB floats lie in [0, 1]. "
                    "Divide 0–255 values by 255, or clip them; pass HDR as an EXR file."
                )
    elif color.dtype not in (np.uint8, np.uint16):
        raise InputError(f"{label} is an array of {color.dtype}. Pass uint8, uint16, or floats in [0, 1].")

    # Unpremultiplying widens a half-float file's colour, but not its alpha.
    bits = 8 * (color if alpha is None else alpha).itemsize if hdr or color.dtype.kind == "u" else 8
    color = np.array(color, order="C") if isinstance(source, np.ndarray) else np.ascontiguousarray(color)
    with decoding(f"The colour profile of {label}", "ICC"):
        pixels, space = interpret(color, raster.icc, hdr, raster.chromaticities)
    alpha = None if alpha is None else as_type(alpha, np.float32).clip(0, 1)
    metadata = raster.metadata
    fov = field_of_view(metadata.exif, metadata.xmp, pixels.shape[1], pixels.shape[0])
    return Picture(pixels, space, alpha, fov, space, bits, metadata=metadata, doubts=metadata.doubts)


def read_raster(source: Source, name: str) -> Raster:
    """Upright samples with no colour management. They may share memory with an array that was passed."""
    if is_file(source):
        return decode_file(as_file(source, name), name)
    if isinstance(source, Image.Image):
        with decoding(name, "picture data"):
            return decode_pil(source, name)
    if isinstance(source, Picture):
        return Raster.split(source.srgb())
    if not isinstance(source, np.ndarray):
        raise InputError(
            f"{name} is a {type(source).__name__}. Pass a path, bytes, an open file, a PIL image or a NumPy array."
        )
    if source.ndim not in (2, 3) or (source.ndim == 3 and not 1 <= source.shape[2] <= 4):
        raise InputError(f"{name} has shape {source.shape}. Pass (height, width), or (height, width, 1 to 4 channels).")
    if source.dtype.kind not in "buif":
        raise InputError(f"{name} is an array of {source.dtype}. Pass real numbers.")
    check_size(source.shape[1], source.shape[0], name)
    return Raster.split(np.asarray(source, source.dtype.newbyteorder("=")))


def is_source(source: object) -> bool:
    """Whether `read_picture` takes this kind of thing."""
    return is_file(source) or isinstance(source, Image.Image | np.ndarray | Picture)


def finite_range(values: np.ndarray, label: str) -> tuple[float, float]:
    low, high = float(values.min()), float(values.max())
    if not np.isfinite([low, high]).all():
        count = np.count_nonzero(~np.isfinite(values))
        raise InputError(f"{label} has {count:,} values that are NaN or infinite. Replace them with finite ones.")
    return low, high
