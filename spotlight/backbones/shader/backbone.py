"""The preview: a few small shadow maps, Lambert shading, and one pass of the light-aware shader to correct it."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from shadows.light import Light
from shadows.shadow_map import ShadowMaps, cone_directions, disc_points
from shadows.triangles import Triangles
from spotlight.backbones.contact import finished_ratio
from spotlight.backbones.shader.lambert import lambert
from spotlight.backbones.shader.sketch import Sketch, sampled
from spotlight.imaging.resizing import resized_planes
from spotlight.lighting.guide import Guide, Relit
from spotlight.networks.runtime import fast_precision
from spotlight.networks.shader import ShaderNet, light_planes
from spotlight.networks.weights import trained
from spotlight.scene import Scene
from spotlight.settings import Settings
from spotlight.shading.formula import FAINTEST, shadow_ratio
from spotlight.shading.reflectance import DIELECTRIC, highlight, key_intensity

MAPS, MAP_SIZE = 12, 160


class Shader:
    """There is no sampler, so beta, gamma and steps do nothing. The seed picks the points on the light's disc."""

    def __init__(self, correction: bool = True) -> None:
        """`correction=False` switches the network off, to measure what it adds."""
        self.correction = correction

    @property
    def defaults(self) -> Settings:
        return Settings(beta=0, gamma=1, steps=1)

    def relight(self, scene: Scene, guides: Sequence[Guide], settings: Settings) -> Iterator[Relit]:
        sketch = scene.derived(Sketch)
        for guide in guides:
            yield self._relit(sketch, guide, _few_maps(scene.subject.caster, guide.light, settings.seed))

    def _relit(self, sketch: Sketch, guide: Guide, maps: ShadowMaps) -> Relit:
        light, stage = guide.light, guide.scene.stage
        direct = maps.on_surface(sketch.points, sketch.normals, sketch.face_normals)
        shading = sketch.as_picture(lambert(direct, sketch.normals, stage.floor_albedo, light))
        shadow = sketch.receiver.shadow(maps) if guide.drawn is None else _like(guide.drawn, sketch.reach)
        shadow = shadow * sketch.reach
        ratio = shadow_ratio(shadow, sketch.receiver.normals, stage.floor_albedo, light)[None]
        if self.correction:
            on_object, off_object = _corrections(sketch, light, shading, ratio, shadow[None])
            if stage.is_backdrop:  # coloured bounce would stain a clean backdrop
                off_object = off_object.mean(0, keepdim=True).clamp_max(0)
            shading = shading + on_object
            ratio = ratio + F.softshrink(off_object * torch.maximum(sketch.nearness, shadow), FAINTEST)

        key, color = key_intensity(light) * direct[None], direct.new_tensor(light.color)[:, None]
        # A metal turns the key light into a highlight, and mirrors the rest about as a matte surface scatters it.
        shading = (shading + sketch.as_picture(key * (color * (1 - sketch.metallic) - 1))).clamp_min(0)
        highlights = sketch.as_picture(_reflections(sketch, guide, key * color))
        irradiance = stage.irradiance.view(3, 1, 1)
        ratio = 1 + _like(ratio.clamp_min(0) - 1, stage.reach).expand(3, -1, -1)
        return Relit(shading * irradiance, highlights * irradiance, finished_ratio(ratio, guide.scene, light))


def _few_maps(caster: Triangles, light: Light, seed: int) -> ShadowMaps:
    disc = disc_points(MAPS) @ [1, 1j] * np.exp(2j * np.pi * np.random.default_rng(seed).random())
    directions = cone_directions(light, np.stack([disc.real, disc.imag], 1))
    return ShadowMaps.along(caster, directions, MAP_SIZE, max(math.radians(light.softness) / math.sqrt(MAPS), 1e-6))


def _corrections(sketch: Sketch, light: Light, shading: Tensor, ratio: Tensor, shadow: Tensor) -> list[Tensor]:
    """What the network adds to the object's shading, and to the background's ratio.

    A difference is mostly ambient light, so unlike a quotient it is smooth across a shadow's edge and enlarges well.
    """
    on_object, formula = sketch.on_object, sketch.as_cells(shading, ratio)
    guiding = sketch.as_cells(torch.zeros_like(shading[:1]), shadow)
    x, y, z = light.direction
    toward, strength = shadow.new_tensor([[x, max(y, 0), z]]), shadow.new_tensor([[light.strength]])
    planes = light_planes(toward, strength, guiding[None], on_object[None], formula[None])
    with fast_precision(sketch.device):
        difference = trained(ShaderNet, "shader", sketch.device)(sketch.buffers[None], planes)[0] - formula
    return [
        sampled(_spread(difference, on_object), sketch.object_grid),
        sampled(_spread(difference, 1 - on_object), sketch.stage_grid),
    ]


def _spread(values: Tensor, known: Tensor) -> Tensor:
    """Carries the known values one cell outward, so that the object and the ground do not bleed into each other."""
    pooled = F.avg_pool2d(torch.cat([values * known, known]), 3, 1, 1)
    return torch.where(known > 0, values, pooled[:-1] / pooled[-1:].clamp_min(1e-6))


def _reflections(sketch: Sketch, guide: Guide, key: Tensor) -> Tensor:
    """(3, N): the light's highlight, and a sheen of the sky."""
    subject = guide.scene.subject
    lobe, fresnel = highlight(sketch.normals.T, sketch.to_camera, sketch.roughness, guide.light)
    if subject.estimated:  # its normals are too rough for a rim's glare
        return key * lobe.clamp_max(6) * DIELECTRIC
    head_on = DIELECTRIC + sketch.metallic * (sketch.albedo.T - DIELECTRIC)
    return key * lobe * (head_on + (1 - head_on) * fresnel) + DIELECTRIC * (1 - guide.light.strength)


def _like(planes: Tensor, other: Tensor) -> Tensor:
    return resized_planes(planes, other.shape, antialias=other.shape[1] < planes.shape[-1])
