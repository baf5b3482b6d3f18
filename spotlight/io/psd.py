"""Photoshop files, through psd-tools' own records: its higher interface would render the merged picture again."""

# Its records are annotated as holding bytes, though most hold other records.
# mypy: disable-error-code="arg-type, misc"

import io
from collections.abc import Mapping

import cv2
import numpy as np
from psd_tools.constants import BlendMode, ChannelID, Clipping, ColorMode, Compression, Resource, Tag
from psd_tools.psd import PSD
from psd_tools.psd.base import EmptyElement
from psd_tools.psd.header import FileHeader
from psd_tools.psd.image_data import ImageData
from psd_tools.psd.image_resources import ImageResource, ImageResources, ResoulutionInfo, VersionInfo
from psd_tools.psd.layer_and_mask import (
    ChannelData,
    ChannelDataList,
    ChannelImageData,
    ChannelInfo,
    GlobalLayerMaskInfo,
    LayerAndMaskInformation,
    LayerInfo,
    LayerInfoBlock,
    LayerRecord,
    LayerRecords,
)
from psd_tools.psd.tagged_blocks import TaggedBlock, TaggedBlocks

from shadows.errors import InputError
from spotlight.io.bands import Layer, in_bands
from spotlight.io.metadata import Metadata
from spotlight.io.psd_layers import stack_of, with_alpha
from spotlight.io.spaces import ColorSpace, as_type

MAX_BYTES = 2**31  # Photoshop opens no larger PSD

Record = tuple[LayerRecord, ChannelDataList]

_CHANNELS = {ChannelID.TRANSPARENCY_MASK: 3, ChannelID.CHANNEL_0: 0, ChannelID.CHANNEL_1: 1, ChannelID.CHANNEL_2: 2}


def encode_psd(
    result: np.ndarray, layers: Mapping[str, Layer] | None, space: ColorSpace, metadata: Metadata, exif: bytes
) -> bytes:
    """`result` is the picture's 8- or 16-bit codes in `space`. Without `layers`, it is the only layer."""
    if layers is None:
        records = [_layer("Picture", with_alpha(result))]
    else:
        stack = stack_of(result, layers, space)
        records = [
            _layer("Backdrop", stack.backdrop),
            _layer("Shadow", stack.shadow, BlendMode.MULTIPLY, Clipping.NON_BASE if stack.clipped else Clipping.BASE),
            _layer("Product", stack.product),
        ]
    height, width, count = result.shape
    header = FileHeader(channels=count, height=height, width=width, depth=8 * result.itemsize, color_mode=ColorMode.RGB)
    merged = ImageData(Compression.RLE)
    merged.set_data([_big_endian(plane) for plane in np.moveaxis(_matted(result), 2, 0)], header)
    if len(merged.data) + sum(len(channel.data) for _, channels in records for channel in channels) > MAX_BYTES:
        raise InputError(f"A {width}×{height} picture's layers pass the 2 GB that a PSD holds. Save them as EXR.")
    stream = io.BytesIO()
    PSD(
        header=header,
        image_resources=_resources(space.icc, metadata, exif),
        layer_and_mask_information=_layer_section(records, header),
        image_data=merged,
    ).write(stream)
    return stream.getvalue()


def _layer(
    name: str, rgba: np.ndarray, mode: BlendMode = BlendMode.NORMAL, clipping: Clipping = Clipping.BASE
) -> Record:
    """Cut to what is not transparent. An empty one keeps a pixel, as some readers pass over a layer with none."""
    left, top, width, height = cv2.boundingRect((rgba[..., 3] > 0).view(np.uint8))
    bottom, right = top + max(height, 1), left + max(width, 1)
    record = LayerRecord(top, left, bottom, right, name=name, blend_mode=mode, clipping=clipping)
    channels = ChannelDataList()
    for channel, index in _CHANNELS.items():
        data = ChannelData(Compression.RLE)
        data.set_data(_big_endian(rgba[top:bottom, left:right, index]), right - left, bottom - top, 8 * rgba.itemsize)
        record.channel_info.append(ChannelInfo(channel))
        channels.append(data)
    return record, channels


def _layer_section(layers: list[Record], header: FileHeader) -> LayerAndMaskInformation:
    # A negative count says that the merged picture's fourth channel is its transparency.
    count = -len(layers) if header.channels == 4 else len(layers)
    contents = count, LayerRecords([each for each, _ in layers]), ChannelImageData([each for _, each in layers])
    if header.depth == 8:
        return LayerAndMaskInformation(LayerInfo(*contents), GlobalLayerMaskInfo(), TaggedBlocks())
    blocks = TaggedBlocks()  # where Photoshop keeps 16-bit layers
    if header.channels == 4:
        blocks[Tag.SAVING_MERGED_TRANSPARENCY16] = TaggedBlock(
            key=Tag.SAVING_MERGED_TRANSPARENCY16, data=EmptyElement()
        )
    blocks[Tag.LAYER_16] = TaggedBlock(key=Tag.LAYER_16, data=LayerInfoBlock(*contents))
    return LayerAndMaskInformation(LayerInfo(), GlobalLayerMaskInfo(), blocks)


def _resources(icc: bytes | None, metadata: Metadata, exif: bytes) -> ImageResources:
    across, down = (round(density * 65536) for density in metadata.dpi or (0, 0))  # 16.16 fixed point
    contents = {
        Resource.RESOLUTION_INFO: ResoulutionInfo(across, 1, 1, down, 1, 1) if across else None,  # in inches
        Resource.ICC_PROFILE: icc,
        Resource.VERSION_INFO: VersionInfo(has_composite=True, writer="SpotLight", reader="SpotLight"),
        Resource.EXIF_DATA_1: exif,
        Resource.XMP_METADATA: metadata.xmp,
    }
    return ImageResources([(key, ImageResource(key=key, data=data)) for key, data in contents.items() if data])


def _matted(codes: np.ndarray) -> np.ndarray:
    """The merged picture is stored over white, beside its alpha."""

    def band(rows: slice) -> np.ndarray:
        values = as_type(codes[rows], np.float32)
        values[..., :3] = 1 - (1 - values[..., :3]) * values[..., 3:]
        return as_type(values, codes.dtype)

    return codes if codes.shape[2] == 3 else in_bands(band, codes.shape, codes.dtype)


def _big_endian(plane: np.ndarray) -> bytes:
    return plane.astype(plane.dtype.newbyteorder(">")).tobytes()
