"""From a large backbone's small picture back to the scene: only its light is kept, so the object keeps its detail."""

import math

import numpy as np
from torch import Tensor

from shadows.light import Light
from spotlight.backbones.large.crop import Crop
from spotlight.imaging.boxes import size_of
from spotlight.imaging.color import LUMA
from spotlight.imaging.filling import filled
from spotlight.imaging.planes import as_array, as_planes, blurred, distance_from, reframed, smoothstep
from spotlight.lighting.guide import Guide, Relit
from spotlight.shading.formula import shadow_ratio
from spotlight.shading.reflectance import key_intensity

SMOOTHING = 1.5  # pixels of the crop: the VAE redraws finer detail, which would fight the object's own
BRIGHTEST = 4.0  # shading; more than this is a highlight on something dark
FADE = 0.08  # of the crop's side: its shadow gives way to the guiding one, which runs on beyond it


def as_relit(crop: Crop, guide: Guide, picture: Tensor, ratio: Tensor) -> Relit:
    """`picture` and `ratio` are one light's rows of a `Rendering`.

    The models take no strength. Their own shadow stands for the default one, and is deepened or lifted from there.
    """
    stage, light = crop.scene.stage, guide.light
    depth = math.log1p(-min(light.strength, 0.99)) / math.log1p(-Light.strength)
    beyond = shadow_ratio(guide.shadow, stage.receiver.normals, stage.floor_albedo, light)
    return Relit(*object_light(crop, picture, light), shadow_on_stage(crop, ratio**depth, beyond))


def object_light(crop: Crop, picture: Tensor, light: Light | None = None) -> tuple[Tensor, Tensor]:
    """Shading and highlights over the subject's box. `light` adds its strength and colour, which the model lacks."""
    box = crop.scene.subject.box
    # The outline's pixels hold some background, so they count only where the object is too thin to have others.
    weight = (crop.alpha**8 + 1e-3 * crop.alpha)[..., None]
    total = blurred(weight, SMOOTHING) + 1e-12
    color, albedo = (blurred(values * weight, SMOOTHING) / total for values in (as_array(picture), crop.albedo))
    shading = np.minimum(color / np.maximum(albedo, 1e-3), BRIGHTEST)
    highlights = (color - albedo * shading).clip(0)
    if light is not None:
        normals = as_array(crop.frame.object_maps.normals) @ crop.scene.camera.to_level.T
        key = key_intensity(light) * (normals @ np.array(light.direction, np.float32)).clip(0)[..., None]
        tint = 1 + (np.array(light.color, np.float32) - 1) * key / (key + 1 - light.strength + 1e-4)
        level = (shading @ LUMA)[..., None] + 1e-4
        contrast = (level / np.average(level, weights=weight + 1e-12)) ** (light.strength / Light.strength - 1)
        shading, highlights = shading * contrast * tint, highlights * tint

    scale = min(crop.size[0] / size_of(crop.box)[0], 1)
    width, height = (max(round(side * scale), 1) for side in size_of(box))
    both = filled(np.dstack([shading, highlights]), crop.alpha > 0)
    planes = as_planes(reframed(both, crop.box, box, (width, height))).to(crop.scene.device)
    return planes[:3], planes[3:]


def shadow_on_stage(crop: Crop, ratio: Tensor, beyond: Tensor) -> Tensor:
    """(3, h, w) over the stage: the model's (1, H, W) ratio within the crop, and `beyond` (h, w) outside it."""
    stage, camera = crop.scene.stage, crop.scene.camera

    def on_stage(values: np.ndarray) -> Tensor:
        size = stage.reach.shape[1], stage.reach.shape[0]
        return stage.reach.new_tensor(reframed(values, crop.box, stage.box, size))

    # Under the object the ratio compares two drawings of the object, which would leave a rim round it.
    darkening = on_stage(filled(1 - ratio[0].cpu().numpy(), crop.alpha == 0)) * stage.reach
    left, top, right, bottom = crop.box
    cut = np.zeros(crop.alpha.shape, bool)
    cut[0], cut[-1] = top > 0, bottom < camera.height
    cut[:, [0, -1]] |= np.array([left > 0, right < camera.width])
    inside = on_stage(smoothstep(distance_from(cut), 0, FADE * crop.size[0]))
    return (1 - (1 - beyond).lerp(darkening, inside)).expand(3, -1, -1)
