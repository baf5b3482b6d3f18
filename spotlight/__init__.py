"""Relight an object in a picture: new shading and a matching cast shadow.

The heavy names load on first use, so that `import spotlight` is quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from shadows.errors import InputError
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


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
