"""Layers for compositors: one multi-layer EXR, or a folder of 16-bit PNGs."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from shadows.files import PathLike
from shadows.threads import in_parallel
from spotlight.io.destination import atomic_write, atomic_write_all
from spotlight.io.exr import exr_attributes, streamed_exr
from spotlight.io.formats import LAYERS, SCALES_FILE, check_layers_destination, is_exr
from spotlight.io.metadata import Metadata
from spotlight.io.picture import Picture
from spotlight.io.png import describing_chunks, encode_png
from spotlight.io.spaces import LINEAR, SRGB, ColorSpace, as_type
from spotlight.io.writing import encode_picture

PNGS_AT_ONCE = 4  # each holds a copy of its layer
_COLORS = ("result", "background", "object", "shadow", "albedo")
_MULTIPLIES = {"shadow_multiply": "background", "shading": "albedo"}


def write_layers(layers: Mapping[str, np.ndarray], path: PathLike, *, like: Picture | None = None) -> Path:
    """Writes any of LAYERS: full-size linear arrays, not premultiplied. `like` gives the colours and metadata."""
    path = check_layers_destination(path)
    arrays = {name: np.atleast_3d(np.asarray(values, np.float32)) for name, values in layers.items()}
    channels = {name: _channel_names(name, values) for name, values in arrays.items()}
    if len({values.shape[:2] for values in arrays.values()}) != 1:
        raise ValueError(f"Layers need one size, not { {name: values.shape for name, values in arrays.items()} }.")
    if is_exr(path):
        return _write_exr(path, arrays, channels, like)
    atomic_write_all({path / name: data for name, data in _pngs(arrays, like).items()})
    return path


def _channel_names(name: str, values: np.ndarray) -> str:
    for letters in LAYERS.get(name, ()):
        if len(letters) == values.shape[2]:
            return letters
    raise ValueError(f"There is no layer {name!r} with {values.shape[2]} channels. The layers are {LAYERS}.")


def _write_exr(path: Path, arrays: dict[str, np.ndarray], channels: dict[str, str], like: Picture | None) -> Path:
    space, metadata = (like.file_space.for_exr(), like.metadata) if like else (LINEAR, Metadata())
    # Viewers show the channels that have no layer name.
    types = {
        letter if name == "result" else f"{name}.{letter}": "float" if name == "depth" else "half"
        for name in arrays
        for letter in channels[name]
    }

    def band(rows: slice) -> np.ndarray:
        layers = {name: values[rows] for name, values in arrays.items()}
        return np.concatenate([_for_exr(name, layers, space) for name in layers], axis=2)

    height, width = next(iter(arrays.values())).shape[:2]
    with streamed_exr(band, (height, width), types, exr_attributes(space.chromaticities, metadata)) as written:
        return atomic_write(path, written)


def _for_exr(name: str, layers: dict[str, np.ndarray], space: ColorSpace) -> np.ndarray:
    """A layer in the file's primaries, premultiplied, and within the range of its type."""
    values = layers[name]
    if space.chromaticities and name in _COLORS:
        values = np.dstack([space.encode(np.ascontiguousarray(values[..., :3])), values[..., 3:]])
    elif space.chromaticities and _MULTIPLIES.get(name) in layers:
        # Factors act on each channel by itself, so in other primaries they are found again from their product.
        color = np.ascontiguousarray(layers[_MULTIPLIES[name]][..., :3])
        before, after = space.encode(color), space.encode(color * values)
        values = np.divide(after, before, out=values.copy(), where=np.abs(before) > 1e-6)
    if values.shape[2] == 4:
        values = cv2.multiply(values, cv2.merge([*[values[..., 3]] * 3, np.ones(values.shape[:2], np.float32)]))
    return values if name == "depth" else values.clip(-65504, 65504)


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
