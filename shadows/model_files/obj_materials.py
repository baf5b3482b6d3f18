"""An OBJ's materials as ours."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from shadows.errors import InputError
from shadows.files import decoding
from shadows.mesh import REPEAT, Material, Wrap
from shadows.model_files.headers import obj_libraries
from shadows.model_files.images import read_textures
from shadows.model_files.mtl import Definition, TextureMap, read_library
from shadows.model_files.parts import PLAIN, phong_roughness
from shadows.model_files.side_files import SideFiles
from shadows.textures import texels_at

Frame = tuple[tuple[float, ...], tuple[float, ...]]  # the scale and then the offset from a UV to a texture's own

PACKED_SIDE = 4096  # of a texture that is put together from two files
_UNSCALED: Frame = ((1.0, 1.0), (0.0, 0.0))
_NO_MATERIAL = ("", "(null)", "None", "default")  # exporters' words for it
_NORMAL_MAPS = ("norm", "map_kn", "map_bump", "bump")
_NEEDED = ("map_kd", "map_d")
_DRAWN = (*_NEEDED, "map_pr", "map_pm", *_NORMAL_MAPS)


@dataclass(frozen=True)
class Paint:
    material: Material
    frames: dict[str, Frame]  # by the field of a Mesh that each fills


@dataclass(frozen=True)
class _Layer:
    """Some channels of a texture file, as a material lays them on."""

    path: Path
    frame: Frame
    wrap: tuple[Wrap, Wrap]
    channels: tuple[int, int] = (0, 1)

    @classmethod
    def of(cls, statement: TextureMap, path: Path) -> _Layer:
        scale, offset = (
            tuple(map(float, [*statement.options.get(name, []), default, default][:2]))
            for name, default in (("s", "1"), ("o", "0"))
        )
        clamped = statement.options.get("clamp") == ["on"]
        channel = {"g": 1, "b": 2, "m": 3}.get(statement.options.get("imfchan", ["r"])[0], 0)
        return cls(path, (scale, offset), ("clamp", "clamp") if clamped else REPEAT, (channel, channel + 1))


def read_paints(model: Path, names: list[str]) -> dict[str, Paint]:
    side_files = SideFiles(model)
    libraries = [side_files.need(name) for name in obj_libraries(side_files)]
    defined = {name: each for library in reversed(libraries) for name, each in read_library(library).items()}
    if libraries and (missing := [name for name in names if name not in defined and name not in _NO_MATERIAL]):
        raise InputError(f"{model} uses the material {missing[0]!r}, which {libraries[0].name} lacks. Add it there.")
    layers: dict[str, dict[str, _Layer]] = {}
    for name in filter(defined.__contains__, names):
        drawn = {keyword: statement for keyword, statement in defined[name].maps.items() if keyword in _DRAWN}
        layers[name] = {
            keyword: _Layer.of(statement, side_files.need(statement.name, defined[name].library))
            for keyword, statement in drawn.items()
            if keyword in _NEEDED or side_files.has_map(statement.name, defined[name].library)
        }
    textures = _Textures([layer.path for own in layers.values() for layer in own.values()])
    paints = dict.fromkeys(names, Paint(PLAIN, {"uv": _UNSCALED}))
    for name, own in layers.items():
        with decoding(defined[name].library, "MTL"):
            paints[name] = _paint(defined[name], own, textures)
    return paints


def _paint(definition: Definition, layers: dict[str, _Layer], textures: _Textures) -> Paint:
    def number(keyword: str, default: float) -> float:
        words = [word for word in definition.values.get(keyword, []) if word != "-halo"]
        return float(words[0]) if words else default

    color, alpha = layers.get("map_kd"), layers.get("map_d")
    # Exporters write a leftover Kd beside map_Kd, often 0.8 or 0; Blender ignores it too. Its Kd is linear.
    stated = [1.0] if color else [float(word) for word in definition.values.get("kd", [])[:3]] or PLAIN.color[:3]
    # Tr is 1 - d, but some exporters write 1 for opaque.
    opacity = 1.0 if alpha else min(number("d", 1 - number("tr", 0) % 1), 1)
    roughness = phong_roughness(number("ns", 0)) if "ns" in definition.values else PLAIN.roughness
    fields: dict[str, Any] = {
        "color": (*np.broadcast_to(stated, 3).clip(0, 1).tolist(), opacity),
        "roughness": 1.0 if "map_pr" in layers else number("pr", roughness),
        "metallic": 1.0 if "map_pm" in layers else number("pm", 0),
        "blended": bool(color or alpha) or opacity < 1,  # one that proves opaque everywhere is made solid later
    }
    slots = {}
    if alpha and textures.has_alpha(alpha.path):
        alpha = replace(alpha, channels=(3, 4))
    if color and (alpha is None or (alpha.path, alpha.channels) == (color.path, (3, 4))):
        slots["color"] = textures.whole(color.path, 4), color
    elif alpha:
        slots["color"] = textures.packed(color and replace(color, channels=(0, 3)), alpha, 3)
    if "map_pr" in layers or "map_pm" in layers:
        slots["finish"] = textures.packed(layers.get("map_pr"), layers.get("map_pm"), 1)
    # Blender writes a normal map as map_Bump, which others use for heights.
    if keyword := next((key for key in _NORMAL_MAPS if key in layers and textures.is_normals(layers[key].path)), None):
        slots["normal"] = textures.whole(layers[keyword].path, 3), layers[keyword]
        fields["normal_scale"] = float(definition.maps[keyword].options.get("bm", ["1"])[0])
    for slot, (texture, layer) in slots.items():
        fields |= {f"{slot}_texture": texture, f"{slot}_wrap": layer.wrap}
    frames = {f"{slot}_uv": layer.frame for slot, (_, layer) in slots.items()}
    main = next(iter(frames.values()), _UNSCALED)
    return Paint(Material(**fields), {"uv": main} | {field: own for field, own in frames.items() if own != main})


class _Textures:
    """Decodes each file once, and answers the same question with the same object."""

    def __init__(self, paths: list[Path]) -> None:
        self._decoded = decoded = read_textures({path: str(path) for path in paths})
        self.whole = cache(lambda path, channels: decoded[path][..., :channels])
        self.has_alpha = cache(lambda path: bool(decoded[path][..., 3].min() < 255))
        self._packed: dict[tuple, tuple[np.ndarray, _Layer]] = {}

    def is_normals(self, path: Path) -> bool:
        """A normal map is mostly blue; a height map is grey."""
        red, green, blue, _ = self._decoded[path][::8, ::8].mean((0, 1))
        return bool(blue > max(red, green) + 32)

    def packed(self, first: _Layer | None, last: _Layer | None, width: int) -> tuple[np.ndarray, _Layer]:
        """`width` channels from one layer and one from another, white where absent, and the layer that places them."""
        if (key := (first, last, width)) not in self._packed:
            layers = [layer for layer in (first, last) if layer]
            main = min(layers, key=lambda layer: np.abs(layer.frame[0]).prod())  # the other repeats within it
            scale, offset = np.where(np.equal(main.frame[0], 0), 1, main.frame[0]), main.frame[1]
            sizes = [np.abs(each.frame[0] / scale) * self._decoded[each.path].shape[1::-1] for each in layers]
            across, down = np.max(sizes, axis=0).round().clip(1, PACKED_SIDE).astype(int)
            centres = (np.arange(across) + 0.5) / across, 1 - (np.arange(down) + 0.5) / down
            texture = np.full((down, across, width + 1), 255, np.uint8)
            for layer, channels in ((first, slice(0, width)), (last, slice(width, None))):
                if layer:
                    own_scale, own_offset = layer.frame
                    u, v = ((centres[at] - offset[at]) / scale[at] * own_scale[at] + own_offset[at] for at in (0, 1))
                    source = self._decoded[layer.path][..., slice(*layer.channels)]
                    texture[..., channels] = texels_at(source, u[None], 1 - v[:, None], layer.wrap)
            self._packed[key] = texture, main
        return self._packed[key]
