"""Files, PIL images and arrays in; files out. Nothing here imports torch."""

from typing import TYPE_CHECKING

from shadows.lazy import lazy_names
from spotlight.io.destination import atomic_write, check_writable
from spotlight.io.formats import OUTPUT_SUFFIXES, PICTURE_SUFFIXES, check_destination, check_layers_destination

if TYPE_CHECKING:
    from spotlight.io.layers import write_layers
    from spotlight.io.maps import check_aspect, read_depth, read_mask, read_normals
    from spotlight.io.picture import Picture
    from spotlight.io.raster import MAX_PIXELS
    from spotlight.io.reading import Source, is_source, read_picture
    from spotlight.io.writing import encode_picture, write_picture

_MODULES = {
    "MAX_PIXELS": "raster",
    "Picture": "picture",
    "write_layers": "layers",
    **dict.fromkeys(("check_aspect", "read_depth", "read_mask", "read_normals"), "maps"),
    **dict.fromkeys(("Source", "is_source", "read_picture"), "reading"),
    **dict.fromkeys(("encode_picture", "write_picture"), "writing"),
}
__all__ = [
    "MAX_PIXELS",
    "OUTPUT_SUFFIXES",
    "PICTURE_SUFFIXES",
    "Picture",
    "Source",
    "atomic_write",
    "check_aspect",
    "check_destination",
    "check_layers_destination",
    "check_writable",
    "encode_picture",
    "is_source",
    "read_depth",
    "read_mask",
    "read_normals",
    "read_picture",
    "write_layers",
    "write_picture",
]
__getattr__ = lazy_names(__name__, _MODULES)
