"""Every option of `relight`, defined once: its type, default, limits, help and reading from text.

A line added to one of these classes is at once a keyword in Python, a flag of the command, a key of configs and
manifests, and a field of the studio's requests. Types are quoted, so that `spotlight --help` waits for no torch.
"""

import difflib
import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, ParamSpec, TypedDict, TypeVar, cast, get_args

import numpy as np

from shadows.files import PathLike
from shadows.light import Light
from spotlight.io import cells, checks, frames

if TYPE_CHECKING:
    import torch
    import trimesh

    from shadows.mesh import Mesh
    from spotlight.backbones.backbone import Backbone
    from spotlight.backbones.registry import CropRenderer
    from spotlight.estimators.intrinsics import Intrinsics
    from spotlight.insert import Insert
    from spotlight.io import Source

Numbers = Sequence[float] | np.ndarray
LightDir = Light | Sequence[Light] | Numbers | PathLike
Keywords = TypeVar("Keywords", bound=Mapping[str, Any])
Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")
Stance = Literal["standing", "flat", "floating"]

DEFAULT_SEED = 469  # the paper's
USUAL_FILL = 0.85
_OWN = "Default: as the picture's own light, else"


@dataclass(frozen=True)
class Option:
    convert: Callable[[Any], Any]  # from text; `Path` marks a file, which a config names relative to itself
    metavar: str
    help: str
    check: checks.Check = checks.unchecked
    default: Any = None  # None leaves the value to be found, or to the light or the backbone

    @property
    def described(self) -> str:
        return f"{self.help} Default {self.default}." if self.default else self.help


def _file(help: str) -> Option:
    return Option(Path, "FILE", help)


def _flag(help: str) -> Option:
    return Option(cells.flag, "", help, checks.checked_flag, default=False)


def _number(metavar: str, help: str, low: float, high: float, unit: str = "", default: float | None = None) -> Option:
    return Option(cells.number, metavar, help, lambda name, x: checks.checked_number(name, x, low, high, unit), default)


def _integer(metavar: str, help: str, low: int, high: int, default: int | None = None) -> Option:
    return Option(cells.integer, metavar, help, lambda name, x: checks.checked_integer(name, x, low, high), default)


def _choice(choices: tuple[str, ...], help: str, default: str | None = None) -> Option:
    return Option(cells.word, "|".join(choices), help, lambda name, x: checks.checked_choice(name, x, choices), default)


def _place(help: str) -> Option:
    return Option(cells.numbers, "X,Y", help, checks.checked_place)


def _of_light(convert: Callable[[Any], Any], metavar: str, help: str) -> Option:
    return Option(convert, metavar, help, lambda name, x: getattr(Light(0, 0, **{name: x}), name))


class LookOptions(TypedDict, total=False):
    """Fields of `Light`, set for every light at once."""

    softness: Annotated[
        "float | None", _of_light(cells.number, "DEGREES", f"The light's angular radius. {_OWN} {Light.softness}.")
    ]
    strength: Annotated[
        "float | None", _of_light(cells.number, "0..1", f"How dark a full shadow is. {_OWN} {Light.strength}.")
    ]
    color: Annotated[
        "Sequence[float] | None", _of_light(cells.numbers, "R,G,B", f"The light's colour, in linear RGB. {_OWN} white.")
    ]


class FinishOptions(TypedDict, total=False):
    """Fields of `Finish`."""

    amount: Annotated[
        "float",
        _number("0..1", "How much new shading the object takes; 0 is a new shadow only.", 0, 1, default=1.0),
    ]
    reflection: Annotated["float | None", _number("0..1", "The object mirrored in the ground.", 0, 1)]
    true_color: Annotated[
        "bool | None",
        Option(
            cells.flag,
            "",
            "Keep the object's hues and mean lightness. Default: with canvas or fill, or a photo's new backdrop.",
            checks.checked_flag,
        ),
    ]


class LightOptions(LookOptions, FinishOptions, total=False):
    full_scene: Annotated["bool", _flag("Relight the background too.")]


class DrawingOptions(TypedDict, total=False):
    shadow: Annotated[
        "Source | None", _file("A drawn shadow, white where it is dark. With no light, it decides the light.")
    ]


