"""`relight`: the stages in order."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any, Unpack

import numpy as np
import torch

from shadows.errors import InputError
from shadows.exact import exact_arithmetic
from shadows.threads import runs
from spotlight.backbones.backbone import Backbone, SceneRelighter
from spotlight.backbones.registry import Loader, choose_backbone
from spotlight.composite import reflection
from spotlight.composite.finish import Finish
from spotlight.composite.relit_patch import RelitPatch
from spotlight.io import Source, read_picture
from spotlight.lighting.drawn import read_drawing
from spotlight.lighting.guide import Guide, Relit
from spotlight.lighting.request import Lighting, LightRequest
from spotlight.networks.runtime import choose_device
from spotlight.options import (
    BackboneOptions,
    FrameOptions,
    LightDir,
    LookOptions,
    RelightOptions,
    RoomOptions,
    SamplerOptions,
    SceneOptions,
    checked,
    only,
    takes,
    with_defaults,
)
from spotlight.preparation.backdrop_stage import with_room_for
from spotlight.preparation.devices import frames_of
from spotlight.preparation.prepare import prepare, survey_room
from spotlight.preparation.room import Room
from spotlight.result import Result
from spotlight.scene import Scene
from spotlight.settings import Settings

FRAMES_AT_ONCE = 16  # handed to a backbone together, which batches them as its device allows
MOST_LIGHTS = 32  # in one picture, which keeps each one's shading and shadow


@takes(RelightOptions)
def relight(
    image: Source | Room | Scene, light_dir: LightDir | None = None, **options: Unpack[RelightOptions]
) -> Result:
    """Give an object new shading and a matching cast shadow. docs/api.md says more of each option.

    `image` is a path, bytes, an open file, a PIL image, an array, a `Room` or a `Scene`. `light_dir` points at the
    light: (azimuth, elevation) in degrees, a vector, a `Light`, a list of them, "match" or an HDR panorama. Without it,
    a drawn `shadow` decides the light. The options from `mask` on go to `prepare`.
    """
    shadow = options.get("shadow")
    request = _request(light_dir, options)
    method = _Method.of(options)

    drawing: np.ndarray | None = None
    if shadow is not None and not isinstance(image, Room | Scene) and not any(map(options.get, ("pad", "canvas"))):
        image = read_picture(image)  # its size is known, so the drawing can fail early
        drawing = read_drawing(shadow, image)
    scene = _prepared(image, only(SceneOptions, options))
    if shadow is not None and drawing is None:
        drawing = read_drawing(shadow, scene.background)
    as_drawn = options.get("steer") == "shadow"
    return next(frames_of(scene, lambda own, _: method.results(own, [request.lighting(own, drawing, as_drawn)])))


@takes(RoomOptions)
def prepare_room(image: Source, **options: Unpack[RoomOptions]) -> Room:
    """Do a background's work once: its depth, camera, surfaces and light. Then furnish it as often as you like."""
    from spotlight.lighting.match import of_site  # SciPy is slow to import

    room = survey_room(image, options)
    with exact_arithmetic():
        room.site.derived(of_site)
    return room


@takes(FrameOptions)
def relight_frames(scene: Scene, light_dirs: Iterable[LightDir], **options: Unpack[FrameOptions]) -> Iterator[Result]:
    """One result for each of `light_dirs`, as `relight` would give it, made as they are asked for.

    A large backbone renders several lights in one batch, so this is the fast way to sweep.
    """
    if not isinstance(scene, Scene):
        raise InputError(f"scene is a {type(scene).__name__}. Pass what prepare() returns.")
    if isinstance(light_dirs, str) or not isinstance(light_dirs, Iterable):
        raise InputError(f"light_dirs is {light_dirs!r}. Give a list with a light_dir for each frame.")
    requests = [_request(each, options) for each in light_dirs]
    method = _Method.of(options)
    return frames_of(scene, lambda own, first: method.results(own, (each.lighting(own) for each in requests[first:])))


@takes(RelightOptions)
def check_options(**options: Unpack[RelightOptions]) -> None:
    """Refuse a bad value, device or backbone now, before time goes into preparing a scene."""
    choose_device(options.get("device"))
    _Method.of(options)


