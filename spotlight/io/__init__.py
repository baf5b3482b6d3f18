"""Files, PIL images and arrays in; files out. Nothing here imports torch."""

from spotlight.io.decoders import PICTURE_SUFFIXES
from spotlight.io.destination import atomic_write, check_writable
from spotlight.io.layers import check_layers_destination, write_layers
from spotlight.io.maps import check_aspect, read_depth, read_mask, read_normals
from spotlight.io.picture import Box, Picture
from spotlight.io.raster import MAX_PIXELS
from spotlight.io.reading import Source, read_picture
from spotlight.io.writing import OUTPUT_SUFFIXES, check_destination, encode_picture, write_picture

__all__ = [
    "MAX_PIXELS",
    "OUTPUT_SUFFIXES",
    "PICTURE_SUFFIXES",
    "Box",
    "Picture",
    "Source",
    "atomic_write",
    "check_aspect",
    "check_destination",
    "check_layers_destination",
    "check_writable",
    "encode_picture",
    "read_depth",
    "read_mask",
    "read_normals",
    "read_picture",
    "write_layers",
    "write_picture",
]
