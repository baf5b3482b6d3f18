"""Triangle meshes with the materials that the rasteriser understands."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from shadows.vectors import bounds_of, unit


@dataclass(frozen=True, eq=False)
class Material:
    """A glTF metallic-roughness material. Factors multiply textures; textures repeat."""

    color: tuple[float, float, float, float] = (1.0, 1.0, 1.0, 1.0)  # linear RGB, and alpha
    roughness: float = 0.6
    metallic: float = 0.0
    color_texture: np.ndarray | None = None  # (H, W, 4) uint8: sRGB, and alpha
    finish_texture: np.ndarray | None = None  # (H, W, 2) uint8: roughness, metallic
    alpha_cutoff: float | None = None  # the surface has a hole where alpha is below this; None is opaque


@dataclass(frozen=True, eq=False)
class Mesh:
    vertices: np.ndarray  # (V, 3) float32
    faces: np.ndarray  # (F, 3) int32; both sides of a face are drawn
    normals: np.ndarray  # (V, 3) float32, unit; zero where faces are to be shaded flat
    uv: np.ndarray  # (V, 2) float32; (0, 0) is a texture's top left corner
    colors: np.ndarray  # (V, 3) float32, linear; multiplies the material's colour
    face_materials: np.ndarray  # (F,) int32, indices into `materials`
    materials: tuple[Material, ...]

    @classmethod
    def build(
        cls,
        vertices: np.ndarray,
        faces: np.ndarray,
        normals: np.ndarray | None = None,
        uv: np.ndarray | None = None,
        colors: np.ndarray | None = None,
        material: Material | None = None,
    ) -> Mesh:
        """A mesh of one material. Without normals it is shaded flat."""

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
        )

    @classmethod
    def join(cls, parts: Sequence[Mesh]) -> Mesh:
        first_vertex = np.cumsum([0, *(len(part.vertices) for part in parts)], dtype=np.int32)
        first_material = np.cumsum([0, *(len(part.materials) for part in parts)], dtype=np.int32)
        return cls(
            np.concatenate([part.vertices for part in parts]),
            np.concatenate([part.faces + first_vertex[i] for i, part in enumerate(parts)]),
            np.concatenate([part.normals for part in parts]),
            np.concatenate([part.uv for part in parts]),
            np.concatenate([part.colors for part in parts]),
            np.concatenate([part.face_materials + first_material[i] for i, part in enumerate(parts)]),
            tuple(material for part in parts for material in part.materials),
        )

    @property
    def bounds(self) -> np.ndarray:
        """(2, 3): the lowest and the highest corner."""
        return bounds_of(self.vertices)

    def transformed(self, matrix: np.ndarray) -> Mesh:
        """The mesh under a 4×4 affine transform."""
        linear = np.asarray(matrix, np.float64)[:3, :3]
        normals = unit(self.normals @ np.linalg.pinv(linear))
        vertices = self.vertices @ linear.T + np.asarray(matrix)[:3, 3]
        return replace(self, vertices=vertices.astype(np.float32), normals=normals.astype(np.float32))
