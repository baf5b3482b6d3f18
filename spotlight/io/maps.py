"""Masks, depth and normals: data in picture files, read with no colour management."""

from __future__ import annotations

from functools import reduce
from pathlib import Path

import cv2
import numpy as np

from shadows.errors import InputError
from shadows.files import decoding
from spotlight.imaging.resizing import resized
from spotlight.io.decoders import decode_file
from spotlight.io.files import File, as_file, is_file, label_of
from spotlight.io.raster import Raster, check_size
from spotlight.io.reading import ROUNDING, Source, finite_range, read_raster
from spotlight.io.spaces import as_type, unmanaged_rgb

Shape = tuple[int, int]  # height, width


def read_mask(source: Source, shape: Shape, name: str = "mask", *, selects_object: bool = False) -> np.ndarray:
    """Float32 HW in [0, 1]: the alpha channel if it varies, else the brightness.

    `selects_object` refuses a mask that is empty or full.
    """
    raster, label = _read_map(source, shape, name)
    if raster.alpha is not None and raster.alpha.min() != raster.alpha.max():
        mask = _fractions(raster.alpha, label)
    elif raster.alpha is not None and not raster.alpha.any():
        mask = np.zeros(shape, np.float32)
    else:
        color = unmanaged_rgb(raster.color) if raster.color.shape[2] == 4 else raster.color
        mask = _fractions(reduce(np.maximum, np.moveaxis(color, 2, 0)), label)
        # Labelling tools paint objects in any colour, such as half red.
        if color.shape[2] == 3 and np.ptp(_fractions(color[np.unravel_index(mask.argmax(), mask.shape)], label)) > 0.2:
            mask /= mask.max()
    mask = resized(mask, shape[1], shape[0])
    mask.clip(0, 1, out=mask)
    if selects_object and mask.max() < 0.5:
        raise InputError(f"{label} is empty: it marks nothing. Paint the object white on black.")
    if selects_object and mask.min() >= 0.5:
        raise InputError(f"{label} is full: it marks the whole picture. Paint only the object white, on black.")
    return mask


def read_depth(source: Source, shape: Shape, name: str = "depth") -> np.ndarray:
    """Float32 HW, finite and positive. A 16-bit file holds thousandths, as depth cameras write millimetres."""
    raster, label, is_array = _read_map_or_array(source, shape, name)
    color = raster.color
    finite_range(color, label)
    if color.dtype in (np.uint8, np.bool_) or (color != color[..., :1]).any():
        raise InputError(
            f"{label} is an 8-bit or coloured picture of depth, not distances. "
            "Pass one channel of floats (an array, .npy or EXR), or a 16-bit PNG in millimetres."
        )
    depth = color[..., 0].astype(np.float32)
    if color.dtype == np.uint16 and not is_array:
        depth /= 1000
    if finite_range(depth, label)[0] <= 0:
        raise InputError(
            f"{label} has {np.count_nonzero(depth <= 0):,} values that are zero or negative. "
            "Depth is the positive distance along the view axis: fill the holes."
        )
    if depth.shape == tuple(shape):
        return depth
    # Inverse depth is linear across a plane, so floors and walls stay flat.
    return 1 / cv2.resize(1 / depth, (shape[1], shape[0]), interpolation=cv2.INTER_LINEAR)


def read_pixel_height(source: Source, shape: Shape, name: str = "pixel_height") -> np.ndarray:
    """Float32 HW, in pixels of a picture of `shape`. The file's values are pixels of its own size."""
    raster, label = _read_map(source, shape, name)
    if finite_range(raster.color, label)[0] < 0:
        raise InputError(f"{label} has negative values. Give each pixel's distance, in pixels, down to its foot.")
    return resized(raster.color[..., 0].astype(np.float32), shape[1], shape[0]) * (shape[0] / len(raster.color))