@dataclass(frozen=True)
class _Method:
    """How each frame is made. The backbone's options are checked here, before any model loads."""

    loader: Loader
    options: FrameOptions

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> _Method:
        return cls(choose_backbone(**with_defaults(BackboneOptions, given)), with_defaults(FrameOptions, given))

    def results(self, scene: Scene, lightings: Iterable[Lighting]) -> Iterator[Result]:
        if self.options["full_scene"] and scene.transparent:
            raise InputError("full_scene relights a background, and a cutout alone has none. Insert it into a picture.")
        finish = Finish.of(scene, self.options)
        if scene.grows:
            lightings = list(lightings)
            scene = _grown(scene, lightings, finish)
        backbone, remaining = self.loader(scene), iter(lightings)
        settings = replace(backbone.defaults, **checked(only(SamplerOptions, self.options)))
        while batch := list(islice(remaining, FRAMES_AT_ONCE)):
            frames = [self._guides(scene, lighting) for lighting in batch]
            stream = self._released(backbone, scene, list(chain(*frames)), settings)
            for lighting, guides in zip(batch, frames, strict=True):
                with torch.no_grad():
                    relits = tuple(islice(stream, len(guides)))
                own = finish.under(lighting.lights, lighting.weights)
                picture = RelitPatch(scene, relits, lighting.weights, own).picture()
                yield Result(picture, scene, settings, guides, relits, lighting.confidence, own, lighting.doubts)

    def _guides(self, scene: Scene, lighting: Lighting) -> tuple[Guide, ...]:
        negative = self.options["negative"]
        opposite = lighting.drawn is None if negative is None else negative == "opposite"
        lights = zip(lighting.lights, lighting.weights, strict=True)
        return tuple(Guide(scene, light, opposite, lighting.drawn, weight) for light, weight in lights)

    def _released(self, backbone: Backbone, scene: Scene, guides: list[Guide], settings: Settings) -> Iterator[Relit]:
        """Only a few lights have their shadow maps at any time."""
        for part in runs(len(guides), FRAMES_AT_ONCE):
            for guide, relit in zip(guides[part], self._relits(backbone, scene, guides[part], settings), strict=True):
                guide.release()
                yield relit

    def _relits(self, backbone: Backbone, scene: Scene, guides: list[Guide], settings: Settings) -> Iterator[Relit]:
        if not self.options["full_scene"]:
            yield from backbone.relight(scene, guides, settings)
        elif isinstance(backbone, SceneRelighter):
            yield from backbone.relight_scene(scene, guides, settings)
        else:
            from spotlight.lighting.full_scene import with_background_relit  # SciPy is slow to import

            yield from map(with_background_relit, guides, backbone.relight(scene, guides, settings))


def _grown(scene: Scene, lightings: list[Lighting], finish: Finish) -> Scene:
    """One frame for all the pictures of a call. A drawn shadow already lies within the picture."""
    if any(lighting.drawn is not None for lighting in lightings):
        return scene
    lights = [light for lighting in lightings for light in lighting.lights]
    return with_room_for(scene, lights, below=reflection.DEPTH * (finish.reflection > 0))


def _request(light_dir: LightDir | None, options: Mapping[str, Any]) -> LightRequest:
    request = LightRequest.of(light_dir, options.get("shadow") is not None, **only(LookOptions, options))
    if request.given and (count := len(request.given.lights)) > MOST_LIGHTS:
        raise InputError(f"There are {count} lights; the limit is {MOST_LIGHTS}. Use fewer, each with more softness.")
    return request


def _prepared(image: Source | Room | Scene, options: dict[str, Any]) -> Scene:
    if not isinstance(image, Scene):
        return prepare(image, **options)
    device = options.pop("device", None)
    if options:
        raise InputError(
            f"This scene is already prepared, so {', '.join(options)} cannot change. Pass it to prepare()."
        )
    if device is not None and choose_device(device).type != image.device.type:
        raise InputError(f"This scene was prepared on {image.device}. Pass device={device!r} to prepare().")
    return image
