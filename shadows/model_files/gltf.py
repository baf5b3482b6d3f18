"""glTF and GLB through trimesh, keeping what its loader drops.

trimesh rounds linear colours to 8 bits, ignores texture transforms, second UV sets and normalised integers, and skips
textures that it cannot open. So it gets an edited header, in which the attributes travel raw under custom names.
"""

from __future__ import annotations

import io
import json
import struct
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import trimesh

from shadows.errors import InputError
from shadows.mesh import Mesh
from shadows.model_files.materials import PLAIN, Materials, SideFiles, fractions
from shadows.vectors import unit

_DRACO = "KHR_draco_mesh_compression"
_UNREADABLE = ("EXT_meshopt_compression", "KHR_meshopt_compression", "KHR_texture_basisu")
_GLB_BUFFER = "<binary chunk>"
_TRIANGLES, _STRIP = 4, 5


class Gltf:
    """Reads only the header until `scene` is called."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with path.open("rb") as file:
            start = file.read(20)
            self._binary_offset = None
            if start.startswith(b"glTF"):
                (length,) = struct.unpack_from("<I", start, 12)
                self.header = json.loads(file.read(length))
                self._binary_offset = file.tell() + 8
            else:
                self.header = json.loads(start + file.read())
        for extension in self.header.get("extensionsRequired", []):
            if extension in _UNREADABLE:
                raise InputError(f"{path} needs {extension}, which is not supported. Export it without that option.")
        self._primitives = [primitive for mesh in self.header.get("meshes", []) for primitive in mesh["primitives"]]
        self._materials = self.header.get("materials", [])

    def triangle_count(self) -> int:
        def count(primitive: dict) -> int:
            corners = self.header["accessors"][primitive.get("indices", primitive["attributes"]["POSITION"])]["count"]
            return {_TRIANGLES: corners // 3, _STRIP: corners - 2}.get(primitive.get("mode", _TRIANGLES), 0)

        counts = [sum(map(count, mesh["primitives"])) for mesh in self.header.get("meshes", [])]
        return sum(counts[node["mesh"]] for node in self.header.get("nodes", []) if "mesh" in node)

    def scene(self, side_files: SideFiles) -> trimesh.Scene:
        header = json.loads(json.dumps(self.header))
        # A material for each primitive, named by its number, leads `part` back to the original header.
        header["materials"] = []
        for number, primitive in enumerate(p for mesh in header.get("meshes", []) for p in mesh["primitives"]):
            material = self._material(primitive)
            header["materials"].append({**material, "name": str(number)})
            primitive["material"] = number
            names = {"POSITION": "POSITION", "NORMAL": "_NORMAL", "COLOR_0": "_COLOR"}
            names[f"TEXCOORD_{_texture_mapping(material).get('texCoord', 0)}"] = "_UV"
            for holder in filter(None, (primitive, primitive.get("extensions", {}).get(_DRACO))):
                holder["attributes"] = {names[key]: at for key, at in holder["attributes"].items() if key in names}
        for buffer in header.get("buffers", []):
            buffer.setdefault("uri", _GLB_BUFFER)
        stream = io.BytesIO(json.dumps(header).encode())
        return trimesh.load_scene(stream, "gltf", resolver=_Uris(self.path, self._binary_offset, side_files))

    def part(self, geometry: trimesh.Trimesh, materials: Materials) -> Mesh:
        """One of the meshes in `scene`. Without normals it is flat, as the glTF specification asks."""
        primitive = self._primitives[int(geometry.visual.material.name)]
        stated = self._material(primitive)
        factors = stated.get("pbrMetallicRoughness", {})
        attributes = {name: fractions(np.asarray(values)) for name, values in geometry.vertex_attributes.items()}
        self._check_textures(factors, geometry.visual.material)

        material = materials.convert(geometry.visual.material)
        if "material" not in primitive:
            material = replace(PLAIN, color=material.color) if "_COLOR" in attributes else PLAIN
        elif "baseColorFactor" in factors and not stated["extensions"]:
            material = replace(material, color=tuple(factors["baseColorFactor"]))
        if stated.get("alphaMode") == "BLEND":
            # Evenly see-through parts (glass, gauze) are drawn solid instead of vanishing.
            material = replace(material, color=(*material.color[:3], 1.0))

        vertices = np.asarray(geometry.vertices)
        position = self.header["accessors"][primitive["attributes"]["POSITION"]]
        if position.get("normalized"):
            vertices = vertices / {5120: 127, 5121: 255, 5122: 32767, 5123: 65535}[position["componentType"]]
        return Mesh.build(
            vertices,
            geometry.faces,
            normals=unit(attributes["_NORMAL"]) if "_NORMAL" in attributes else None,
            uv=_transformed_uv(attributes["_UV"], _texture_mapping(stated)) if "_UV" in attributes else None,
            colors=attributes["_COLOR"][:, :3] if "_COLOR" in attributes else None,
            material=material,
        )

    def _material(self, primitive: dict) -> dict:
        """The parts of a primitive's material that the rasteriser can show."""
        if "material" not in primitive:
            return {}
        material = self._materials[primitive["material"]]
        kept = {key: material[key] for key in ("pbrMetallicRoughness", "alphaMode", "alphaCutoff") if key in material}
        extensions = material.get("extensions", {})
        return {**kept, "extensions": {key: extensions[key] for key in extensions if "SpecularGlossiness" in key}}

    def _check_textures(self, factors: dict, loaded: Any) -> None:
        for slot in ("baseColorTexture", "metallicRoughnessTexture"):
            if slot in factors and getattr(loaded, slot) is None:
                source = self.header["textures"][factors[slot]["index"]].get("source")
                uri = "data:" if source is None else self.header["images"][source].get("uri", "data:")
                name = f"its embedded {slot}" if uri.startswith("data:") else repr(unquote(uri))
                raise InputError(
                    f"{self.path} needs {name}, which is missing or unreadable. "
                    "Put it in the model's folder as PNG or JPEG, or export the model again."
                )


class _Uris(trimesh.resolvers.FilePathResolver):
    """Serves a GLB's binary chunk, and files by their percent-encoded names."""

    def __init__(self, path: Path, binary_offset: int | None, side_files: SideFiles) -> None:
        super().__init__(str(path))
        self._path, self._binary_offset, self._side_files = path, binary_offset, side_files

    def get(self, name: str) -> bytes:
        if name == _GLB_BUFFER:
            return self._path.read_bytes()[self._binary_offset :]
        return self._side_files.get(unquote(name))


def _texture_mapping(material: dict) -> dict:
    """The UV set and KHR_texture_transform of the colour texture. A mesh has one set, so the finish shares them."""
    factors = material.get("pbrMetallicRoughness", {})
    texture = factors.get("baseColorTexture") or factors.get("metallicRoughnessTexture") or {}
    return {**texture, **texture.get("extensions", {}).get("KHR_texture_transform", {})}


def _transformed_uv(uv: np.ndarray, mapping: dict) -> np.ndarray:
    cos, sin = np.cos(mapping.get("rotation", 0)), np.sin(mapping.get("rotation", 0))
    return (uv * mapping.get("scale", 1)) @ np.array([[cos, -sin], [sin, cos]]) + mapping.get("offset", 0)
