"""A mesh as the tensors that the drawing kernels read."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate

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

    @classmethod
    def join(cls, parts: Sequence[Triangles]) -> Triangles:
        vertices = torch.cat([part.vertices for part in parts])
        holed = [part.stencils if part.stencils.numel() > 1 else part.stencils[:0] for part in parts]
        first_vertex = accumulate((len(part.vertices) for part in parts), initial=0)
        first_stencil = accumulate(map(len, holed), initial=0)
        faces, stencil_of = [], []
        for part, vertex, stencil in zip(parts, first_vertex, first_stencil, strict=False):
            faces.append(part.faces + vertex)
            stencil_of.append(part.face_stencils + stencil * (part.face_stencils >= 0).int())
        stencils = torch.cat([each for each in holed if len(each)] or [parts[0].stencils])
        uv = torch.cat([part.uv for part in parts])
        joined = replace(
            parts[0], faces=torch.cat(faces), uv=uv, face_stencils=torch.cat(stencil_of), stencils=stencils
        )
        return joined.moved_to(vertices)

    def moved_to(self, vertices: Tensor) -> Triangles:
        center = (vertices.amin(0) + vertices.amax(0)) / 2
        (x, y, z), radius = center.tolist(), float((vertices - center).norm(dim=1).max())
        return replace(self, vertices=vertices, center=(x, y, z), radius=radius)

    @cached_property
    def coordinates(self) -> Tensor:
        """(3, V): the vertices by columns, which project several times faster."""
        return self.vertices.T.contiguous()
