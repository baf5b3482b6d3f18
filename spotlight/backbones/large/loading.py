"""The large backbones' options, checked before a scene is prepared, and their weights, loaded once a process."""

import os
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, TypeVar

import torch

from shadows.errors import InputError
from spotlight.backbones import rgbx, zerocomp
from spotlight.backbones.backbone import Backbone
from spotlight.backbones.large.oidn import import_oidn
from spotlight.backbones.large.scenes import Large, LargeZeroComp, PlainZeroComp, SdeditZeroComp
from spotlight.backbones.registry import Loader, Options, refuse_options
from spotlight.backbones.rgbx import RgbX
from spotlight.backbones.zerocomp import ZeroComp
from spotlight.diffusion.pretrained.checkpoints import Source, check_checkpoint, check_controlnet
from spotlight.diffusion.pretrained.model import Runtime
from spotlight.io.checks import checked_integer, checked_number
from spotlight.scene import Scene

Model = TypeVar("Model")

PRECISIONS = {"float32": torch.float32, "float16": torch.float16, "bfloat16": torch.bfloat16}
_COMMON = ("weights", "denoise", "precision", "lights_per_batch", "compile")
OPTIONS = {
    "zerocomp": (*_COMMON, "base_model", "full_scene_weights"),
    "zerocomp-plain": (*_COMMON, "base_model"),
    "zerocomp-sdedit": (*_COMMON, "base_model", "sdedit_strength"),
    "rgbx": (*_COMMON, "exposure"),
}
_loading = threading.Lock()  # two threads must not each load gigabytes


@dataclass(frozen=True)
class LargeOptions:
    weights: Source | None = None
    base_model: Source = zerocomp.BASE
    full_scene_weights: Source = "openrooms-inverted"
    sdedit_strength: float = 0.5  # the paper does not give its own
    exposure: float = rgbx.EXPOSURE
    denoise: bool = False
    precision: str | None = None
    lights_per_batch: int | None = None
    compile: bool = False

    def __post_init__(self) -> None:
        for name in ("weights", "base_model", "full_scene_weights"):
            if not isinstance(value := getattr(self, name), str | os.PathLike | None):
                raise InputError(f"{name} is {value!r}. Give a folder or a hub id.")
        for name in ("denoise", "compile"):
            if not isinstance(value := getattr(self, name), bool):
                raise InputError(f"{name} is {value!r}. Use True or False.")
        for name, high in (("sdedit_strength", 1), ("exposure", 1000)):
            object.__setattr__(self, name, checked_number(name, getattr(self, name), 0.001, high))
        if self.precision not in (*PRECISIONS, None):
            raise InputError(f"precision is {self.precision!r}. Use {', '.join(map(repr, PRECISIONS))}.")
        if self.lights_per_batch is not None:
            checked_integer("lights_per_batch", self.lights_per_batch, 1, 1024)
        if self.denoise:
            import_oidn()

    def runtime(self, device: torch.device) -> Runtime:
        return Runtime(device, PRECISIONS.get(self.precision or ""), self.lights_per_batch, self.compile)


def large_loader(choice: object, given: Options) -> Loader:
    """`choice` is a name in `OPTIONS`, or a loaded `ZeroComp` or `RgbX`."""
    if isinstance(choice, str):
        known, owner = OPTIONS[choice], f"backbone={choice!r}"
    elif isinstance(choice, ZeroComp):
        known, owner = ("denoise", "base_model", "full_scene_weights"), "a loaded ZeroComp"
    elif isinstance(choice, RgbX):
        known, owner = ("denoise",), "a loaded RgbX"
    else:
        raise InputError(f"backbone is a {type(choice).__name__}. Pass a ZeroComp, an RgbX or a Backbone.")
    refuse_options(given, known, owner)
    options = LargeOptions(**given)
    for name in ("weights", "base_model", "full_scene_weights"):
        if name in given:
            _check_source(name, given[name], whole=name == "base_model" or choice == "rgbx")
    return partial(_backbone, choice, options)


def _check_source(name: str, source: Source, whole: bool) -> None:
    try:
        if whole:
            check_checkpoint(source)
        elif source not in zerocomp.PUBLISHED:
            check_controlnet(source)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def _backbone(choice: str | ZeroComp | RgbX, options: LargeOptions, scene: Scene) -> Backbone:
    runtime = options.runtime(scene.device)
    if choice == "rgbx":
        choice = _once(RgbX.load, options.weights or rgbx.PUBLISHED, runtime, options.exposure)
    if isinstance(choice, RgbX):
        return Large(choice, options.denoise)

    def load(weights: Source) -> ZeroComp:
        return _once(ZeroComp.load, weights, options.base_model, runtime)

    usual = "openrooms-no-depth" if scene.subject.estimated else "openrooms"  # as the paper does for 2D objects
    model = choice if isinstance(choice, ZeroComp) else load(options.weights or usual)
    if choice == "zerocomp-plain":
        return PlainZeroComp(model, options.denoise)
    if choice == "zerocomp-sdedit":
        return SdeditZeroComp(model, options.denoise, options.sdedit_strength)
    return LargeZeroComp(model, options.denoise, partial(load, options.full_scene_weights))


def _once(load: Callable[..., Model], *arguments: Any) -> Model:
    with _loading:
        return _loaded(load, *arguments)


@cache
def _loaded(load: Callable[..., Any], *arguments: Any) -> Any:
    return load(*arguments)
