"""trimesh's materials and colours as ours, and the texture files that a model names."""

from __future__ import annotations

import os
import re
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
from PIL import Image
from trimesh.resolvers import FilePathResolver
from trimesh.visual.material import PBRMaterial

from shadows.errors import InputError
from shadows.files import decoding
from shadows.mesh import Material

PLAIN = Material(color=(0.6, 0.6, 0.6, 1.0))  # for a model with no colour of any kind
_WHITE = (1.0, 1.0, 1.0, 1.0)
_CUTOFF = 0.5  # glTF's default; blended surfaces are cut there too, as the rasteriser has no partial transparency


def fractions(values: np.ndarray) -> np.ndarray:
    """Integers as fractions of their type's largest value; floats as they are."""
    return values / np.iinfo(values.dtype).max if values.dtype.kind in "iu" else values


class SideFiles(FilePathResolver):
    """Finds buffers, materials and textures in the model's folder or below it, never outside.

    trimesh carries on in grey without a file that it cannot find, so misses are kept for `check`.
    """

    def __init__(self, model: Path) -> None:
        super().__init__(str(model))
        self.model = model
        self.missing: list[str] = []
        self.found: list[Path] = []

    def get(self, name: str) -> bytes:
        # An MTL line may put options before the name: "map_Kd -s 1 1 1 old wood.png".
        words = name.strip().strip('"').split(" ")
        for start in range(len(words) if name.startswith("-") else 1):
            parts = PureWindowsPath(" ".join(words[start:])).parts
            # Exporters leave the author's own folders in the path, so its tails are tried too.
            for first in range(len(parts)):
                if path := self._find(parts[first:]):
                    self.found.append(path)
                    return path.read_bytes()
        self.missing.append(name)
        raise FileNotFoundError(name)

    def _find(self, parts: tuple[str, ...]) -> Path | None:
        """Ignores letter case, as the author's system may have. A listing never holds "..", so none is followed."""
        path = self.model.parent
        for part in parts:
            names = os.listdir(path) if path.is_dir() else []
            matches = [part] if part in names else [name for name in names if name.casefold() == part.casefold()]
            if not matches:
                return None
            path /= matches[0]
        return path if path.is_file() else None

    def check(self) -> None:
        if self.missing:
            raise InputError(f"{self.model} needs {self.missing[0]!r}, which is missing. Put it in the model's folder.")

    def check_material_names(self) -> None:
        """trimesh leaves an OBJ's faces grey when they use a material that its first library lacks."""
        if self.model.suffix.lower() != ".obj" or not self.found:
            return
        used, defined = (
            {b" ".join(name.split()) for name in re.findall(keyword + rb"[ \t]+([^\r\n]+)", path.read_bytes())}
            for keyword, path in ((b"\nusemtl", self.model), (b"newmtl", self.found[0]))
        )
        if missing := used - defined - {b"", b"(null)", b"None", b"default"}:  # exporters' words for no material
            name = min(missing).decode(errors="replace")
            raise InputError(
                f"{self.model} uses the material {name!r}, which {self.found[0].name} lacks. Add it there."
            )

    def check_textures(self) -> None:
        """For OBJ and PLY, in which every side file but the material library is a texture."""
        for path in self.found[1:] if self.model.suffix.lower() == ".obj" else self.found:
            with decoding(path, "picture data"):
                Image.open(path).close()


class Materials:
    """Converts the materials of one model, decoding each texture once."""

    def __init__(self) -> None:
        self._textures: dict[int, tuple[Image.Image, np.ndarray]] = {}

    def convert(self, material: Any) -> Material:
        return self._from_pbr(material) if isinstance(material, PBRMaterial) else self._from_mtl(material)

    def _from_pbr(self, material: Any) -> Material:
        finish = self._texture(material.metallicRoughnessTexture)
        cutoff = _CUTOFF if material.alphaCutoff is None else material.alphaCutoff
        return Material(
            color=_WHITE if material.baseColorFactor is None else tuple(fractions(material.baseColorFactor).tolist()),
            roughness=1.0 if material.roughnessFactor is None else material.roughnessFactor,
            metallic=1.0 if material.metallicFactor is None else material.metallicFactor,
            color_texture=self._texture(material.baseColorTexture),
            finish_texture=None if finish is None else np.ascontiguousarray(finish[..., 1:3]),
            alpha_cutoff={"MASK": cutoff, "BLEND": _CUTOFF}.get(material.alphaMode),
        )

    def _from_mtl(self, material: Any) -> Material:
        stated = material.kwargs
        # trimesh gives a mesh with texture coordinates and no material a 2×2 grey stand-in.
        stand_in = material.image is not None and material.image.size == (2, 2) and material.image.format is None
        texture = None if stand_in else self._texture(material.image)
        color: Any
        if texture is not None:
            color = _WHITE  # exporters write a leftover Kd beside map_Kd, often 0.8 or 0; Blender ignores it too
        elif "kd" in stated:
            color = (*np.broadcast_to(stated["kd"], 3).clip(0, 1).tolist(), 1.0)  # linear, as Blender writes it
        elif stand_in:
            return PLAIN
        else:
            color = tuple(fractions(material.diffuse).tolist())
        # The Blinn-Phong exponent as a microfacet width (Walter et al. 2007), whose root is glTF's roughness.
        roughness = (2 / (max(stated["ns"], 0) + 2)) ** 0.25 if "ns" in stated else PLAIN.roughness
        return Material(
            color=color,
            roughness=float(stated.get("pr", [roughness])[0]),
            metallic=float(stated.get("pm", [0])[0]),
            color_texture=texture,
            alpha_cutoff=_CUTOFF if texture is not None and texture[..., 3].min() < 255 else None,
        )

    def _texture(self, image: Image.Image | None) -> np.ndarray | None:
        if image is None:
            return None
        if id(image) not in self._textures:
            # Pillow clips 16-bit grey instead of scaling it.
            narrow = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8)) if "I" in image.mode else image
            self._textures[id(image)] = image, np.array(narrow.convert("RGBA"))
        return self._textures[id(image)][1]
