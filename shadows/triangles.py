"""A mesh as the tensors that the drawing kernels read."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from shadows.mesh import Mesh
from shadows.stencils import stencils_of
from shadows.vectors import lengths


@dataclass(frozen=True, eq=False)
class Triangles:
    vertices: Tensor  # (V, 3) float32
    faces: Tensor  # (F, 3) int32
    uv: Tensor  # (V, 2)
    face_stencils: Tensor  # (F,) int32 index into `stencils`, or -1 for a solid face
    stencils: Tensor  # (S, size, size) bool: False where alpha leaves a hole
    center: tuple[float, float, float]  # of a sphere that holds every vertex
    radius: float

    @classmethod
    def of(cls, mesh: Mesh, device: torch.device | str = "cpu") -> Triangles:
        center = mesh.bounds.mean(0)
        arrays = (mesh.vertices, mesh.faces, *stencils_of(mesh))
        vertices, faces, uv, face_stencils, holes = (torch.as_tensor(array, device=device) for array in arrays)
        radius = float(lengths(mesh.vertices - center).max())
        return cls(vertices, faces, uv, face_stencils, holes, tuple(center.tolist()), radius)

    @cached_property
    def coordinates(self) -> Tensor:
        """(3, V): the vertices by columns, which project several times faster."""
        return self.vertices.T.contiguous()
