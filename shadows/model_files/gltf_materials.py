"""glTF materials as ours."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import cv2
import numpy as np

from shadows.mesh import COAT_MAPS, Material, Wrap
from shadows.model_files.gltf_data import GltfData, extension
from shadows.model_files.images import Source, read_textures
from shadows.model_files.parts import CUTOFF, WHITE
from shadows.srgb import to_linear, to_srgb
from shadows.textures import shrunk

GLOSSINESS, UNLIT, TRANSFORM = "KHR_materials_pbrSpecularGlossiness", "KHR_materials_unlit", "KHR_texture_transform"
EMISSION, TRANSMISSION, VOLUME, CLEARCOAT, SHEEN = COATS = tuple(
    f"KHR_materials_{name}" for name in ("emissive_strength", "transmission", "volume", "clearcoat", "sheen")
)
IMAGE_EXTENSIONS = ("EXT_texture_webp", "EXT_texture_avif", "KHR_texture_basisu")
DIELECTRIC = 0.04  # what glTF's non-metals reflect
CONVERTED_SIDE = 2048  # of textures that are converted from specular and glossiness
_WRAPS: dict[int, Wrap] = {33071: "clamp", 33648: "mirror"}


@dataclass(frozen=True)
class Placement:
    """How a texture's coordinates follow from one of a primitive's UV sets."""

    uv_set: int = 0
    offset: tuple[float, ...] = (0, 0)
    rotation: float = 0
    scale: tuple[float, ...] = (1, 1)

    @classmethod
    def of(cls, reference: dict) -> Placement:
        stated = reference | extension(reference, TRANSFORM)
        scale = extension(reference, TRANSFORM).get("scale", (1, 1))  # a normal texture's own `scale` is its strength
        return cls(
            stated.get("texCoord", 0), tuple(stated.get("offset", (0, 0))), stated.get("rotation", 0), tuple(scale)
        )

    def applied(self, uv: np.ndarray) -> np.ndarray:
        if self == Placement(self.uv_set):
            return uv
        cos, sin = np.cos(self.rotation), np.sin(self.rotation)
        return (uv * self.scale) @ np.array([[cos, -sin], [sin, cos]]) + self.offset


@dataclass(frozen=True)
class Look:
    material: Material
    placements: dict[str, Placement]  # by the field of a Mesh that each fills


def read_looks(data: GltfData, indices: Iterable[int]) -> dict[int, Look]:
    stated = {index: data.header["materials"][index] for index in indices}
    references = {index: _references(material, data) for index, material in stated.items()}
    textures = _Textures(data, [each for own in references.values() for each in own.values()])
    return {index: _look(material, references[index], textures) for index, material in stated.items()}


def _references(material: dict, data: GltfData) -> dict[str, dict]:
    """The textures that we draw, by slot."""
    if glossy := extension(material, GLOSSINESS):
        color, finish = glossy.get("diffuseTexture"), glossy.get("specularGlossinessTexture")
    else:
        factors = material.get("pbrMetallicRoughness", {})
        color, finish = factors.get("baseColorTexture"), factors.get("metallicRoughnessTexture")
    slots = {"color": color, "finish": finish, "normal": material.get("normalTexture")}
    slots |= {
        "occlusion": material.get("occlusionTexture"),
        "emission": material.get("emissiveTexture") if any(material.get("emissiveFactor", ())) else None,
        "transmission": extension(material, TRANSMISSION).get("transmissionTexture"),
        "clearcoat": extension(material, CLEARCOAT).get("clearcoatTexture"),
        "sheen": extension(material, SHEEN).get("sheenColorTexture"),
    }
    return {
        slot: reference
        for slot, reference in slots.items()
        if reference and (slot == "color" or data.has_map(_image(data.header, reference)))
    }


def _image(header: dict, reference: dict) -> int:
    texture = header["textures"][reference["index"]]
    for holder in (texture, *(extension(texture, name) for name in IMAGE_EXTENSIONS)):
        if "source" in holder:
            return holder["source"]
    raise ValueError(f"texture {reference['index']} has no image in a known format")


class _Textures:
    """Decodes each image once, however many textures and materials name it."""

    def __init__(self, data: GltfData, references: list[dict]) -> None:
        self._header, self._image = data.header, partial(_image, data.header)
        sources: dict[int, Source] = {}
        labels: dict[Source, str] = {}
        shared: dict[Source, Source] = {}
        for image in dict.fromkeys(map(self._image, references)):
            source, label = data.image(image)
            sources[image] = shared.setdefault(source, source)
            labels.setdefault(source, label)
        decoded = read_textures(labels)
        self._channels = cache(lambda source, start, stop: decoded[source][..., start:stop])
        self._sources = sources

    def channels(self, reference: dict | None, start: int = 0, stop: int = 4) -> np.ndarray | None:
        """The same object for the same channels of an image, by which the rasteriser knows to prepare it once."""
        return None if reference is None else self._channels(self._sources[self._image(reference)], start, stop)

    def wrap(self, reference: dict) -> tuple[Wrap, Wrap]:
        texture = self._header["textures"][reference["index"]]
        sampler = self._header["samplers"][texture["sampler"]] if "sampler" in texture else {}
        return _WRAPS.get(sampler.get("wrapS", 0), "repeat"), _WRAPS.get(sampler.get("wrapT", 0), "repeat")


def _look(stated: dict, references: dict[str, dict], textures: _Textures) -> Look:
    factors, mode = stated.get("pbrMetallicRoughness", {}), stated.get("alphaMode")
    wraps: dict[str, Any] = {f"{slot}_wrap": textures.wrap(reference) for slot, reference in references.items()}
    material = Material(
        color=tuple(factors.get("baseColorFactor", WHITE)),
        roughness=factors.get("roughnessFactor", 1.0),
        metallic=factors.get("metallicFactor", 1.0),
        color_texture=textures.channels(references.get("color")),
        finish_texture=textures.channels(references.get("finish"), 1, 3),
        alpha_cutoff=stated.get("alphaCutoff", CUTOFF) if mode == "MASK" else None,
        blended=mode == "BLEND",
        double_sided=stated.get("doubleSided", False),
        normal_texture=textures.channels(references.get("normal"), 0, 3),
        normal_scale=references.get("normal", {}).get("scale", 1.0),
        **wraps,
    )
    if glossy := extension(stated, GLOSSINESS):
        material = _from_glossiness(material, glossy, textures.channels(references.get("finish")))
    if UNLIT in stated.get("extensions", {}):
        material = replace(material, unlit=True, roughness=1.0, metallic=0.0, finish_texture=None)
    else:
        material = _with_coats(material, stated, references, textures)
    placements = {slot: Placement.of(reference) for slot, reference in references.items()}
    main = next(iter(placements.values()), Placement())
    return Look(material, {"uv": main} | {f"{slot}_uv": own for slot, own in placements.items() if own != main})


def _with_coats(material: Material, stated: dict, references: dict[str, dict], textures: _Textures) -> Material:
    coat, sheen, volume = (extension(stated, name) for name in (CLEARCOAT, SHEEN, VOLUME))
    brightness = extension(stated, EMISSION).get("emissiveStrength", 1.0)
    transmission = extension(stated, TRANSMISSION).get("transmissionFactor", 0.0)
    # Light that crosses the whole thickness meets two surfaces, so each takes half of what the body absorbs.
    crossed = volume.get("thicknessFactor", 0) / max(volume.get("attenuationDistance", np.inf), 1e-9) / 2
    left = np.power(volume.get("attenuationColor", (1, 1, 1)), min(crossed, 2) * transmission)
    fields: dict[str, Any] = {
        "color": (*(left * material.color[:3]).tolist(), material.color[3]),
        "emission": tuple(brightness * each for each in stated.get("emissiveFactor", (0.0, 0.0, 0.0))),
        "occlusion_strength": references.get("occlusion", {}).get("strength", 1.0),
        "transmission": transmission,
        "clearcoat": coat.get("clearcoatFactor", 0.0),
        "clearcoat_roughness": coat.get("clearcoatRoughnessFactor", 0.0) / (1 + ("clearcoatRoughnessTexture" in coat)),
        "sheen": tuple(sheen.get("sheenColorFactor", (0.0, 0.0, 0.0))),
        "sheen_roughness": sheen.get("sheenRoughnessFactor", 0.0),
    }
    for name in COAT_MAPS:
        fields[f"{name}_texture"] = textures.channels(
            references.get(name), 0, 3 if name in ("emission", "sheen") else 1
        )
    return replace(material, **fields)


def _from_glossiness(material: Material, stated: dict, finish: np.ndarray | None) -> Material:
    """The metallic-roughness material that reflects the same as a specular-glossiness one."""
    *tint, alpha = stated.get("diffuseFactor", WHITE)
    diffuse, specular = np.array(tint), np.array(stated.get("specularFactor", (1, 1, 1)), float)
    glossiness, texture = stated.get("glossinessFactor", 1.0), material.color_texture
    if finish is None:
        color, metallic = _as_metallic(diffuse, specular)
        if texture is None or metallic < 0.01:
            return replace(material, color=(*color.tolist(), alpha), roughness=1 - glossiness, metallic=float(metallic))
    white = np.full((1, 1, 4), 255, np.uint8)
    layers = [white if layer is None else layer for layer in (texture, finish)]
    width, height = (min(max(layer.shape[axis] for layer in layers), CONVERTED_SIDE) for axis in (1, 0))
    base, gloss = (
        cv2.resize(shrunk(layer, min(CONVERTED_SIDE / max(layer.shape), 1), srgb=False), (width, height))
        for layer in layers
    )
    color, metallic = _as_metallic(to_linear(base[..., :3]) * diffuse, to_linear(gloss[..., :3]) * specular)
    color_texture, finish_texture = (
        (np.dstack(planes).clip(0, 1) * 255 + 0.5).astype(np.uint8)
        for planes in ((to_srgb(color), base[..., 3]), (1 - gloss[..., 3] * glossiness, metallic))
    )
    converted = replace(material, color_texture=color_texture, finish_texture=finish_texture)
    return replace(converted, color=(1.0, 1.0, 1.0, alpha), roughness=1.0, metallic=1.0)


def _as_metallic(diffuse: np.ndarray, specular: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Base colour c and metallic m, from body = c (1 - m)(1 - DIELECTRIC) and specular = DIELECTRIC (1 - m) + c m."""
    shine = specular.max(-1, keepdims=True)
    body = diffuse * (1 - shine) / (1 - DIELECTRIC)
    middle = body.max(-1, keepdims=True) + shine - 2 * DIELECTRIC
    root = np.sqrt((middle**2 + 4 * DIELECTRIC * (shine - DIELECTRIC)).clip(0))
    metallic = np.where(shine > DIELECTRIC, (root - middle) / (2 * DIELECTRIC), 0).clip(0, 1)
    from_specular = np.where(metallic > 0, specular - DIELECTRIC * (1 - metallic), 0)
    return (body + from_specular).clip(0, 1), metallic[..., 0]
