"""The options of `relight` as text, described once for the command, configs and manifests."""

from __future__ import annotations

import difflib
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from shadows.errors import InputError
from shadows.files import as_path, existing_file
from shadows.light import Light
from spotlight.io import cells
from spotlight.io.tables import read_config
from spotlight.settings import Settings
from spotlight.text.lights import LOOK, as_keywords, lightings

Values = dict[str, Any]  # by option name; what was not given is left out


@dataclass(frozen=True)
class Option:
    convert: Callable[[Any], Any]  # from text; `Path` marks a file, which a config names relative to itself
    metavar: str
    help: str


def _matrix(value: Any) -> tuple[float, ...]:
    rows = value if isinstance(value, list) else [value]
    return tuple(number for row in rows for number in cells.numbers(row))


def _color(value: Any) -> str | tuple[float, ...]:
    return value if isinstance(value, str) and (value[:1].isalpha() or value[:1] == "#") else cells.numbers(value)


def _pairs(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        value = dict(part.partition("=")[::2] for part in cells.text(value).split(","))
    if not all(value.values()):
        raise ValueError("Write NAME=VALUE, with commas between several.")
    return {name.strip().replace("-", "_"): _typed(each) for name, each in value.items()}


def _typed(value: Any) -> Any:
    for convert in (cells.integer, cells.number, cells.flag):
        with suppress(ValueError):
            return convert(value)
    return cells.text(value)


def _flag(help: str) -> Option:
    return Option(cells.flag, "", help)


GROUPS: dict[str, dict[str, Option]] = {
    "Light": {
        "light": Option(
            lightings,
            "AZ,EL",
            "Where the light is, in degrees: azimuth 0 is the camera's side, 90 the right. Also X,Y,Z, 'match' or a "
            "panorama's file. Add :softness=, :strength= or :color= for this light alone. May be repeated.",
        ),
        "softness": Option(LOOK["softness"], "DEGREES", f"The light's angular radius. Default {Light.softness}."),
        "strength": Option(LOOK["strength"], "0..1", f"How dark a full shadow is. Default {Light.strength}."),
        "color": Option(LOOK["color"], "R,G,B", "The light's colour, in linear RGB."),
        "shadow": Option(Path, "FILE", "A drawn shadow, white where it is dark. With no light, it decides the light."),
        "full_scene": _flag("Relight the background too."),
    },
    "Object": {
        "mask": Option(Path, "FILE", "The object's mask. Default: the alpha channel, else the main object."),
        "point": Option(cells.numbers, "X,Y", "A point on the object, in fractions from the top left."),
        "box": Option(cells.numbers, "L,T,R,B", "A box round the object, in fractions."),
        "insert": Option(Path, "FILE", "A 3D model or an RGBA cutout to put into the picture."),
        "at": Option(cells.numbers, "X,Y", "Where its base touches the scene, in fractions."),
        "size": Option(cells.number, "FRACTION", "Its height, as a fraction of the picture's."),
        "yaw": Option(cells.number, "DEGREES", "A model's turn about the vertical."),
        "pose": Option(_matrix, "16 NUMBERS", "A 4×4 matrix by rows, from the model's axes to the camera's."),
        "up": Option(cells.text, "y|z", "The model file's vertical axis. Default y."),
        "pad": Option(cells.number, "FRACTION", "A margin round a cutout alone, to make room for its shadow."),
        "backdrop": Option(_color, "COLOR", "Put a cutout alone on this colour, such as white or '#f4f1ea'."),
    },
    "Scene": {
        "fov": Option(cells.number, "DEGREES", "The horizontal field of view. Default: from EXIF, else usual."),
        "pitch": Option(cells.number, "DEGREES", "How far the camera looks down. Default: estimated."),
        "depth": Option(Path, "FILE", "The picture's known depth."),
        "normals": Option(Path, "FILE", "The picture's known normals, in camera axes."),
        "albedo": Option(Path, "FILE", "The picture's known albedo."),
        "pixel_height": Option(Path, "FILE", "A cutout's known height above the ground, in pixels."),
        "flat_ground": _flag("Take the ground to be flat and endless, in place of the depth model. No download."),
        "depth_model": Option(cells.text, "NAME", "A transformers depth model: a hub id or a folder."),
        "estimator": Option(cells.text, "marigold|rgbx", "A large estimator of the object's normals and albedo."),
    },
    "Method": {
        "beta": Option(cells.number, "0..1", "The pull toward the guiding shadow."),
        "gamma": Option(cells.number, "NUMBER", "The guidance on the object; 1 turns it off."),
        "steps": Option(cells.integer, "COUNT", "Denoising steps."),
        "seed": Option(cells.integer, "NUMBER", "Decides the noise. Fixed by default."),
        "negative": Option(cells.text, "opposite|none", "The negative branch's shadow."),
        "backbone": Option(cells.text, "NAME", "builtin (the default), shader, zerocomp, rgbx, or a baseline."),
        "weights": Option(cells.text, "NAME", "A large backbone's weights: a published name, a hub id or a folder."),
        "base_model": Option(cells.text, "NAME", "ZeroComp's Stable Diffusion model: a hub id or a folder."),
        "backbone_options": Option(_pairs, "NAME=VALUE,…", "A large backbone's own options, such as denoise=true."),
        "device": Option(cells.text, "NAME", "cpu, cuda or cuda:N. Default: the best present."),
    },
    "Output": {
        "bits": Option(cells.integer, "8|16|32", "Bits a channel. Default: the input's."),
        "layers": Option(Path, "PATH", "Also write the layers, to one .exr file or a folder of PNGs."),
    },
}
OPTIONS = {name: option for group in GROUPS.values() for name, option in group.items()}
CONVERTERS = {name: option.convert for name, option in OPTIONS.items()}

_PACKAGE = Path(__file__).parent.parent
# The wheel carries a copy of the repository's presets.
PRESETS = _PACKAGE / "presets" if (_PACKAGE / "presets").is_dir() else _PACKAGE.parent / "configs" / "presets"


def flag_name(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def preset_names() -> list[str]:
    return sorted(path.stem for path in PRESETS.glob("*.yaml"))


def load_config(source: str, converters: Mapping[str, Callable[[Any], Any]]) -> Values:
    """`source` is a YAML file or a preset's name."""
    path, names = as_path(source), preset_names()
    if source in names:
        path = PRESETS / f"{source}.yaml"
    elif not path.exists() and not path.suffix:
        nearest = difflib.get_close_matches(source, names, n=1)
        fix = f"Did you mean {nearest[0]!r}?" if nearest else f"The presets are {', '.join(names)}."
        raise InputError(f"{source} is neither a file nor a preset. {fix}")
    return anchored(read_config(path, with_light_dir(converters)), path)


def with_light_dir(converters: Mapping[str, Callable[[Any], Any]]) -> dict[str, Callable[[Any], Any]]:
    return {**converters, "light_dir": lightings} if "light" in converters else dict(converters)


def anchored(values: Values, table: Path) -> Values:
    """What a config or manifest gave, with `light_dir` as `light`, and panoramas and models found beside it."""
    values = dict(values)
    for name in values.keys() & {"weights", "base_model", "depth_model"}:
        if (table.parent / values[name]).is_dir():
            values[name] = str(table.parent / values[name])
    lights = values.pop("light", ()) + values.pop("light_dir", ())
    if lights:
        values["light"] = tuple(table.parent / each if isinstance(each, Path) else each for each in lights)
    return values


def input_files(values: Values) -> list[Path]:
    named = [value for name, value in values.items() if name not in ("output", "layers")]
    return [value for value in (*named, *values.get("light", ())) if isinstance(value, Path)]


def keywords(values: Values) -> dict[str, Any]:
    """The keywords for `relight`. What can be checked without torch is checked here, so that mistakes show at once."""
    for path in input_files(values):
        existing_file(path)
    Settings(0, 1, 1).updated(**{name: values.get(name) for name in ("beta", "gamma", "steps", "seed")})
    look = {name: values[name] for name in LOOK if name in values}
    Light(0, 0, **look)
    rest = {name: values[name] for name in OPTIONS.keys() & values.keys() - {"light", *LOOK, *GROUPS["Output"]}}
    return rest | (as_keywords(values["light"], look) if "light" in values else look)


def split_keywords(options: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Those for `prepare`, and those for each light on the prepared scene."""
    once = {name: value for name, value in options.items() if name in {*GROUPS["Object"], *GROUPS["Scene"], "device"}}
    return once, {name: value for name, value in options.items() if name not in once}


def check_method(options: Mapping[str, Any]) -> None:
    """For callers that prepare a scene before they call `relight`, which would find these mistakes too late."""
    from spotlight.backbones.registry import choose_backbone
    from spotlight.networks.runtime import choose_device

    choose_device(options.get("device"))
    choose_backbone(
        options.get("backbone", "builtin"), *map(options.get, ("weights", "base_model", "backbone_options"))
    )


def check_lit(values: Values, image: Path) -> None:
    if "light" not in values and "shadow" not in values:
        raise InputError(f"No light is given for {image}. Pass one, such as --light -45,30, or a drawn --shadow.")


def check_not_input(destination: Path, inputs: list[Path]) -> None:
    if destination.exists() and any(path.exists() and destination.samefile(path) for path in inputs):
        raise InputError(f"{destination} is an input, which is never overwritten. Choose another name.")
