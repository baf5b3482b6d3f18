"""`relight`: the stages in order."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

import torch

from shadows.errors import InputError
from shadows.mesh import Mesh
from spotlight.backbones.backbone import Backbone, Guide
from spotlight.backbones.registry import check_backbone, load_backbone
from spotlight.composite import composite
from spotlight.estimators.intrinsics import Intrinsics
from spotlight.io import Source
from spotlight.lights import LightDir, as_lights
from spotlight.preparation.options import Numbers
from spotlight.preparation.prepare import prepare
from spotlight.result import Result
from spotlight.runtime import choose_device
from spotlight.scene import Scene
from spotlight.settings import Settings

if TYPE_CHECKING:
    import trimesh


def relight(
    image: Source | Scene,
    light_dir: LightDir | None = None,
    *,
    softness: float | None = None,
    strength: float | None = None,
    color: Sequence[float] | None = None,
    beta: float | None = None,
    gamma: float | None = None,
    steps: int | None = None,
    seed: int | None = None,
    negative: Literal["opposite", "none"] = "opposite",
    backbone: str | Backbone = "builtin",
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
    degrees, a vector, a `Light` or a list of them. The options from `mask` on go to `prepare`.
    """
    scene_options = {name: value for name, value in locals().items() if name in SCENE_OPTIONS and value is not None}
    lights = as_lights(light_dir, softness=softness, strength=strength, color=color)
    chosen = {"beta": beta, "gamma": gamma, "steps": steps, "seed": seed}
    Settings(0, 1, 1).updated(**chosen)  # bad values fail now, not after the models have loaded
    check_backbone(backbone)
    if negative not in ("opposite", "none"):
        raise InputError(f"negative is {negative!r}. Use 'opposite' or 'none'.")

    scene = _prepared(image, scene_options, device)
    renderer = load_backbone(backbone, scene.device)
    settings = renderer.defaults.updated(**chosen)
    guides = tuple(Guide(scene, light, negative == "opposite") for light in lights)
    with torch.no_grad():
        relits = tuple(renderer.relight(scene, guides, settings))
    return Result(composite(scene, relits), scene, settings, guides, relits)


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