def read_normals(source: Source, shape: Shape, name: str = "normals") -> np.ndarray:
    """Float32 HW3 unit vectors, from signed floats or from integers coded as (n + 1) / 2. Blanks face the camera."""
    raster, label = _read_map(source, shape, name)
    color = raster.color
    if color.shape[2] != 3 or not (color.dtype.kind == "f" or color.dtype in (np.uint8, np.uint16)):
        raise InputError(f"{label} has {color.shape[2]} channels of {color.dtype}. Pass three, as signed floats.")
    finite_range(color, label)
    normals = color.astype(np.float32) if color.dtype.kind == "f" else as_type(color, np.float32) * 2 - 1
    normals[~color.any(axis=2)] = 0
    lengths = np.linalg.norm(normals, axis=2)
    lengths = lengths[lengths > 0.05]
    if not lengths.size or np.median(np.abs(lengths - 1)) > 0.1:
        raise InputError(
            f"{label} does not hold unit vectors. Pass floats in [-1, 1] (2x - 1 if they are coded in [0, 1]), "
            "or an 8- or 16-bit file of (n + 1) / 2."
        )
    normals = resized(normals, shape[1], shape[0])
    lengths = np.linalg.norm(normals, axis=2, keepdims=True)
    return np.where(lengths > 0.05, normals / np.maximum(lengths, 0.05), np.array([0, 0, 1], np.float32))


def check_aspect(found: Shape, shape: Shape, label: str) -> None:
    """Allows for the rounding of either size to whole pixels."""
    (height, width), (wanted_height, wanted_width) = found, shape
    slack = max(height, width, wanted_height, wanted_width)
    if abs(height * wanted_width - width * wanted_height) > min(slack, 0.1 * height * wanted_width):
        raise InputError(
            f"{label} is {width}×{height}, but the picture is {wanted_width}×{wanted_height}. "
            "Make it the same size, or the same shape at another size."
        )


def _read_map(source: Source, shape: Shape, name: str) -> tuple[Raster, str]:
    raster, label, _ = _read_map_or_array(source, shape, name)
    return raster, label


def _read_map_or_array(source: Source, shape: Shape, name: str) -> tuple[Raster, str, bool]:
    """Also tells whether the values came from NumPy, and so are not coded."""
    label, is_array = label_of(source, name), isinstance(source, np.ndarray)
    if is_file(source):
        is_array = _is_numpy(file := as_file(source, name))
        raster = read_raster(_load_numpy(file, name), label) if is_array else decode_file(file, name)
    else:
        raster = read_raster(source, name)
    check_aspect(raster.color.shape[:2], shape, label)
    return raster, label, is_array


def _is_numpy(file: File) -> bool:
    with file.open("rb") as stream:
        return stream.read(6).startswith((b"\x93NUMPY", b"PK"))


def _load_numpy(path: File, name: str) -> np.ndarray:
    with decoding(path, "NumPy data"):
        loaded = np.load(path, mmap_mode="r") if isinstance(path, Path) else np.load(path.open("rb"))
        if isinstance(loaded, np.ndarray):
            return loaded
        with loaded:
            if name not in loaded.files and len(loaded.files) != 1:
                raise InputError(f"{path} holds the arrays {loaded.files}. Name the one to use {name!r}.")
            key = name if name in loaded.files else loaded.files[0]
            with loaded.zip.open(f"{key}.npy") as member:
                version = np.lib.format.read_magic(member)
                read = np.lib.format.read_array_header_1_0 if version == (1, 0) else np.lib.format.read_array_header_2_0
                height, width = (*read(member)[0], 1, 1)[:2]
            check_size(width, height, path)
            return loaded[key]


def _fractions(values: np.ndarray, label: str) -> np.ndarray:
    """A new float32 array from bool, 0/1, 0/255, 16-bit or soft values."""
    low, high = finite_range(values, label)
    if high <= 1 + ROUNDING:
        white = 1
    elif values.dtype == np.uint16 and high != 255:
        white = 65535
    else:
        white = 255 if values.dtype.kind != "f" or high == 255 else 1
    if low < -ROUNDING or high > white + ROUNDING:
        raise InputError(f"{label} has values from {low:g} to {high:g}. Scale them to [0, 1], or to 0–255 integers.")
    return np.divide(values, white, dtype=np.float32)
