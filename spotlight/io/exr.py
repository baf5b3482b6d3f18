"""OpenEXR files."""

from __future__ import annotations

import io
from pathlib import Path

import numpy as np
import OpenEXR

from shadows.errors import InputError
from spotlight.io.bands import each_band
from spotlight.io.raster import Raster, check_size
from spotlight.io.spaces import as_type


def decode_exr(path: Path, layer: str | None = None) -> Raster:
    """The first part's display window. `layer` is preferred, if the file has one of that name."""
    with path.open("rb") as stream:
        header = OpenEXR.File(stream, header_only=True).header()
        for low, high in (header["dataWindow"], header["displayWindow"]):
            check_size(int(high[0]) - int(low[0]) + 1, int(high[1]) - int(low[1]) + 1, path)
        names = _chosen([channel.name for channel in header["channels"]], layer, path)
        stream.seek(0)
        file = OpenEXR.File(stream, separate_channels=True)
    if not file.parts:  # OpenEXR drops a part that it cannot read, and raises nothing
        raise ValueError("its pixels cannot be read")
    channels = file.channels()
    samples = np.dstack([channels[name].pixels for name in names])
    samples = samples.astype(np.float32) if samples.dtype.kind != "f" else samples
    if len(names) in (2, 4) and not samples[..., -1].any():
        samples = samples[..., :-1]  # some writers add an alpha channel and never fill it
    samples = _in_display_window(samples, header["dataWindow"][0], *header["displayWindow"])
    return Raster.split(samples, premultiplied=True, chromaticities=header.get("chromaticities"))


def _chosen(names: list[str], wanted: str | None, path: Path) -> list[str]:
    layers: dict[str, dict[str, str]] = {}
    for name in names:
        layer, _, channel = name.rpartition(".")
        layers.setdefault(layer.rpartition(".")[2].lower().rstrip("s"), {})[channel.upper()] = name
    if "RY" in layers.get("", {}):
        raise InputError(f"{path} stores luminance and chroma, which is not supported. Save it as an RGB EXR.")
    if wanted == "depth" and "Z" in layers.get("", {}) and "Y" not in layers[""]:
        return [layers[""]["Z"]]
    # Blender calls the picture "Combined".
    for layer in ((wanted or "").rstrip("s"), "", "combined", *(layers if len(layers) == 1 else ())):
        channels = layers.get(layer, {})
        alpha = [channels["A"]] if "A" in channels else []
        for triple in ("RGB", "XYZ"):
            if set(triple) <= set(channels):
                return [channels[letter] for letter in triple] + alpha
        if len(channels) - len(alpha) == 1:
            return [name for letter, name in channels.items() if letter != "A"] + alpha
        if list(channels) == ["A"]:
            return alpha
    raise InputError(f"{path} has no main picture among its channels ({', '.join(names[:8])}). Save one layer as RGB.")


def _in_display_window(samples: np.ndarray, origin: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Crops overscan, and pads with zeros where the file has no data."""
    size, offset = (high - low + 1)[::-1], (origin - low)[::-1]
    if not offset.any() and tuple(size) == samples.shape[:2]:
        return samples
    framed = np.zeros((*size, samples.shape[2]), samples.dtype)
    start, stop = np.maximum(offset, 0), np.minimum(offset + samples.shape[:2], size)
    if (start < stop).all():
        framed[tuple(map(slice, start, stop))] = samples[tuple(map(slice, start - offset, stop - offset))]
    return framed


def exr_planes(values: np.ndarray, dtype: type) -> list[np.ndarray]:
    """The channels of a float32 HWC array. Of four, the last is alpha, which multiplies the others."""
    planes = np.empty((values.shape[2], *values.shape[:2]), dtype)

    def convert(rows: slice) -> None:
        for index, plane in enumerate(planes):
            band = values[rows, :, index]
            plane[rows] = as_type(band * values[rows, :, 3] if index < 3 < len(planes) else band, dtype)

    each_band(convert, *values.shape[:2])
    return list(planes)


def encode_exr(channels: dict[str, np.ndarray], chromaticities: tuple[float, ...] | None = None) -> bytes:
    """`channels` are HW float16 or float32, with colour premultiplied."""
    header = {"compression": OpenEXR.ZIP_COMPRESSION, "type": OpenEXR.scanlineimage}
    if chromaticities:
        header["chromaticities"] = chromaticities
    stream = io.BytesIO()
    OpenEXR.File(header, {name: np.ascontiguousarray(values) for name, values in channels.items()}).write(stream)
    return stream.getvalue()
