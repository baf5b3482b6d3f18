"""The object's shading and highlights at the resolution of its surface, from the low-resolution correction."""

import torch
import torch.nn.functional as F
from torch import Tensor

from shadows.coats import COAT_ROUGHNESS, EMISSION, SHINE
from shadows.light import Light
from spotlight.backbones.builtin.photographed import corrected_light
from spotlight.backbones.builtin.points import Points
from spotlight.backbones.builtin.view import View
from spotlight.estimators.surround import Surround
from spotlight.imaging.filters import apply_fit, local_fit
from spotlight.networks.denoiser import CELLS, log_shading
from spotlight.scene import Scene
from spotlight.shading.coats import coated, occluded
from spotlight.shading.formula import corrected, object_shading
from spotlight.shading.reflectance import highlight, key_intensity, rough_diffuse

BRIGHTEST_GAIN = 0.45  # in log shading: how far a correction may lift what is already fully lit
WHITE = 0.85  # nor may it lift anything past this, which leaves room for highlights
BOUNCED_KEY = 0.5  # in a closed room, the share of the key light that has met a wall first
PHOTO_CHANGES = (-2.5, 1.8)  # the limits of a photographed object's correction


def object_light(view: View, scene: Scene, light: Light, direct: Tensor, correction: Tensor) -> tuple[Tensor, Tensor]:
    """Shading and highlights (3, h, w). direct: (N,). correction: (3, CELLS, CELLS), to add to the log shading."""
    at_cells = view.cell_points
    formula = object_shading(direct[view.object_cells], at_cells.seen, scene.stage.floor_albedo, light)
    guides = torch.cat([log_shading(formula[1:2]), at_cells.guides]).view(-1, CELLS, CELLS)
    fit = local_fit(correction, guides, view.on_object, 1, 0.01).flatten(0, 1)

    lit = direct.new_empty(6, len(direct))
    for part, points in view.parts:
        formula = object_shading(direct[part], points.seen, scene.stage.floor_albedo, light)
        local = F.grid_sample(fit[None], points.places.T[None, None], "bilinear", "border", align_corners=False)
        change = apply_fit(local.view(-1, 3, formula.shape[1]), [log_shading(formula[1]), *points.guides])
        if scene.subject.estimated:
            change.clamp_(*PHOTO_CHANGES)
            lit[:3, part], lit[3:, part] = corrected_light(points, scene.stage, light, direct[part], change)
            if scene.stage.surround is not None:
                key_share = key_intensity(light) * direct[part] / formula[1].clamp_min_(1e-4)
                lit[:3, part] *= _room_colors(points, scene.stage.surround, key_share)
        else:
            lit[:3, part], lit[3:, part] = _model_light(points, scene, light, direct[part], formula, change)
    return view.as_picture(lit[:3]), view.as_picture(lit[3:])


def _model_light(
    points: Points, scene: Scene, light: Light, direct: Tensor, formula: Tensor, change: Tensor
) -> tuple[Tensor, Tensor]:
    key, irradiance = key_intensity(light) * direct, scene.stage.irradiance[:, None]
    headroom = log_shading(formula).neg_().relu_().add_(BRIGHTEST_GAIN)
    if not scene.background.is_hdr:
        to_white = (points.albedo * irradiance).mul_(formula).add_(1e-3).div_(WHITE).log_().neg_()
        headroom = headroom.minimum(to_white.clamp_min_(0.01))
    lift = change.relu().div_(headroom).tanh_().mul_(headroom)
    shading = corrected(formula, change.clamp_max_(0).add_(lift))
    return material_light(points, scene, light, key, key / formula.clamp_min_(1e-4), shading)


def material_light(
    points: Points, scene: Scene, light: Light, key: Tensor, key_share: Tensor, shading: Tensor
) -> tuple[Tensor, Tensor]:
    """A model's shading and highlights (3, N), from the light that falls on it. `shading` is changed in place."""
    color, irradiance = key.new_tensor(light.color)[:, None], scene.stage.irradiance[:, None]
    lobe, fresnel = highlight(points.normals, points.to_camera, points.roughness, light)
    of_key = color * rough_diffuse(points.normals, points.to_camera, points.roughness, light)
    shading *= points.of_ambient.lerp(of_key, key_share)
    highlights = points.head_on.lerp(color.new_ones(()), fresnel).mul_(lobe.mul_(key)).mul_(color)
    sky, floor, itself = points.mirrored
    if scene.stage.surround is not None:
        tint = _room_colors(points, scene.stage.surround, key_share)
        shading, sky = shading.mul_(tint), sky * tint
    mirrored = floor.add(sky, alpha=1 - light.strength).addcmul_(itself, shading)
    if points.coats is None:
        return shading.mul_(1 - points.metallic).mul_(irradiance), highlights.add_(mirrored).mul_(irradiance)

    own, openness = points.coats, points.seen.sum(0).clamp(0, 1)
    left = occluded(own, openness)
    shading *= key_share.lerp(torch.ones_like(key_share), left)
    around = points.floor_albedo[:, None].lerp(color.new_tensor(1 - light.strength), points.upward(own[COAT_ROUGHNESS]))
    ambient = (shading - key * color).relu_()
    kept, reflected = coated(own, points.normals, points.to_camera, light, key * color, ambient, around * openness)
    highlights = highlights.addcmul_(mirrored, left).mul_(kept).add_(reflected).mul_(own[SHINE] * irradiance)
    return shading.mul_((1 - points.metallic) * kept).mul_(irradiance), highlights.add_(own[EMISSION])


def _room_colors(points: Points, surround: Surround, key_share: Tensor) -> Tensor:
    """(3, N). Each side counts by (1 + n·side)² / 8, which over the six adds up to 1."""
    ahead, behind = points.normals.new_tensor(surround.tints).T.reshape(3, 3, 2).unbind(2)
    tint = (ahead + behind) @ (1 + points.normals**2) / 8 + (ahead - behind) @ points.normals / 4
    return tint.sub_(1).mul_(1 - key_share.clamp(0, 1) * (1 - BOUNCED_KEY * surround.enclosure)).add_(1)
