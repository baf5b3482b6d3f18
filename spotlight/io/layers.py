"""Layers for compositors: one multi-layer EXR, or a folder of 16-bit PNGs."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from shadows.files import PathLike
from shadows.threads import in_parallel
from spotlight.io.bands import Layer
from spotlight.io.destination import atomic_write, atomic_write_all
from spotlight.io.exr import encode_exr, exr_attributes, exr_planes
from spotlight.io.formats import LAYERS, SCALES_FILE, check_layers_destination, is_exr
from spotlight.io.metadata import Metadata
from spotlight.io.picture import Picture
from spotlight.io.png import describing_chunks, encode_png
from spotlight.io.spaces import LINEAR, SRGB, ColorSpace, as_type
from spotlight.io.writing import encode_picture

PNGS_AT_ONCE = 4  # each holds a copy of its layer
_COLORS = ("result", "background", "object", "shadow", "albedo")
_MULTIPLIES = {"shadow_multiply": "background", "shading": "albedo"}


def write_layers(layers: Mapping[str, Layer], path: PathLike, *, like: Picture | None = None) -> Path:
    """Writes any of LAYERS: full-size linear arrays, not premultiplied. `like` gives the colours and metadata."""
    path = check_layers_destination(path)
    if is_exr(path):
        return atomic_write(path, _exr(layers, like))
    arrays = {name: np.atleast_3d(np.asarray(values, np.float32)) for name, values, _ in _checked(layers)}
    atomic_write_all({path / name: data for name, data in _pngs(arrays, like).items()})
    return path


def _checked(layers: Mapping[str, Layer]) -> Iterator[tuple[str, Layer, str]]:
    """Each name, layer and channel letters."""
    size = None
    for name, values in layers.items():
        channels = (*values.shape, 1)[2]
        letters = next((each for each in LAYERS.get(name, ()) if len(each) == channels), None)
        if letters is None:
            raise ValueError(f"There is no layer {name!r} with {channels} channels. The layers are {LAYERS}.")
        if values.shape[:2] != (size := size or values.shape[:2]):
            raise ValueError(f"Layers need one size, but {name!r} is {values.shape[:2]} and another is {size}.")
        yield name, values, letters
    if size is None:
        raise ValueError("There are no layers to write.")


def _exr(layers: Mapping[str, Layer], like: Picture | None) -> bytes:
    space, metadata = (like.file_space.for_exr(), like.metadata) if like else (LINEAR, Metadata())
    planes: dict[str, np.ndarray] = {}
    for name, values, letters in _checked(layers):
        band: Callable[[slice], np.ndarray] = partial(_rows_of, values)
        if space.chromaticities and name in _COLORS:
            band = partial(_color_in, space, values)
        elif space.chromaticities and name in _MULTIPLIES and _MULTIPLIES[name] in layers:
            band = partial(_factors_in, space, values, layers[_MULTIPLIES[name]])
        prefix = "" if name == "result" else f"{name}."  # viewers show the channels that have no layer name
        own = exr_planes(band, (*values.shape[:2], len(letters)), np.float32 if name == "depth" else np.float16)
        planes |= {prefix + letter: plane for letter, plane in zip(letters, own, strict=True)}
    return encode_exr(planes, exr_attributes(space.chromaticities, metadata))


def _rows_of(layer: Layer, rows: slice) -> np.ndarray:
    return np.atleast_3d(np.asarray(layer[rows], np.float32))


def _color_in(space: ColorSpace, layer: Layer, rows: slice) -> np.ndarray:
    values = _rows_of(layer, rows)
    return np.dstack([space.encode(np.ascontiguousarray(values[..., :3])), values[..., 3:]])


def _factors_in(space: ColorSpace, layer: Layer, multiplied: Layer, rows: slice) -> np.ndarray:
    """Factors act on each channel by itself, so in other primaries they are found again from their product."""
    color, factors = np.ascontiguousarray(_rows_of(multiplied, rows)[..., :3]), _rows_of(layer, rows)
    before, after = space.encode(color), space.encode(color * factors)
    return np.divide(after, before, out=factors.copy(), where=np.abs(before) > 1e-6)


def _pngs(arrays: dict[str, np.ndarray], like: Picture | None) -> dict[str, bytes]:
    if "shadow_multiply" in arrays and "background" in arrays:
        # A PNG cannot hold the factors above 1 of bounced light. Moved to the background, the product is the same.
        gain = np.maximum(arrays["shadow_multiply"], 1)
        background = np.dstack([arrays["background"][..., :3] * gain, arrays["background"][..., 3:]])
        arrays = {**arrays, "background": background, "shadow_multiply": arrays["shadow_multiply"] / gain}
    # Depth is in thousandths, as `read_depth` takes it, unless that would clip.
    scales = {
        name: max(float(arrays[name].max(where=np.isfinite(arrays[name]), initial=0)), least)
        for name, least in (("shading", 1.0), ("depth", 65.535))
        if name in arrays
    }

    def encode(name: str) -> bytes:
        values = arrays[name] / scales[name] if name in scales else arrays[name]
        if name in ("depth", "mask", "normals"):
            samples = as_type((values + 1) / 2 if name == "normals" else values[..., 0], np.uint16)
            return encode_png(samples, describing_chunks(like.metadata) if like else ())
        alpha = values[..., 3] if values.shape[2] == 4 else None
        picture = Picture.from_linear(values[..., :3], alpha, like)
        if name in _MULTIPLIES:  # factors act on each channel by itself, so a change of primaries would falsify them
            picture = replace(picture, file_space=SRGB)
        return encode_picture(picture, ".png", bits=16)

    encoded = in_parallel(encode, list(arrays), min(cv2.getNumThreads(), PNGS_AT_ONCE))
    files = {f"{name}.png": data for name, data in zip(arrays, encoded, strict=True)}
    return {**files, SCALES_FILE: json.dumps({"white_is": scales}, indent=2).encode()}
