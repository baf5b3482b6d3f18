"""Triangle meshes with the materials that the rasteriser understands."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from shadows.vectors import bounds_of, unit

Wrap = Literal["repeat", "clamp", "mirror"]
REPEAT: tuple[Wrap, Wrap] = ("repeat", "repeat")  # across, and down
UNSEEN = 0.5 / 255  # an opacity that no 8-bit alpha tells from none
COAT_MAPS = ("emission", "occlusion", "transmission", "clearcoat", "sheen")
_OPTIONAL = ("finish_uv", "normal_uv", "tangents", "alphas", *(f"{name}_uv" for name in COAT_MAPS))


@dataclass(frozen=True, eq=False)
class Material:
    """A glTF metallic-roughness material. Factors multiply textures."""

    color: tuple[float, float, float, float] = (1.0, 1.0, 1.0, 1.0)  # linear RGB, and alpha
    roughness: float = 0.6
    metallic: float = 0.0
    color_texture: np.ndarray | None = None  # (H, W, 4) uint8: sRGB, and alpha
    finish_texture: np.ndarray | None = None  # (H, W, 2) uint8: roughness, metallic
    alpha_cutoff: float | None = None  # the surface has a hole where alpha is below this; None is opaque
    blended: bool = False  # alpha is the surface's opacity, in place of the cut-off
    double_sided: bool = True  # otherwise its back is not drawn, though it still casts a shadow
    normal_texture: np.ndarray | None = None  # (H, W, 3) uint8: toward the texture's right, its top, and outward
    normal_scale: float = 1.0
    color_wrap: tuple[Wrap, Wrap] = REPEAT
    finish_wrap: tuple[Wrap, Wrap] = REPEAT
    normal_wrap: tuple[Wrap, Wrap] = REPEAT
    unlit: bool = False  # it shows its colour, whatever the light
    emission: tuple[float, float, float] = (0.0, 0.0, 0.0)  # linear RGB
    occlusion_strength: float = 1.0
    transmission: float = 0.0  # the share that is glass
    clearcoat: float = 0.0
    clearcoat_roughness: float = 0.0
    sheen: tuple[float, float, float] = (0.0, 0.0, 0.0)  # linear RGB
    sheen_roughness: float = 0.0
    emission_texture: np.ndarray | None = None  # (H, W, 3) uint8, sRGB
    occlusion_texture: np.ndarray | None = None  # (H, W, 1) uint8
    transmission_texture: np.ndarray | None = None  # (H, W, 1) uint8
    clearcoat_texture: np.ndarray | None = None  # (H, W, 1) uint8
    sheen_texture: np.ndarray | None = None  # (H, W, 3) uint8, sRGB
    emission_wrap: tuple[Wrap, Wrap] = REPEAT
    occlusion_wrap: tuple[Wrap, Wrap] = REPEAT
    transmission_wrap: tuple[Wrap, Wrap] = REPEAT
    clearcoat_wrap: tuple[Wrap, Wrap] = REPEAT
    sheen_wrap: tuple[Wrap, Wrap] = REPEAT

    @property
    def reads_alpha(self) -> bool:
        return self.blended or self.alpha_cutoff is not None

    @property
    def is_see_through(self) -> bool:
        return self.blended or self.transmission > 0

    @property
    def has_coats(self) -> bool:
        amounts = self.unlit, self.transmission, self.clearcoat, *self.emission, *self.sheen
        return any(amounts) or self.occlusion_texture is not None


@dataclass(frozen=True, eq=False)
class Mesh:
    vertices: np.ndarray  # (V, 3) float32
    faces: np.ndarray  # (F, 3) int32; anticlockwise from the front
    normals: np.ndarray  # (V, 3) float32, unit; zero where faces are to be shaded flat
    uv: np.ndarray  # (V, 2) float32; (0, 0) is a texture's top left corner
    colors: np.ndarray  # (V, 3) float32, linear; multiplies the material's colour
    face_materials: np.ndarray  # (F,) int32, indices into `materials`
    materials: tuple[Material, ...]
    finish_uv: np.ndarray | None = None  # (V, 2) float32, where the finish texture does not follow `uv`
    normal_uv: np.ndarray | None = None  # the same for the normal texture
    tangents: np.ndarray | None = None  # (V, 4) float32, as in glTF; where absent or zero they follow from the UVs
    alphas: np.ndarray | None = None  # (V,) float32; multiplies the material's alpha
    emission_uv: np.ndarray | None = None  # these are like `finish_uv`
    occlusion_uv: np.ndarray | None = None
    transmission_uv: np.ndarray | None = None
    clearcoat_uv: np.ndarray | None = None
    sheen_uv: np.ndarray | None = None

    @classmethod
    def build(
        cls,
        vertices: np.ndarray,
        faces: np.ndarray,
        normals: np.ndarray | None = None,
        uv: np.ndarray | None = None,
        colors: np.ndarray | None = None,
        material: Material | None = None,
        **optional: np.ndarray,
    ) -> Mesh:
        """A mesh of one material. Without normals it is shaded flat. `optional` holds the fields after `materials`."""

        def per_vertex(values: np.ndarray | None, width: int, default: float) -> np.ndarray:
            if values is None:
                return np.full((len(vertices), width), default, np.float32)
            return np.array(values, np.float32, order="C")

        return cls(
            per_vertex(vertices, 3, 0),
            np.array(faces, np.int32, order="C"),
            per_vertex(normals, 3, 0),
            per_vertex(uv, 2, 0),
            per_vertex(colors, 3, 1),
            np.zeros(len(faces), np.int32),
            (material or Material(),),
            **{name: np.array(values, np.float32, order="C") for name, values in optional.items()},
        )

    @classmethod
    def join(cls, parts: Sequence[Mesh]) -> Mesh:
        first_vertex = np.cumsum([0, *(len(part.vertices) for part in parts)], dtype=np.int32)
        first_material = np.cumsum([0, *(len(part.materials) for part in parts)], dtype=np.int32)
        optional = {name for part in parts for name in _OPTIONAL if getattr(part, name) is not None}
        return cls(
            np.concatenate([part.vertices for part in parts]),
            np.concatenate([part.faces + first_vertex[i] for i, part in enumerate(parts)]),
            np.concatenate([part.normals for part in parts]),
            np.concatenate([part.uv for part in parts]),
            np.concatenate([part.colors for part in parts]),
            np.concatenate([part.face_materials + first_material[i] for i, part in enumerate(parts)]),
            tuple(material for part in parts for material in part.materials),
            **{name: np.concatenate([part.per_vertex(name) for part in parts]) for name in optional},
        )

    def vertex_fields(self) -> dict[str, np.ndarray]:
        """Those that are present, by name."""
        fields = {name: getattr(self, name) for name in ("vertices", "normals", "uv", "colors", *_OPTIONAL)}
        return {name: values for name, values in fields.items() if values is not None}

    def per_vertex(self, name: str) -> np.ndarray:
        """A field by name. An optional one that is absent is filled with what its absence means."""
        if (values := getattr(self, name)) is not None:
            return values
        if name == "alphas":
            return np.ones(len(self.vertices), np.float32)
        return np.zeros((len(self.vertices), 4), np.float32) if name == "tangents" else self.uv

    def reindexed(self, vertex: np.ndarray, faces: np.ndarray) -> Mesh:
        """The same faces over new vertices, each a copy of the old one that `vertex` names."""
        copies: dict[str, Any] = {name: values.take(vertex, axis=0) for name, values in self.vertex_fields().items()}
        return replace(self, faces=faces.astype(np.int32), **copies)

    def with_faces(self, chosen: np.ndarray) -> Mesh:
        """Only the chosen faces, over the same vertices."""
        return replace(self, faces=self.faces[chosen], face_materials=self.face_materials[chosen])

    def with_distinct_materials(self) -> Mesh:
        """Each material that a face uses stands once, however many parts brought it."""
        used = np.flatnonzero(np.bincount(self.face_materials))
        places = {material: at for at, material in enumerate(dict.fromkeys(self.materials[index] for index in used))}
        renumbered = np.array([places.get(material, 0) for material in self.materials], np.int32)
        return replace(self, materials=tuple(places), face_materials=renumbered[self.face_materials])

    @property
    def bounds(self) -> np.ndarray:
        """(2, 3): the lowest and the highest corner."""
        return bounds_of(self.vertices)

    def face_normals(self) -> np.ndarray:
        """(F, 3): toward each face's front, and twice as long as its area."""
        a, b, c = (self.vertices.take(corner, axis=0) for corner in self.faces.T)
        return np.cross(b - a, c - a)

    def transformed(self, matrix: np.ndarray) -> Mesh:
        """The mesh under a 4×4 affine transform. A stack of transforms, (N, 4, 4), gives one copy under each."""
        matrices = np.asarray(matrix, np.float64).reshape(-1, *np.shape(matrix)[-2:])
        linear, copies, count = matrices[:, :3, :3], len(matrices), len(self.vertices)
        mirrored, mesh = np.linalg.det(linear)[:, None, None] < 0, self
        if copies > 1 or mirrored.any():  # a mirror would turn each face's front to the inside
            faces = np.where(mirrored, self.faces[:, ::-1], self.faces) + np.arange(copies)[:, None, None] * count
            mesh = self.reindexed(np.tile(np.arange(count), copies), faces.reshape(-1, 3))
            mesh = replace(mesh, face_materials=np.tile(self.face_materials, copies))
        moved = {
            "vertices": self.vertices @ linear.mT + matrices[:, None, :3, 3],
            "normals": unit(self.normals @ np.linalg.pinv(linear)),
        }
        if self.tangents is not None:
            along, handedness = np.split(self.tangents, [3], axis=1)
            moved["tangents"] = np.dstack([unit(along @ linear.mT), np.where(mirrored, -handedness, handedness)])
        fields: dict[str, Any] = {name: values.reshape(-1, values.shape[2]) for name, values in moved.items()}
        return replace(mesh, **{name: values.astype(np.float32) for name, values in fields.items()})
