"""The options of `relight` as text, in the sections that the command, configs and manifests share."""

from __future__ import annotations

import difflib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from shadows.errors import InputError
from shadows.files import as_path, existing_file
from spotlight.io import cells
from spotlight.io.tables import read_config
from spotlight.options import (
    BackgroundOptions,
    DeviceOptions,
    DrawingOptions,
    LightOptions,
    LookOptions,
    MethodOptions,
    ObjectMapOptions,
    ObjectOptions,
    Option,
    RelightOptions,
    SceneOptions,
    checked,
    only,
    table,
)
from spotlight.text import outputs
from spotlight.text.lights import as_keywords, lightings
from spotlight.text.pieces import beside, files_of, pieces

Values = dict[str, Any]  # by option name; what was not given is left out


GROUPS: dict[str, dict[str, Option]] = {
    "Light": {
        "light": Option(
            lightings,
            "AZ,EL",
            "Where the light is, in degrees: azimuth 0 is the camera's side, 90 the right. Also X,Y,Z, 'match' or a "
            "panorama's file. Add :softness=, :strength= or :color= for this light alone. May be repeated.",
        ),
        **table(LightOptions, DrawingOptions),
    },
    "Object": {
        **table(ObjectOptions),
        "insert": Option(
            pieces,
            "FILE",
            "A 3D model or an RGBA cutout to put into the picture. Add :at=, :height=, :size=, :yaw= or :up= for this "
            "piece alone. May be repeated.",
        ),
    },
    "Scene": {**table(BackgroundOptions, ObjectMapOptions)},
    "Method": {**table(MethodOptions, DeviceOptions)},
    "Output": {
        "format": Option(
            outputs.formats, "jpg,psd,…", "The formats to write, for a name that has none or one of them."
        ),
        "quality": Option(outputs.quality, "1..100", "Of JPEG, default 95. It also makes WebP lossy."),
        "bits": Option(cells.integer, "8|16|32", "Bits a channel. Default: the input's."),
        "layers": Option(Path, "PATH", "Also write the layers, to one .exr file or a folder of PNGs."),
    },
}
OPTIONS = {name: option for group in GROUPS.values() for name, option in group.items()}
CONVERTERS = {name: option.convert for name, option in OPTIONS.items()}

_MODELS = {"weights", "base_model", "depth_model", "full_scene_weights"}  # each a folder or a name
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
        # A preset serves every command, so it may say how to save what this one does not.
        path, spare = PRESETS / f"{source}.yaml", GROUPS["Output"].keys() - converters.keys()
        values = read_config(path, with_light_dir({name: CONVERTERS[name] for name in spare} | dict(converters)))
        return anchored({name: value for name, value in values.items() if name not in spare}, path)
    if not path.exists() and not path.suffix:
        nearest = difflib.get_close_matches(source, names, n=1)
        fix = f"Did you mean {nearest[0]!r}?" if nearest else f"The presets are {', '.join(names)}."
        raise InputError(f"{source} is neither a file nor a preset. {fix}")
    return anchored(read_config(path, with_light_dir(converters)), path)


def with_light_dir(converters: Mapping[str, Callable[[Any], Any]]) -> dict[str, Callable[[Any], Any]]:
    return {**converters, "light_dir": lightings} if "light" in converters else dict(converters)


def anchored(values: Values, source: Path) -> Values:
    """What a config or manifest gave, with `light_dir` as `light`, and panoramas and models found beside it."""
    values = dict(values)
    for name in values.keys() & _MODELS:
        if (source.parent / values[name]).is_dir():
            values[name] = str(source.parent / values[name])
    if "insert" in values:
        values["insert"] = beside(source.parent, values["insert"])
    lights = values.pop("light", ()) + values.pop("light_dir", ())
    if lights:
        values["light"] = tuple(source.parent / each if isinstance(each, Path) else each for each in lights)
    return values


def input_files(values: Values) -> list[Path]:
    named = [value for name, value in values.items() if name not in ("output", "layers")]
    listed = files_of(values["insert"]) if isinstance(values.get("insert"), tuple) else []
    return [value for value in (*named, *listed, *values.get("light", ())) if isinstance(value, Path)]


def model_names(values: Values) -> list[str]:
    return [str(value) for name, value in (values | values.get("backbone_options", {})).items() if name in _MODELS]


def keywords(values: Values) -> dict[str, Any]:
    """The keywords for `relight`. What can be checked without torch is checked here, so that mistakes show at once."""
    for path in input_files(values):
        existing_file(path)
    options = only(RelightOptions, values)
    checked(options)
    if "light" not in values:
        return options
    look = only(LookOptions, options)
    return {name: value for name, value in options.items() if name not in look} | as_keywords(values["light"], look)


def split_keywords(options: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Those for `prepare`, and those for each light on the prepared scene."""
    once = only(SceneOptions, options)
    return once, {name: value for name, value in options.items() if name not in once}


def check_lit(values: Values, image: Path) -> None:
    if "light" not in values and "shadow" not in values:
        raise InputError(f"No light is given for {image}. Pass one, such as --light -45,30, or a drawn --shadow.")
