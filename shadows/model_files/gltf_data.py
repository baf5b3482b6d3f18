"""The arrays in a glTF or GLB file."""

from __future__ import annotations

import base64
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np

from shadows.errors import InputError
from shadows.model_files import parts
from shadows.model_files.headers import gltf_file_name, gltf_header
from shadows.model_files.images import Source, optional_decoder
from shadows.model_files.side_files import SideFiles

DRACO = "KHR_draco_mesh_compression"
MESHOPT = ("EXT_meshopt_compression", "KHR_meshopt_compression")
_TYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}


def extension(holder: dict, name: str) -> dict:
    """Empty when it is absent."""
    return holder.get("extensions", {}).get(name, {})


class GltfData:
    """Reads only the header until an array is asked for."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.header, self._binary_offset = gltf_header(path)
        self._side_files = SideFiles(path)
        self._buffers: dict[int, np.ndarray] = {}
        self._views: dict[int, np.ndarray] = {}
        self._floats: dict[int, np.ndarray] = {}

    def floats(self, accessor: int) -> np.ndarray:
        """(count, width) float32, which primitives may share."""
        if accessor not in self._floats:
            self._floats[accessor] = self._as_floats(self._stored(accessor), accessor)
        return self._floats[accessor]

    def geometry(self, primitive: dict) -> tuple[np.ndarray, Callable[[str], np.ndarray]]:
        """A primitive's vertex indices, and a function from the name of an attribute to its floats."""
        accessors = primitive["attributes"]
        if draco := extension(primitive, DRACO):
            import DracoPy

            decoded = DracoPy.decode(self._view(draco["bufferView"]).tobytes())
            by_id = {attribute["unique_id"]: attribute["data"] for attribute in decoded.attributes}

            @cache
            def attribute(name: str) -> np.ndarray:
                if name not in draco["attributes"]:
                    return self.floats(accessors[name])
                return self._as_floats(by_id[draco["attributes"][name]], accessors[name])

            return np.ravel(decoded.faces), attribute
        if "indices" in primitive:
            indices = self._stored(primitive["indices"]).ravel()
        else:
            indices = np.arange(len(self.floats(accessors["POSITION"])))
        return indices, lambda name: self.floats(accessors[name])

    def image(self, index: int) -> tuple[Source, str]:
        """An image's file or bytes, and what to call it."""
        image = self.header["images"][index]
        if name := gltf_file_name(image):
            path = self._side_files.need(name)
            return path, str(path)
        data = _embedded(image["uri"]) if "uri" in image else self._view(image["bufferView"]).tobytes()
        return data, f"Image {index} in {self.path}"

    def has_map(self, image: int) -> bool:
        name = gltf_file_name(self.header["images"][image])
        return not name or self._side_files.has_map(name)

    def _as_floats(self, values: np.ndarray, index: int) -> np.ndarray:
        accessor = self.header["accessors"][index]
        kind, values = np.dtype(_TYPES[accessor["componentType"]]), values.astype(np.float32)
        return (
            np.maximum(values / np.iinfo(kind).max, -1) if accessor.get("normalized") and kind.kind != "f" else values
        )

    def _stored(self, index: int) -> np.ndarray:
        accessor = self.header["accessors"][index]
        kind, shape = _TYPES[accessor["componentType"]], (accessor["count"], _WIDTHS[accessor["type"]])
        self._check_length(shape[0])
        values = self._array(accessor, kind, shape) if "bufferView" in accessor else np.zeros(shape, kind)
        if sparse := accessor.get("sparse"):
            rows = self._array(sparse["indices"], _TYPES[sparse["indices"]["componentType"]], (sparse["count"], 1))
            values = values.copy()
            values[rows[:, 0]] = self._array(sparse["values"], kind, (sparse["count"], shape[1]))
        return values

    def _check_length(self, count: int) -> None:
        if count > (limit := 3 * parts.MAX_TRIANGLES):
            raise InputError(
                f"{self.path} has an array of {count:,} entries; the limit is {limit:,}. Decimate it first."
            )

    def _array(self, place: dict, kind: str, shape: tuple[int, int]) -> np.ndarray:
        size = np.dtype(kind).itemsize
        stride = self.header["bufferViews"][place["bufferView"]].get("byteStride") or size * shape[1]
        return np.ndarray(shape, kind, self._view(place["bufferView"]), place.get("byteOffset", 0), (stride, size))

    def _view(self, index: int) -> np.ndarray:
        if index not in self._views:
            view = self.header["bufferViews"][index]
            name = next((name for name in MESHOPT if extension(view, name)), "")
            stand_in = extension(self.header["buffers"][view["buffer"]], name).get("fallback")
            if name and (stand_in or name in self.header.get("extensionsRequired", [])):
                self._views[index] = self._unpacked(extension(view, name))
            else:
                self._views[index] = self._bytes(view)
        return self._views[index]

    def _unpacked(self, packed: dict) -> np.ndarray:
        self._check_length(packed["count"])
        decode = optional_decoder("meshopt", self.path, "meshopt").decode_gltf_buffer
        coding = packed["mode"], None if packed.get("filter", "NONE") == "NONE" else packed["filter"]
        return decode(self._bytes(packed).tobytes(), packed["count"], packed["byteStride"], *coding).ravel().view("u1")

    def _bytes(self, span: dict) -> np.ndarray:
        index, start = span["buffer"], span.get("byteOffset", 0)
        if index not in self._buffers:
            self._buffers[index] = self._buffer(self.header["buffers"][index])
        found = self._buffers[index][start : start + span["byteLength"]]
        if len(found) < span["byteLength"]:
            raise ValueError(f"buffer {index} is shorter than its header says")
        return found

    def _buffer(self, buffer: dict) -> np.ndarray:
        if name := gltf_file_name(buffer):
            return np.fromfile(self._side_files.need(name), np.uint8)
        if "uri" in buffer:
            return np.frombuffer(_embedded(buffer["uri"]), np.uint8)
        if self._binary_offset is None:
            raise ValueError("a buffer has no data")
        return np.fromfile(self.path, np.uint8, offset=self._binary_offset)


def _embedded(uri: str) -> bytes:
    return base64.b64decode(uri.partition(",")[2])
