"""Backbones by name. Each is imported only when it is chosen, and loaded only when there is a scene for it."""

from collections.abc import Callable, Mapping
from typing import Any, Protocol, runtime_checkable

from shadows.errors import InputError
from shadows.files import PathLike
from spotlight.backbones.backbone import Backbone
from spotlight.scene import Scene

Loader = Callable[[Scene], Backbone]
Options = dict[str, Any]


@runtime_checkable
class CropRenderer(Protocol):
    """A loaded `ZeroComp` or `RgbX`, recognised without importing either."""

    def render(self, frame: Any, shadows: Any, sampling: Any = None) -> Any: ...


def _builtin(name: str, options: Options, steer: str | None) -> Loader:
    from spotlight.backbones.builtin.backbone import Builtin
    from spotlight.backbones.piecewise import Piecewise
    from spotlight.backbones.steered.backbone import Steered

    refuse_options(options, (), "the built-in backbone")
    backbone = Steered() if steer == "shadow" else Builtin()
    return lambda scene: Piecewise(backbone) if len(scene.pieces) > 1 else backbone


def _shader(name: str, options: Options, steer: str | None) -> Loader:
    from spotlight.backbones.shader.backbone import Shader

    refuse_options(options, (), "the shader")
    _refuse_steering(steer, "light", "The shader is always told the light.")
    return lambda scene: Shader()


def _large(choice: str | CropRenderer, options: Options, steer: str | None) -> Loader:
    from spotlight.backbones.large.loading import large_loader

    _refuse_steering(steer, "shadow", "A large backbone is always steered by the shadow.")
    return large_loader(choice, options)


# Each checks its options and returns what loads it.
BACKBONES: dict[str, Callable[[str, Options, str | None], Loader]] = {
    "builtin": _builtin,
    "shader": _shader,
    "zerocomp": _large,
    "rgbx": _large,
    "zerocomp-plain": _large,
    "zerocomp-sdedit": _large,
}


def choose_backbone(
    backbone: str | Backbone | CropRenderer,
    weights: PathLike | None = None,
    base_model: PathLike | None = None,
    backbone_options: Mapping[str, Any] | None = None,
    steer: str | None = None,
) -> Loader:
    """Checks all that can be checked without loading a model."""
    if not isinstance(backbone_options, Mapping | None):
        raise InputError(f"backbone_options is {backbone_options!r}. Give a mapping, such as {{'denoise': True}}.")
    named = {"weights": weights, "base_model": base_model, **(backbone_options or {})}
    options = {name: value for name, value in named.items() if value is not None}
    if isinstance(backbone, str) and backbone in BACKBONES:
        return BACKBONES[backbone](backbone, options, steer)
    if isinstance(backbone, Backbone):
        refuse_options(options, (), "a loaded backbone")
        _refuse_steering(steer, None, "A loaded backbone has its own way of being steered.")
        return lambda scene: backbone
    if isinstance(backbone, CropRenderer):
        return _large(backbone, options, steer)
    raise InputError(f"backbone is {backbone!r}. Use {', '.join(map(repr, BACKBONES))}, or a loaded backbone.")


def refuse_options(options: Options, known: tuple[str, ...], owner: str) -> None:
    for name in options:
        if name not in known:
            fix = f"It takes {', '.join(known)}." if known else "Leave it out, or name a large backbone."
            raise InputError(f"{name} is not an option of {owner}. {fix}")


def _refuse_steering(steer: str | None, own: str | None, reason: str) -> None:
    if steer not in (None, own):
        raise InputError(f"steer is {steer!r}. {reason} Leave steer out, or use the built-in backbone.")
