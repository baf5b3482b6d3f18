"""Layers for compositors: one multi-layer EXR, or a folder of 16-bit PNGs."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path

import cv2
import numpy as np

from shadows.files import PathLike
from shadows.threads import in_parallel
from spotlight.io.destination import atomic_write, atomic_write_all
from spotlight.io.exr import encode_exr, exr_planes
from spotlight.io.formats import LAYERS, SCALES_FILE, check_layers_destination, is_exr
from spotlight.io.picture import Picture
from spotlight.io.spaces import as_type
from spotlight.io.writing import encode_picture, encode_png

PNGS_AT_ONCE = 4  # each holds a copy of its layer


def write_layers(layers: Mapping[str, np.ndarray], path: PathLike, *, like: Picture | None = None) -> Path:
    """Writes any of LAYERS: full-size linear arrays, not premultiplied. PNGs take the colour profile of `like`."""
    path = check_layers_destination(path)
    arrays = {name: np.atleast_3d(np.asarray(values, np.float32)) for name, values in layers.items()}
    channels = {name: _channel_names(name, values) for name, values in arrays.items()}
    if len({values.shape[:2] for values in arrays.values()}) != 1:
        raise ValueError(f"Layers need one size, not { {name: values.shape for name, values in arrays.items()} }.")
    if is_exr(path):
        return atomic_write(path, _exr(arrays, channels))
    atomic_write_all({path / name: data for name, data in _pngs(arrays, like).items()})
    return path


def _channel_names(name: str, values: np.ndarray) -> str:
    for letters in LAYERS.get(name, ()):
        if len(letters) == values.shape[2]:
            return letters
    raise ValueError(f"There is no layer {name!r} with {values.shape[2]} channels. The layers are {LAYERS}.")


def _exr(arrays: dict[str, np.ndarray], channels: dict[str, str]) -> bytes:
    planes: dict[str, np.ndarray] = {}
    for name, values in arrays.items():
        prefix = "" if name == "result" else f"{name}."  # viewers show the channels that have no layer name
        own = exr_planes(values, np.float32 if name == "depth" else np.float16)
        planes |= {prefix + letter: plane for letter, plane in zip(channels[name], own, strict=True)}
    return encode_exr(planes)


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
            return encode_png(as_type((values + 1) / 2 if name == "normals" else values[..., 0], np.uint16))
        alpha = values[..., 3] if values.shape[2] == 4 else None
        # Factors act on each channel by itself, so a change of primaries would falsify them.
        picture = Picture.from_linear(values[..., :3], alpha, None if name in ("shadow_multiply", "shading") else like)
        return encode_picture(picture, ".png", bits=16)

    encoded = in_parallel(encode, list(arrays), min(cv2.getNumThreads(), PNGS_AT_ONCE))
    files = {f"{name}.png": data for name, data in zip(arrays, encoded, strict=True)}
    return {**files, SCALES_FILE: json.dumps({"white_is": scales}, indent=2).encode()}
