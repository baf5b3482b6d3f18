"""Relight an object in a picture: new shading and a matching cast shadow.

The heavy names load on first use, so that `import spotlight` is quick.
"""

from typing import TYPE_CHECKING

from shadows.errors import InputError
from shadows.lazy import lazy_names
from shadows.light import Light

if TYPE_CHECKING:
    from spotlight.pipeline import relight, relight_frames
    from spotlight.preparation.prepare import prepare
    from spotlight.result import Result
    from spotlight.scene import Scene

_MODULES = {
    "relight": "pipeline",
    "relight_frames": "pipeline",
    "prepare": "preparation.prepare",
    "Result": "result",
    "Scene": "scene",
}
__all__ = ["InputError", "Light", "Result", "Scene", "prepare", "relight", "relight_frames"]
__getattr__ = lazy_names(__name__, _MODULES)