class ObjectOptions(TypedDict, total=False):
    mask: Annotated["Source | None", _file("The object's mask. Default: the alpha channel, else the main object.")]
    point: Annotated["Numbers | None", _place("A point on the object, in fractions from the top left.")]
    box: Annotated[
        "Numbers | None", Option(cells.numbers, "L,T,R,B", "A box round the object, in fractions.", checks.checked_box)
    ]
    insert: Annotated[
        "Source | Mesh | trimesh.Trimesh | trimesh.Scene | Insert | Sequence[Insert | Source | Mesh] | None",
        _file("A 3D model or an RGBA cutout to put into the picture."),
    ]
    at: Annotated[
        "Numbers | None",
        Option(cells.numbers, "X,Y", "Where its base touches the scene, in fractions.", checks.checked_foot),
    ]
    height: Annotated["float | None", _number("METRES", "Its true height.", 0.001, 100, "metres")]
    size: Annotated[
        "float | None",
        _number(
            "FRACTION", "Its height, as a fraction of the picture's.", 0.001, 3, "a fraction of the picture's height"
        ),
    ]
    yaw: Annotated[
        "float | None", _number("DEGREES", "A model's turn about the vertical.", -math.inf, math.inf, "degrees")
    ]
    pose: Annotated[
        "Numbers | Sequence[Numbers] | None",
        Option(
            cells.matrix,
            "16 NUMBERS",
            "A 4×4 matrix by rows, from the model's axes to the camera's.",
            checks.checked_pose,
        ),
    ]
    up: Annotated[Literal["y", "z"], _choice(("y", "z"), "The model file's vertical axis.", default="y")]
    stance: Annotated[
        "Stance | None",
        _choice(get_args(Stance), "Flat is lying down, seen from above. Default: found from the picture."),
    ]
    backdrop: Annotated[
        "str | Numbers | None",
        Option(
            cells.color,
            "COLOR",
            "Replace the background: a colour such as white or '#f4f1ea', or transparent.",
            frames.checked_backdrop,
        ),
    ]
    canvas: Annotated[
        "Numbers | None",
        Option(frames.read_canvas, "WxH", "The result's size in pixels, on a backdrop.", frames.checked_canvas),
    ]
    fill: Annotated[
        "float | None",
        _number("FRACTION", f"The object's longer side, as a share of the canvas. Default {USUAL_FILL}.", 0.05, 1),
    ]
    pad: Annotated[
        "float | Literal['auto']",
        Option(
            frames.read_pad,
            "FRACTION|auto",
            "A margin round a cutout or a backdrop, to make room for the shadow.",
            frames.checked_pad,
            default=0.0,
        ),
    ]


class BackgroundOptions(TypedDict, total=False):
    fov: Annotated[
        "float | None",
        _number(
            "DEGREES", "Horizontal field of view. Default: EXIF's, else a room's own, or about 45.", 1, 150, "degrees"
        ),
    ]
    pitch: Annotated[
        "float | None", _number("DEGREES", "How far the camera looks down. Default: estimated.", -60, 90, "degrees")
    ]
    camera_height: Annotated[
        "float | None",
        _number("METRES", "The camera's height above the floor. Default: estimated.", 0.01, 1000, "metres"),
    ]
    depth: Annotated["Source | None", _file("The picture's known depth.")]
    normals: Annotated["Source | None", _file("The picture's known normals, in camera axes.")]
    albedo: Annotated["Source | None", _file("The picture's known albedo.")]
    flat_ground: Annotated[
        "bool",
        _flag(
            "Take the ground to be flat and endless, in place of depth. No download, except to find a photo's object."
        ),
    ]
    depth_model: Annotated[
        "str",
        Option(
            cells.text,
            "NAME",
            "A supported transformers depth model: a hub id or a folder.",
            default="Intel/zoedepth-nyu-kitti",
        ),
    ]


class ObjectMapOptions(TypedDict, total=False):
    pixel_height: Annotated["Source | None", _file("A cutout's known height above the ground, in pixels.")]
    estimator: Annotated[
        "str | Intrinsics | None",
        Option(cells.text, "marigold|rgbx", "A large estimator of the object's normals and albedo."),
    ]


class DeviceOptions(TypedDict, total=False):
    device: Annotated[
        "str | torch.device | None", Option(cells.text, "NAME", "cpu, cuda or cuda:N. Default: the best present.")
    ]


