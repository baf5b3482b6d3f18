"""What every reader does with the parts of a model: count them, check them and join them."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from shadows.errors import InputError
from shadows.mesh import Material, Mesh

MAX_TRIANGLES = 20_000_000
WHITE = (1.0, 1.0, 1.0, 1.0)
PLAIN = Material(color=(0.6, 0.6, 0.6, 1.0))  # for a model with no colour of any kind
CUTOFF = 0.5  # glTF's default for alpha


def phong_roughness(exponent: float) -> float:
    """The Blinn-Phong exponent as a microfacet width (Walter et al. 2007), whose root is glTF's roughness."""
    return (2 / (max(exponent, 0) + 2)) ** 0.25


def check_count(triangles: int, label: object) -> None:
    if triangles > MAX_TRIANGLES:
        raise InputError(f"{label} has {triangles:,} triangles; the limit is {MAX_TRIANGLES:,}. Decimate it first.")


def check_indices(faces: np.ndarray, count: int, label: object, kind: str = "vertices") -> None:
    if faces.size and (faces.min() < 0 or faces.max() >= count):
        raise InputError(f"{label} has faces that name {kind} it lacks. Repair it or export it again.")


def check_finite(vertices: np.ndarray, label: object) -> None:
    if not np.isfinite(vertices).all():
        raise InputError(f"{label} has vertices that are NaN or infinite. Repair it or export it again.")


def has_extent(vertices: np.ndarray) -> bool:
    return bool((vertices != vertices[:1]).any())


def used_vertices(faces: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The vertices that the faces name, and the faces over those alone. Loose ones would count towards the bounds."""
    used = np.zeros(count, bool)
    used[faces] = True
    return np.flatnonzero(used), faces if used.all() else (np.cumsum(used, dtype=np.int32) - 1)[faces]


def joined(parts: Sequence[Mesh], label: object) -> Mesh:
    """One mesh, in which each material stands once."""
    parts = [part for part in parts if has_extent(part.vertices)]
    if not parts:
        raise InputError(f"{label} has no triangles: it is empty, or only points or lines. Export it as a surface.")
    mesh = parts[0] if len(parts) == 1 else Mesh.join(parts)
    check_finite(mesh.vertices, label)
    return mesh.with_distinct_materials()
