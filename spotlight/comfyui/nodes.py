"""The nodes: ComfyUI's inputs as the options of `relight`."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from shadows.errors import InputError
from shadows.files import existing_file
from shadows.light import MAX_SOFTNESS
from spotlight import is_cutout, relight
from spotlight.comfyui.tensors import MASK_MEANINGS, as_batch, frames, split_mask, with_alpha
from spotlight.io import read_picture
from spotlight.options import DEFAULT_SEED
from spotlight.serving.fields import FIELDS, read_fields
from spotlight.serving.scenes import Scenes
from spotlight.text.options import Values, keywords, split_keywords

Input = tuple[Any, dict[str, Any]]
Outputs = tuple[Tensor, Tensor, Tensor]
UNSET = -1  # a widget always holds a number, so this stands for an option that is left out
_scenes = Scenes()


def _input(kind: Any, tooltip: str, **widget: Any) -> Input:
    return kind, {"tooltip": tooltip, **widget}


def _number(tooltip: str, default: float, low: float, high: float, step: float = 0.01) -> Input:
    return _input("FLOAT", tooltip, default=default, min=low, max=high, step=step)


_DIRECTION = {
    "azimuth": _number("Degrees: 0 is the camera's side, 90 the right, 180 behind the object.", -45, -360, 360, 1),
    "elevation": _number("Degrees above the horizon.", 35, -90, 90, 1),
}
_SETTINGS = {
    "mask_shows": _input(MASK_MEANINGS, "What the mask's white is. Auto: transparency if it surrounds the rest."),
    "match_light": _input("BOOLEAN", "Use the picture's own light, in place of the direction.", default=False),
    "softness": _number(
        "The light's angular radius in degrees. -1: the picture's own.", UNSET, UNSET, MAX_SOFTNESS, 0.1
    ),
    "strength": _number("How dark a full shadow is. -1: the picture's own.", UNSET, UNSET, 1),
    "color": _input("STRING", "Linear RGB, such as 1,0.8,0.6. Empty: the picture's own.", default=""),
    "flat_ground": _input("BOOLEAN", FIELDS["flat_ground"].help, default=False),
    "seed": _input(
        "INT", "Decides the noise.", default=DEFAULT_SEED, min=0, max=2**63 - 1, control_after_generate=False
    ),
    "options": _input("STRING", "More of the command's options, one a line: pad: 0.3", default="", multiline=True),
}


class _Node:
    CATEGORY = "image/SpotLight"
    FUNCTION = "run"
    RETURN_TYPES = ("IMAGE", "MASK", "MASK")
    RETURN_NAMES = ("image", "shadow", "mask")
    OUTPUT_TOOLTIPS = ("The relit picture.", "The cast shadow: 1 is dark.", "The object: 1 is on it.")


class Relight(_Node):
    DESCRIPTION = "Gives the object in a picture new shading and a matching cast shadow."

    @classmethod
    def INPUT_TYPES(cls) -> dict[str, dict[str, Input]]:
        mask = _input("MASK", "The object, or Load Image's mask of a cutout. Without it, the object is found.")
        return {
            "required": {"image": _input("IMAGE", "A photo or a cutout."), **_DIRECTION},
            "optional": {"mask": mask, **_SETTINGS},
        }

    def run(self, image: Tensor, mask: Tensor | None = None, mask_shows: str = "auto", **settings: Any) -> Outputs:
        values, jobs = _values(**settings), []
        for picture, marked in frames(image, mask):
            on_object, alpha = split_mask(picture, marked, mask_shows)
            picture, own = with_alpha(picture, alpha), values if on_object is None else values | {"mask": on_object}
            # Most nodes take no alpha, and would show a transparent shadow as solid black.
            if is_cutout(read_picture(picture)):
                own = {"backdrop": "white"} | own
            jobs.append((picture, own))
        return _relit(jobs)


class Insert(_Node):
    DESCRIPTION = "Stands a cutout or a 3D model in a photo, with its shading and cast shadow."

    @classmethod
    def INPUT_TYPES(cls) -> dict[str, dict[str, Input]]:
        optional = {
            "object": _input("IMAGE", "The cutout to insert."),
            "mask": _input("MASK", "The cutout's object, or Load Image's mask of it."),
            "model": _input("STRING", "In place of a cutout: the path of a 3D model.", default=""),
            "x": _number("Where its base stands, as a fraction from the left. -1: a clear spot.", UNSET, UNSET, 1),
            "y": _number("Where its base stands, as a fraction from the top. -1: a clear spot.", UNSET, UNSET, 1),
            "size": _number(f"{FIELDS['size'].help} -1: a usual one.", UNSET, UNSET, 3),
        }
        return {
            "required": {"image": _input("IMAGE", "The background."), **_DIRECTION},
            "optional": optional | _SETTINGS,
        }

    def run(
        self,
        image: Tensor,
        object: Tensor | None = None,
        mask: Tensor | None = None,
        mask_shows: str = "auto",
        model: str = "",
        x: float = UNSET,
        y: float = UNSET,
        **settings: Any,
    ) -> Outputs:
        model = model.strip().strip('"')  # Windows copies a path in quotes
        if (object is None) == (not model):
            raise InputError("Connect an object or name a model: one of the two.")
        if (x < 0) != (y < 0):
            raise InputError("Only one of x and y is set. Set both, or leave both at -1.")
        values, jobs = _values(at=None if x < 0 else (x, y), **settings), []
        for background, cutout, marked in frames(image, object, mask):
            if cutout is not None:
                on_object, alpha = split_mask(cutout, marked, mask_shows)
                cutout = with_alpha(cutout, alpha if on_object is None else on_object)
                if cutout.shape[2] < 4:
                    raise InputError("The object has no transparency. Connect its mask too.")
            jobs.append((background, values | {"insert": existing_file(model) if cutout is None else cutout}))
        return _relit(jobs)


def _values(
    azimuth: float, elevation: float, match_light: bool = False, options: str = "", color: str = "", **widgets: Any
) -> Values:
    """A line of `options` wins over a widget. Workflows get shared, so it can name no file and no download."""
    light = "match" if match_light else ({"azimuth": azimuth, "elevation": elevation},)
    numbers = {name: value for name, value in widgets.items() if not isinstance(value, float | int) or value >= 0}
    lines = (re.match(r"([^\s:=]*)\s*[:=]?(.*)", line.strip()) for line in options.splitlines() if line.strip())
    written = read_fields((line[1], line[2].strip().strip("'\"")) for line in lines if line)
    given = {name: value for name, value in numbers.items() if value is not None}
    return {"light": (light,), **given} | read_fields([("color", color)]) | written


def _relit(jobs: Iterable[tuple[np.ndarray, Values]]) -> Outputs:
    outputs = []
    # Inference mode belongs to one thread, and the tensors made under it cannot be written by any other.
    with torch.inference_mode(False):
        for picture, values in jobs:
            once, each = split_keywords(keywords(values))
            result = relight(_scenes.prepared(picture, **once), **each)
            for doubt in result.doubts:
                logging.getLogger(__name__).warning("SpotLight: %s", doubt)
            outputs.append((result.image, result.shadow, result.mask))
    image, shadow, mask = map(as_batch, zip(*outputs, strict=True))
    return image, shadow, mask
