"""Texture files as RGBA arrays, in bounded memory."""

from __future__ import annotations

import io
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from struct import error as StructError
from typing import IO, Any

import numpy as np
from PIL import Image, TgaImagePlugin

from shadows.errors import InputError
from shadows.files import decoding

Source = Path | bytes  # equal sources are one texture

MAX_TEXELS = 16_384**2  # in one file
KEPT_TEXELS = 8192**2  # of one texture
MODEL_TEXELS = 4 * KEPT_TEXELS  # of all of a model's textures: 1 GB
_KTX2 = b"\xabKTX 20\xbb"


def optional_decoder(module: str, label: object, kind: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        fix = "Run: pip install 'spotlight-relight[compressed]'"
        raise InputError(f"{label} is compressed with {kind}, whose decoder is not installed. {fix}") from None


def read_textures(labels: Mapping[Source, str]) -> dict[Source, np.ndarray]:
    """(H, W, 4) uint8 for each source. The largest are halved until all fit the limits."""
    texels, steps = {}, dict.fromkeys(labels, 1)
    for source, label in labels.items():
        with _opened(source, label) as image:
            if image.width * image.height > MAX_TEXELS:
                size = f"{image.width:,}×{image.height:,}"
                raise InputError(f"{label} is {size}; the limit for a texture is 16,384×16,384. Scale it down.")
            texels[source] = image.width * image.height
    while sum(texels.values()) > MODEL_TEXELS or max(texels.values(), default=0) > KEPT_TEXELS:
        largest = max(texels, key=texels.__getitem__)
        texels[largest] //= 4
        steps[largest] *= 2
    textures = {}
    for source, label in labels.items():
        with _opened(source, label) as image:
            decoded = image if isinstance(image, Image.Image) else Image.fromarray(image.transcode("rgba8").data)
            textures[source] = as_rgba(decoded, steps[source])
    return textures


def as_rgba(image: Image.Image, step: int = 1) -> np.ndarray:
    """At 1/step of its size."""
    if image.mode.startswith("I"):  # Pillow clips 16-bit grey instead of scaling it
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if step > 1:
        if image.mode not in ("L", "LA", "RGB", "RGBA") or "transparency" in image.info:
            image = image.convert("RGBA")
        # Band by band, or Pillow would blacken the colour under clear texels, which an opaque material shows.
        image = Image.merge(image.mode, [image.getchannel(band).reduce(step) for band in image.getbands()])
    return np.array(image if image.mode == "RGBA" else image.convert("RGBA"))


@contextmanager
def _opened(source: Source, label: str) -> Iterator[Any]:
    """A picture of which only the header is decoded."""
    with decoding(label, "picture data"), source.open("rb") if isinstance(source, Path) else io.BytesIO(source) as file:
        start = file.read(16)
        try:
            if start.startswith(_KTX2):
                yield optional_decoder("opengl_basisu", label, "KTX2").open(start + file.read())
            else:
                yield _header(file, start)
        except Image.DecompressionBombError:  # its TIFF and WebP readers apply the limit themselves
            raise InputError(f"{label} is too large to read in that format. Save it as PNG or JPEG.") from None


def _header(file: IO[bytes], start: bytes) -> Image.Image:
    """`Image.open` without its pixel limit, which a 16K texture passes and which is the whole process's to set."""
    for register in (Image.preinit, Image.init):
        register()
        # EPS is a program, which Pillow hands to Ghostscript.
        for reader, accepts in [entry for kind, entry in Image.OPEN.items() if kind != "EPS"]:
            with suppress(SyntaxError, IndexError, TypeError, StructError):  # how a reader declines a file
                if accepts and accepts(start) is True:
                    file.seek(0)
                    return reader(file, "")
    file.seek(0)
    with suppress(SyntaxError, IndexError):
        return TgaImagePlugin.TgaImageFile(file)  # the one usual format that has no signature
    raise ValueError("its format is not known")