class SamplerOptions(TypedDict, total=False):
    """Fields of `Settings`. Each backbone has its own defaults."""

    beta: Annotated["float | None", _number("0..1", "The pull toward the guiding shadow.", 0, 1)]
    gamma: Annotated[
        "float | None", _number("NUMBER", "The guidance on the object; 1 turns it off.", 0, 30, "1 turns guidance off")
    ]
    steps: Annotated["int | None", _integer("COUNT", "Denoising steps.", 1, 1000)]
    seed: Annotated["int | None", _integer("NUMBER", f"Decides the noise. Default {DEFAULT_SEED}.", 0, 2**63 - 1)]


class BackboneOptions(TypedDict, total=False):
    backbone: Annotated[
        "str | Backbone | CropRenderer",
        Option(cells.text, "NAME", "builtin, shader, zerocomp, rgbx, or a baseline.", default="builtin"),
    ]
    steer: Annotated[
        Literal["light", "shadow"] | None,
        _choice(
            ("light", "shadow"),
            "What the built-in network goes by: the light (the default), or its shadow alone, as in the paper.",
        ),
    ]
    weights: Annotated[
        "PathLike | None",
        Option(cells.text, "NAME", "A large backbone's weights: a published name, a hub id or a folder."),
    ]
    base_model: Annotated[
        "PathLike | None", Option(cells.text, "NAME", "ZeroComp's Stable Diffusion model: a hub id or a folder.")
    ]
    backbone_options: Annotated[
        "Mapping[str, Any] | None",
        Option(cells.pairs, "NAME=VALUE,…", "A large backbone's own options, such as denoise=true."),
    ]


class MethodOptions(SamplerOptions, BackboneOptions, total=False):
    negative: Annotated[
        Literal["opposite", "none"] | None, _choice(("opposite", "none"), "The negative branch's shadow.")
    ]


class RoomOptions(BackgroundOptions, DeviceOptions, total=False):
    """The keywords of `prepare_room`."""


class SceneOptions(ObjectOptions, ObjectMapOptions, RoomOptions, total=False):
    """The keywords of `prepare`."""


class FrameOptions(LightOptions, MethodOptions, total=False):
    """The keywords of `relight_frames`."""


class RelightOptions(DrawingOptions, FrameOptions, SceneOptions, total=False):
    """The keywords of `relight`."""


@cache
def table(*kinds: type) -> Mapping[str, Option]:
    """The options of the classes above, by name."""
    return {name: hint.__metadata__[0] for kind in kinds for name, hint in kind.__annotations__.items()}


def checked(values: Mapping[str, Any]) -> dict[str, Any]:
    """Options of `relight` in their plain forms, less those that are None. A bad value is an `InputError`."""
    options = table(RelightOptions)
    return {name: options[name].check(name, value) for name, value in values.items() if value is not None}


def only(kind: type, values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if name in table(kind)}


def with_defaults(kind: type[Keywords], given: Mapping[str, Any]) -> Keywords:
    """Every option of `kind`, so that none is missing when it is read."""
    return cast(Keywords, {name: given.get(name, option.default) for name, option in table(kind).items()})


def takes(kind: type) -> Callable[[Callable[Arguments, Returned]], Callable[Arguments, Returned]]:
    """For a function with `**options: Unpack[kind]`. It gets them `checked`, and `help` lists each one."""
    options = table(kind)

    def decorate(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
        signature = inspect.signature(function)
        own = {name: each for name, each in signature.parameters.items() if each.kind != each.VAR_KEYWORD}

        @wraps(function)
        def checking(*arguments: Any, **keywords: Any) -> Returned:
            named = {name: keywords.pop(name) for name in own if name in keywords}
            if unknown := [name for name in keywords if name not in options]:
                nearest = difflib.get_close_matches(unknown[0], [*own, *options], n=1)
                fix = f" Did you mean {nearest[0]!r}?" if nearest else ""
                raise TypeError(f"{function.__name__}() got an unexpected keyword argument {unknown[0]!r}.{fix}")
            return function(*arguments, **named, **checked(keywords))

        listed = [_parameter(kind, name) for name in options]
        vars(checking)["__signature__"] = signature.replace(parameters=[*own.values(), *listed])
        lines = (f"{name}: {option.described}" for name, option in options.items())
        checking.__doc__ = "\n".join([inspect.getdoc(function) or "", "", *lines])
        return checking

    return decorate


def _parameter(kind: type, name: str) -> inspect.Parameter:
    hint = kind.__annotations__[name].__origin__
    shown = getattr(hint, "__forward_arg__", hint)
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=table(kind)[name].default, annotation=shown)
