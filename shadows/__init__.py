"""A shadow-mapping renderer: geometry and a light in, buffers and shadows out.

Names load on first use, so that `from shadows import Light` does not import PyTorch.
"""

from typing import TYPE_CHECKING

from shadows.lazy import lazy_names

if TYPE_CHECKING:
    from shadows.camera import Camera as Camera
    from shadows.errors import InputError as InputError
    from shadows.light import Light as Light
    from shadows.mesh import Material as Material
    from shadows.mesh import Mesh as Mesh
    from shadows.model_files import files_read as files_read
    from shadows.model_files import load_mesh as load_mesh
    from shadows.raster import rasterize as rasterize
    from shadows.receiver import Receiver as Receiver
    from shadows.receiver import cast_shadow as cast_shadow
    from shadows.receiver import ground_depth as ground_depth
    from shadows.shadow_map import ShadowMaps as ShadowMaps
    from shadows.triangles import Triangles as Triangles

_MODULES = {
    "Camera": "camera",
    "InputError": "errors",
    "Light": "light",
    "Material": "mesh",
    "Mesh": "mesh",
    "Receiver": "receiver",
    "ShadowMaps": "shadow_map",
    "Triangles": "triangles",
    "cast_shadow": "receiver",
    "files_read": "model_files",
    "ground_depth": "receiver",
    "load_mesh": "model_files",
    "rasterize": "raster",
}
__all__ = list(_MODULES)
__getattr__ = lazy_names(__name__, _MODULES)
