"""Model files and trimesh objects as a Mesh. Names load on first use, so that `files_read` imports no decoder."""

from typing import TYPE_CHECKING

from shadows.lazy import lazy_names

if TYPE_CHECKING:
    from shadows.model_files.listing import files_read as files_read
    from shadows.model_files.load import load_mesh as load_mesh

_MODULES = {"files_read": "listing", "load_mesh": "load"}
__all__ = list(_MODULES)
__getattr__ = lazy_names(__name__, _MODULES)
