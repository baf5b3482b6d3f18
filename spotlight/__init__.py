"""Relight an object in a picture: new shading and a matching cast shadow.

The heavy names load on first use, so that `import spotlight` is quick.
"""

from typing import TYPE_CHECKING

from shadows.errors import InputError
from shadows.lazy import lazy_names
from shadows.light import Light

if TYPE_CHECKING:
    from spotlight.estimators.transparency import is_cutout
    from spotlight.insert import Insert
    from spotlight.lighting.request import as_lights
    from spotlight.networks.hub import ModelUnavailableError, fetch_models, model_revision
    from spotlight.networks.runtime import choose_device, weight_files
    from spotlight.pipeline import check_options, prepare_room, relight, relight_frames
    from spotlight.preparation.prepare import prepare
    from spotlight.preparation.room import Room
    from spotlight.preparation.shrink import shrunk
    from spotlight.result import Result
    from spotlight.scene import Scene

_MODULES = {
    "relight": "pipeline",
    "relight_frames": "pipeline",
    "prepare": "preparation.prepare",
    "prepare_room": "pipeline",
    "Room": "preparation.room",
    "Insert": "insert",
    "check_options": "pipeline",
    "shrunk": "preparation.shrink",
    "as_lights": "lighting.request",
    "choose_device": "networks.runtime",
    "weight_files": "networks.runtime",
    "fetch_models": "networks.hub",
    "ModelUnavailableError": "networks.hub",
    "model_revision": "networks.hub",
    "is_cutout": "estimators.transparency",
    "Result": "result",
    "Scene": "scene",
}
__all__ = [
    "InputError",
    "Insert",
    "Light",
    "ModelUnavailableError",
    "Result",
    "Room",
    "Scene",
    "as_lights",
    "check_options",
    "choose_device",
    "fetch_models",
    "is_cutout",
    "model_revision",
    "prepare",
    "prepare_room",
    "relight",
    "relight_frames",
    "shrunk",
    "weight_files",
]
__getattr__ = lazy_names(__name__, _MODULES)
