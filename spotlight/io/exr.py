"""OpenEXR files. OpenImageIO reads them, as OpenEXR's own binding decodes every channel. That one writes faster."""

from __future__ import annotations

import io
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from itertools import groupby
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from shadows.errors import InputError
from spotlight.io.bands import each_band
from spotlight.io.exr_names import find_layer
from spotlight.io.files import File
from spotlight.io.metadata import Metadata
from spotlight.io.raster import Raster, check_size
from spotlight.io.spaces import as_type

_CREDITS = {"Copyright": "owner", "Description": "comments"}
_pool_lock = threading.Lock()  # OpenEXR has one pool of threads for the whole process, and by default it is empty


def decode_exr(file: File, wanted: str) -> Raster:
    """The display window of the layer for the argument `wanted`. No other channel is held in memory."""
    with _opened(file) as reader:
        specs: list[Any] = []
        while reader.seek_subimage(len(specs), 0):
            specs.append(reader.spec())
        names = [(spec.get_string_attribute("name"), spec.channelnames) for spec in specs]
        part, channels = find_layer(names, wanted, file)
        spec = specs[part]
        if spec.deep or "RY" in spec.channelnames:
            raise InputError(f"{file} stores deep samples or chroma, which is not supported. Save it as an RGB EXR.")
        check_size(spec.width, spec.height, file)
        check_size(spec.full_width, spec.full_height, file)
        samples = _read_channels(reader, part, spec, channels)
    if len(channels) in (2, 4) and not samples[..., -1].any():
        samples = samples[..., :-1]  # some writers add an alpha channel and never fill it
    offset = np.array([spec.y - spec.full_y, spec.x - spec.full_x])
    samples = _in_display_window(samples, offset, np.array([spec.full_height, spec.full_width]))

    def attribute(name: str) -> Any:
        return spec.getattribute(name) or specs[0].getattribute(name)

    info = {"Copyright": attribute("Copyright"), "Description": attribute("ImageDescription")}
    metadata = Metadata.of({}, {**info, "dpi": (attribute("XResolution"), attribute("YResolution"))})
    return Raster.split(samples, premultiplied=True, chromaticities=attribute("chromaticities"), metadata=metadata)


@contextmanager
def _opened(file: File) -> Iterator[Any]:
    import OpenImageIO

    with tempfile.TemporaryDirectory() as folder:
        # It opens only files on disk, and only by names that are valid Unicode.
        if not (isinstance(file, Path) and str(file).isprintable()):
            (copy := Path(folder, "copy.exr")).write_bytes(file.read_bytes())
            file = copy
        if not (reader := OpenImageIO.ImageInput.open(str(file))):
            OpenImageIO.geterror()  # an error that nobody takes is printed at exit
            raise ValueError("its header cannot be read")
        with closing(reader):
            yield reader


def _read_channels(reader: Any, part: int, spec: Any, channels: Sequence[int]) -> np.ndarray:
    """HWC floats. Neighbouring channels of one type are read in one pass."""
    pieces = []
    for (_, kind), run in groupby(enumerate(channels), lambda at: (at[1] - at[0], str(spec.channelformat(at[1])))):
        own = [channel for _, channel in run]
        piece = reader.read_image(part, 0, own[0], own[-1] + 1, kind)
        if piece is None:
            reader.geterror()
            raise ValueError("its pixels cannot be read")
        pieces.append(piece if piece.dtype.kind == "f" else piece.astype(np.float32))
    return pieces[0] if len(pieces) == 1 else np.dstack(pieces)


def _in_display_window(samples: np.ndarray, offset: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Crops overscan, and pads with zeros where the file has no data."""
    if not offset.any() and tuple(size) == samples.shape[:2]:
        return samples
    framed = np.zeros((*size, samples.shape[2]), samples.dtype)
    start, stop = np.maximum(offset, 0), np.minimum(offset + samples.shape[:2], size)
    if (start < stop).all():
        framed[tuple(map(slice, start, stop))] = samples[tuple(map(slice, start - offset, stop - offset))]
    return framed


def exr_planes(band: Callable[[slice], np.ndarray], shape: tuple[int, ...], dtype: type) -> list[np.ndarray]:
    """The channels of the float32 HWC array whose rows `band` gives. Of four, the last is alpha, which multiplies."""
    height, width, count = shape
    planes: np.ndarray = np.zeros((count, height, width), dtype)

    def convert(rows: slice) -> None:
        values = band(rows)
        if not cv2.hasNonZero(values.reshape(len(values), -1)):  # zeros that are never written take no memory
            return
        if count == 4:
            values = cv2.multiply(values, cv2.cvtColor(values[..., 3], cv2.COLOR_GRAY2RGBA))
        # OpenCV 4 cannot split half floats, but it can split their bits.
        bits = as_type(values, dtype).view(f"i{planes.itemsize}")
        for plane, channel in zip(planes, cv2.split(bits), strict=True):
            plane[rows] = channel.view(dtype)

    each_band(convert, height, width)
    return list(planes)


def exr_attributes(chromaticities: tuple[float, ...] | None, metadata: Metadata) -> dict[str, Any]:
    """Under OpenEXR's standard names."""
    credits = {_CREDITS[name]: text for name, text in metadata.credits.items() if name in _CREDITS}
    known = {"chromaticities": chromaticities, "xDensity": metadata.dpi and metadata.dpi[0], **credits}
    return {name: value for name, value in known.items() if value}


def encode_exr(channels: dict[str, np.ndarray], attributes: Mapping[str, Any] | None = None) -> bytes:
    """`channels` are HW float16 or float32, with colour premultiplied."""
    import OpenEXR

    header = {"compression": OpenEXR.ZIP_COMPRESSION, "type": OpenEXR.scanlineimage, **(attributes or {})}
    planes, stream = {name: np.ascontiguousarray(values) for name, values in channels.items()}, io.BytesIO()
    with _pool_lock, ExitStack() as restore:
        restore.callback(OpenEXR.set_global_thread_count, OpenEXR.global_thread_count())
        OpenEXR.set_global_thread_count(threads := cv2.getNumThreads())
        OpenEXR.File(header, planes, num_threads=threads).write(stream)
    return stream.getvalue()
