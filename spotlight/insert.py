"""One piece to put into a picture."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass, fields
from typing import TYPE_CHECKING, Any, Literal

from shadows.errors import InputError
from spotlight.options import Numbers, checked

if TYPE_CHECKING:
    from collections.abc import Sequence

    import trimesh

    from shadows.mesh import Mesh
    from spotlight.io import Source

MOST_PIECES = 24
IN_METRES = (".glb", ".gltf")  # the formats that have a unit


@dataclass(frozen=True)
class Insert:
    """A 3D model or an RGBA cutout, and where it stands. The fields mean what the options of the same names do.

    With neither `height` nor `size`, a glTF model keeps its own metres, and anything else gets a usual size.
    """

    source: Source | Mesh | trimesh.Trimesh | trimesh.Scene
    at: Numbers | None = None
    _: KW_ONLY
    height: float | None = None
    size: float | None = None
    yaw: float | None = None
    up: Literal["y", "z"] | None = None
    pose: Numbers | Sequence[Numbers] | None = None

    def __post_init__(self) -> None:
        for name, value in checked(self.placement).items():
            object.__setattr__(self, name, tuple(map(tuple, value.tolist())) if name == "pose" else value)
        if self.pose is not None and self.placement.keys() - {"pose", "up"}:
            raise InputError("pose already places the model. Leave out at, height, size and yaw, or leave out pose.")
        if self.height is not None and self.size is not None:
            raise InputError("height and size both say how large the piece is. Leave one out.")

    @property
    def placement(self) -> dict[str, Any]:
        """The fields that were given, besides the source."""
        return {name: value for name in PLACING if (value := getattr(self, name)) is not None}


PLACING = tuple(field.name for field in fields(Insert))[1:]
