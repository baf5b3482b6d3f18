"""PNG chunks, for what neither Pillow nor libpng's binding reads or writes."""

import struct
import zlib
from collections.abc import Iterator, Sequence

import imagecodecs
import numpy as np
from PIL.PngImagePlugin import PngInfo

from spotlight.io.metadata import Metadata

Chunk = tuple[bytes, bytes]

_SIGNATURE_END, _HEADER_END = 8, 33


def chunks_of(png: bytes) -> Iterator[tuple[bytes, memoryview]]:
    start = _SIGNATURE_END
    while start + 12 <= len(png):
        length, kind = struct.unpack_from(">I4s", png, start)
        if kind == b"IEND":
            return
        yield kind, memoryview(png)[start + 8 : start + 8 + length]
        start += 12 + length


def without_pixels(png: bytes) -> bytes:
    """The file with its pixels left out, so that a reader of headers also meets the metadata that follows them."""
    kept = [(kind, bytes(data)) for kind, data in chunks_of(png) if kind not in (b"IDAT", b"acTL", b"fcTL", b"fdAT")]
    return png[:_SIGNATURE_END] + _joined([*kept, (b"IDAT", b"")])


def encode_png(samples: np.ndarray, chunks: Sequence[Chunk] = ()) -> bytes:
    """Grey, RGB or RGBA, uint8 or uint16."""
    # Trying every filter on each row, at a higher level, takes twice as long for 7 % less.
    png = imagecodecs.png_encode(np.ascontiguousarray(samples), level=2, filter=imagecodecs.PNG.FILTER.PAETH)
    return b"".join([png[:_HEADER_END], _joined(chunks), memoryview(png)[_HEADER_END:]])


def describing_chunks(metadata: Metadata, icc: bytes | None = None, exif: bytes | None = None) -> list[Chunk]:
    info = PngInfo()
    if icc:
        info.add(b"iCCP", b"ICC profile\0\0" + zlib.compress(icc))
    if metadata.dpi:
        info.add(b"pHYs", struct.pack(">IIB", *(round(density / 0.0254) for density in metadata.dpi), 1))
    if exif:
        info.add(b"eXIf", exif)
    if metadata.xmp:
        info.add_itxt("XML:com.adobe.xmp", metadata.xmp)
    for name, text in metadata.credits.items():
        info.add_text(name, text)
    return [(kind, data) for kind, data, _ in info.chunks]


def _joined(chunks: Sequence[Chunk]) -> bytes:
    return b"".join(
        struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data)) for kind, data in chunks
    )
