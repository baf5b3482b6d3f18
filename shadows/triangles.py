"""A mesh as the tensors that the drawing kernels read."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
import torch
from torch import Tensor

from shadows.mesh import Material, Mesh
from shadows.vectors import lengths

STENCIL_SIZE = 1024


@dataclass(frozen=True, eq=False)
class Triangles:
    vertices: Tensor  # (V, 3) float32
    faces: Tensor  # (F, 3) int32
    uv: Tensor  # (V, 2)
    face_stencils: Tensor  # (F,) int32 index into `stencils`, or -1 for a solid face
    stencils: Tensor  # (S, size, size) bool: False where an alpha cut-out leaves a hole
    center: tuple[float, float, float]  # of a sphere that holds every vertex
    radius: float

    @classmethod
    def of(cls, mesh: Mesh, device: torch.device | str = "cpu") -> Triangles:
        cut = [index for index, material in enumerate(mesh.materials) if material.alpha_cutoff is not None]
        stencil_of = np.full(len(mesh.materials), -1, np.int32)
        stencil_of[cut] = range(len(cut))
        stencils = np.stack([_stencil(mesh.materials[index]) for index in cut]) if cut else np.ones((1, 1, 1), bool)
        center = mesh.bounds.mean(0)
        arrays = (mesh.vertices, mesh.faces, mesh.uv, stencil_of[mesh.face_materials], stencils)
        vertices, faces, uv, face_stencils, holes = (torch.as_tensor(array, device=device) for array in arrays)
        radius = float(lengths(mesh.vertices - center).max())
        return cls(vertices, faces, uv, face_stencils, holes, tuple(center.tolist()), radius)

    @cached_property
    def coordinates(self) -> Tensor:
        """(3, V): the vertices by columns, which project several times faster."""
        return self.vertices.T.contiguous()


def _stencil(material: Material) -> np.ndarray:
    texture = material.color_texture
    alpha = np.ones((1, 1), np.float32) if texture is None else texture[..., 3].astype(np.float32) / 255
    return cv2.resize(alpha, (STENCIL_SIZE, STENCIL_SIZE)) * material.color[3] >= (material.alpha_cutoff or 0)
