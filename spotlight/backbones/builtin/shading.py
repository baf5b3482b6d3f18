"""The object's shading and highlights at the resolution of its surface, from the low-resolution correction."""

import torch
import torch.nn.functional as F
from torch import Tensor

from shadows.light import Light
from spotlight.backbones.builtin.photographed import corrected_light
from spotlight.backbones.builtin.points import Points
from spotlight.backbones.builtin.view import View
from spotlight.imaging.filters import apply_fit, local_fit
from spotlight.networks.denoiser import CELLS, log_shading
from spotlight.scene import Scene
from spotlight.shading.formula import corrected, object_shading
from spotlight.shading.reflectance import highlight, key_intensity, rough_diffuse

BRIGHTEST_GAIN = 0.45  # in log shading: how far a correction may lift what is already fully lit
WHITE = 0.85  # nor may it lift anything past this, which leaves room for highlights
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
    highlights.add_(sky, alpha=1 - light.strength).add_(floor).addcmul_(itself, shading)
    return shading.mul_(1 - points.metallic).mul_(irradiance), highlights.mul_(irradiance)
