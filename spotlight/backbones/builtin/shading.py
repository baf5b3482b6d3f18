"""The object's shading and highlights at the resolution of its surface, from the low-resolution correction."""

import torch
import torch.nn.functional as F
from torch import Tensor

from shadows.light import Light
from spotlight.backbones.builtin.points import Points
from spotlight.backbones.builtin.view import View
from spotlight.imaging.filters import apply_fit, local_fit
from spotlight.networks.denoiser import CELLS, log_shading
from spotlight.scene import Scene
from spotlight.shading.formula import corrected, object_shading
from spotlight.shading.reflectance import DIELECTRIC, highlight, key_intensity, rough_diffuse

BRIGHTEST_GAIN = 0.45  # in log shading: how far a correction may lift what is already fully lit
WHITE = 0.85  # nor may it lift anything past this, which leaves room for highlights
BURNT_OUT = 0.8


def correction_share(scene: Scene) -> float:
    """A photograph keeps about half of its old bounce light, so the object needs only half of the new."""
    return 0.5 if scene.subject.estimated else 1.0


def object_light(view: View, scene: Scene, light: Light, direct: Tensor, correction: Tensor) -> tuple[Tensor, Tensor]:
    """Shading and highlights (3, h, w). direct: (N,). correction: (3, CELLS, CELLS), to add to the log shading."""
    at_cells = view.cell_points
    formula = object_shading(direct[view.object_cells], at_cells.seen, scene.stage.floor_albedo, light)
    guides = torch.cat([log_shading(formula[1:2]), at_cells.guides]).view(-1, CELLS, CELLS)
    fit = local_fit(correction * correction_share(scene), guides, view.on_object, 1, 0.01).flatten(0, 1)

    color, lit = direct.new_tensor(light.color)[:, None], direct.new_empty(6, len(direct))
    for part, points in view.parts:
        lit[:3, part], lit[3:, part] = _lit(points, scene, light, color, direct[part], fit)
    if scene.subject.estimated and not scene.background.is_hdr:
        lit[:3] *= _exposure(torch.cat([(points.albedo * lit[:3, part]).amax(0) for part, points in view.parts]))
    return view.as_picture(lit[:3]), view.as_picture(lit[3:])


def _lit(
    points: Points, scene: Scene, light: Light, color: Tensor, direct: Tensor, fit: Tensor
) -> tuple[Tensor, Tensor]:
    key, irradiance = key_intensity(light) * direct, scene.stage.irradiance[:, None]
    formula = object_shading(direct, points.seen, scene.stage.floor_albedo, light)
    logarithm = log_shading(formula)
    local = F.grid_sample(fit[None], points.places.T[None, None], "bilinear", "border", align_corners=False)
    change = apply_fit(local.view(-1, 3, len(direct)), [logarithm[1], *points.guides])
    headroom = logarithm.neg_().relu_().add_(BRIGHTEST_GAIN)
    if not scene.background.is_hdr:
        to_white = (points.albedo * irradiance).mul_(formula).add_(1e-3).div_(WHITE).log_().neg_()
        headroom = headroom.minimum(to_white.clamp_min_(0.01))
    lift = change.relu().div_(headroom).tanh_().mul_(headroom)
    shading = corrected(formula, change.clamp_max_(0).add_(lift))

    key_share = key / formula.clamp_min_(1e-4)
    lobe, fresnel = highlight(points.normals, points.to_camera, points.roughness, light)
    if scene.subject.estimated:
        shading *= key_share.mul_(color - 1).add_(1)
        # A photograph keeps the reflections of its own surroundings, and its normals are too rough for a rim's glare.
        highlights = lobe.clamp_max_(6).mul_(key) * (color * DIELECTRIC)
    else:
        of_key = color * rough_diffuse(points.normals, points.to_camera, points.roughness, light)
        shading *= points.of_ambient.lerp(of_key, key_share)
        highlights = points.head_on.lerp(color.new_ones(()), fresnel).mul_(lobe.mul_(key)).mul_(color)
        sky, floor, itself = points.mirrored
        highlights.add_(sky, alpha=1 - light.strength).add_(floor).addcmul_(itself, shading)
        shading *= 1 - points.metallic
    return shading.mul_(irradiance), highlights.mul_(irradiance * scene.subject.gloss)


def _exposure(peaks: Tensor) -> Tensor:
    """Stop down, as a photographer would, when much of the object would burn out and lose its texture."""
    return peaks.clamp_(0, 4).square_().square_().mean().pow(1 / 4).div(BURNT_OUT).clamp_min(1) ** -0.8
