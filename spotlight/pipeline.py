"""`relight`: the stages in order."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import torch

from shadows.errors import InputError
from shadows.files import PathLike
from shadows.mesh import Mesh
from spotlight.backbones.backbone import Backbone, SceneRelighter
from spotlight.backbones.registry import CropRenderer, Loader, choose_backbone
from spotlight.composite.relit_patch import RelitPatch
from spotlight.estimators.intrinsics import Intrinsics
from spotlight.io import Source, read_picture
from spotlight.lighting.drawn import read_drawing
from spotlight.lighting.guide import Guide, Relit
from spotlight.lighting.request import LightDir, Lighting, LightRequest
from spotlight.networks.runtime import choose_device
from spotlight.preparation.options import Numbers
from spotlight.preparation.prepare import prepare
from spotlight.result import Result
from spotlight.scene import Scene
from spotlight.settings import Settings

if TYPE_CHECKING:
    import trimesh

FRAMES_AT_ONCE = 16  # handed to a backbone together, which batches them as its device allows


def relight(
    image: Source | Scene,
    light_dir: LightDir | None = None,
    *,
    shadow: Source | None = None,
    softness: float | None = None,
    strength: float | None = None,
    color: Sequence[float] | None = None,
    beta: float | None = None,
    gamma: float | None = None,
    steps: int | None = None,
    seed: int | None = None,
    negative: Literal["opposite", "none"] | None = None,
    full_scene: bool = False,
    backbone: str | Backbone | CropRenderer = "builtin",
    weights: PathLike | None = None,
    base_model: PathLike | None = None,
    backbone_options: Mapping[str, Any] | None = None,
    device: str | torch.device | None = None,
    mask: Source | None = None,
    point: Numbers | None = None,
    box: Numbers | None = None,
    insert: Source | Mesh | trimesh.Trimesh | trimesh.Scene | None = None,
    at: Numbers | None = None,
    size: float | None = None,
    yaw: float | None = None,
    pose: Numbers | Sequence[Numbers] | None = None,
    up: Literal["y", "z"] | None = None,
    fov: float | None = None,
    pitch: float | None = None,
    depth: Source | None = None,
    normals: Source | None = None,
    albedo: Source | None = None,
    pixel_height: Source | None = None,
    pad: float | None = None,
    backdrop: str | Numbers | None = None,
    flat_ground: bool | None = None,
    depth_model: str | None = None,
    estimator: str | Intrinsics | None = None,
) -> Result:
    """Give an object new shading and a matching cast shadow. docs/api.md describes each option.

    `image` is a path, a PIL image, an array or a `Scene`. `light_dir` points at the light: (azimuth, elevation) in
    degrees, a vector, a `Light`, a list of them, "match" or an HDR panorama. Without it, a drawn `shadow` decides the
    light. The options from `mask` on go to `prepare`.
    """
    scene_options = {name: value for name, value in locals().items() if name in SCENE_OPTIONS and value is not None}
    request = LightRequest.of(light_dir, shadow is not None, softness=softness, strength=strength, color=color)
    loader = choose_backbone(backbone, weights, base_model, backbone_options)
    method = _Method(loader, {"beta": beta, "gamma": gamma, "steps": steps, "seed": seed}, negative, full_scene)

    drawing: np.ndarray | None = None
    if shadow is not None and not isinstance(image, Scene) and not pad:  # its size is known, so it can fail early
        image = read_picture(image)
        drawing = read_drawing(shadow, image)
    scene = _prepared(image, scene_options, device)
    if shadow is not None and drawing is None:
        drawing = read_drawing(shadow, scene.background)
    return next(method.results(scene, [request.lighting(scene, drawing)]))


def relight_frames(
    scene: Scene,
    light_dirs: Iterable[LightDir],
    *,
    softness: float | None = None,
    strength: float | None = None,
    color: Sequence[float] | None = None,
    beta: float | None = None,
    gamma: float | None = None,
    steps: int | None = None,
    seed: int | None = None,
    negative: Literal["opposite", "none"] | None = None,
    full_scene: bool = False,
    backbone: str | Backbone | CropRenderer = "builtin",
    weights: PathLike | None = None,
    base_model: PathLike | None = None,
    backbone_options: Mapping[str, Any] | None = None,
) -> Iterator[Result]:
    """One result for each of `light_dirs`, as `relight` would give it, made as they are asked for.

    A large backbone renders several lights in one batch, so this is the fast way to sweep.
    """
    if not isinstance(scene, Scene):
        raise InputError(f"scene is a {type(scene).__name__}. Pass what prepare() returns.")
    if isinstance(light_dirs, str) or not isinstance(light_dirs, Iterable):
        raise InputError(f"light_dirs is {light_dirs!r}. Give a list with a light_dir for each frame.")
    requests = [LightRequest.of(each, softness=softness, strength=strength, color=color) for each in light_dirs]
    loader = choose_backbone(backbone, weights, base_model, backbone_options)
    method = _Method(loader, {"beta": beta, "gamma": gamma, "steps": steps, "seed": seed}, negative, full_scene)
    return method.results(scene, (request.lighting(scene) for request in requests))


@dataclass(frozen=True)
class _Method:
    """The method options. They are checked here, before any model loads."""

    loader: Loader
    settings: dict[str, float | None]
    negative: str | None
    full_scene: bool

    def __post_init__(self) -> None:
        Settings(0, 1, 1).updated(**self.settings)
        if self.negative not in ("opposite", "none", None):
            raise InputError(f"negative is {self.negative!r}. Use 'opposite' or 'none'.")
        if not isinstance(self.full_scene, bool | np.bool_):
            raise InputError(f"full_scene is {self.full_scene!r}. Use True or False.")

    def results(self, scene: Scene, lightings: Iterable[Lighting]) -> Iterator[Result]:
        if self.full_scene and scene.transparent:
            raise InputError("full_scene relights a background, and a cutout alone has none. Insert it into a picture.")
        backbone, remaining = self.loader(scene), iter(lightings)
        settings = backbone.defaults.updated(**self.settings)
        while batch := list(islice(remaining, FRAMES_AT_ONCE)):
            frames = [self._guides(scene, lighting) for lighting in batch]
            stream = self._relits(backbone, scene, list(chain(*frames)), settings)
            for lighting, guides in zip(batch, frames, strict=True):
                with torch.no_grad():
                    relits = tuple(islice(stream, len(guides)))
                for guide in guides:
                    guide.release()
                picture = RelitPatch(scene, relits, lighting.weights).picture()
                yield Result(picture, scene, settings, guides, relits, lighting.confidence)

    def _guides(self, scene: Scene, lighting: Lighting) -> tuple[Guide, ...]:
        opposite = lighting.drawn is None if self.negative is None else self.negative == "opposite"
        lights = zip(lighting.lights, lighting.weights, strict=True)
        return tuple(Guide(scene, light, opposite, lighting.drawn, weight) for light, weight in lights)

    def _relits(self, backbone: Backbone, scene: Scene, guides: list[Guide], settings: Settings) -> Iterator[Relit]:
        if not self.full_scene:
            yield from backbone.relight(scene, guides, settings)
        elif isinstance(backbone, SceneRelighter):
            yield from backbone.relight_scene(scene, guides, settings)
        else:
            from spotlight.lighting.full_scene import with_background_relit  # SciPy is slow to import

            yield from map(with_background_relit, guides, backbone.relight(scene, guides, settings))


SCENE_OPTIONS = frozenset(prepare.__kwdefaults__ or ()) - {"device"}


def _prepared(image: Source | Scene, options: dict, device: str | torch.device | None) -> Scene:
    if not isinstance(image, Scene):
        return prepare(image, device=device, **options)
    if options:
        raise InputError(
            f"This scene is already prepared, so {', '.join(options)} cannot change. Pass it to prepare()."
        )
    if device is not None and choose_device(device).type != image.device.type:
        raise InputError(f"This scene was prepared on {image.device}. Pass device={device!r} to prepare().")
    return image
