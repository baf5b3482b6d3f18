"""From a drawn latent to the scene's resolution. Of the light, only its shadows, softness and colour are used."""

from dataclasses import replace

import torch
import torch.nn.functional as F
from torch import Tensor

from shadows.light import Light
from spotlight.backbones.builtin.photographed import formula_light
from spotlight.backbones.builtin.points import Points
from spotlight.backbones.builtin.shading import material_light
from spotlight.backbones.contact import finished_ratio
from spotlight.backbones.steered.maps import IN_SHADOW
from spotlight.backbones.steered.view import SteeredView
from spotlight.imaging.filters import apply_fit, local_fit
from spotlight.lighting.guide import Guide, Relit
from spotlight.networks.steered import CELLS, OFFSET, decoded, encoded
from spotlight.networks.unet import mean_within
from spotlight.shading.formula import FAINTEST
from spotlight.shading.reflectance import LOW_SUN, dot, key_intensity

SHOULDER, WHITE = 0.7, 0.92  # brighter diffuse light bends from the first toward the second, as a camera's does
# The radius in cells, and the stiffness, of the fits that enlarge a latent and smooth away its noise.
OBJECT_FIT, GROUND_FIT = (4, 0.002), (7, 0.001)
GEOMETRY = slice(4)  # of `Points.guides`: the normals and the occlusion


def balanced(latents: Tensor, expected: Tensor, on_object: Tensor) -> Tensor:
    """Colour balance. The object takes the unguided answer's hues and mean, so gamma sets only its contrast."""
    drawn, wanted = (each.mean(1, keepdim=True) + OFFSET for each in (latents, expected))
    level = drawn + mean_within(wanted - drawn, on_object[None])
    return latents.lerp(level * (1 + (expected + OFFSET - wanted) / wanted.clamp_min(0.5)) - OFFSET, on_object)


def as_relit(view: SteeredView, guide: Guide, latent: Tensor) -> Relit:
    """latent: (3, CELLS, CELLS)."""
    return Relit(*_object_light(view, guide, latent), _ground_ratio(view, guide, latent))


def _object_light(view: SteeredView, guide: Guide, latent: Tensor) -> tuple[Tensor, Tensor]:
    """The network draws diffuse light. Highlights and the key's colour follow the light that explains its drawing."""
    guides = view.cell_points.guides[GEOMETRY].view(-1, CELLS, CELLS)
    fit = local_fit(latent, guides, view.on_object, *OBJECT_FIT).flatten(0, 1)
    light, ambient = _light_in(
        decoded(latent).mean(0).flatten(), view.cell_points, view.on_object.flatten(), guide.light
    )
    scene, stage, lit = guide.scene, guide.scene.stage, []
    clear = guide.past_others(latent.new_ones(len(view.geometry[0])), *view.geometry)
    for part, points in view.parts:
        local = F.grid_sample(fit[None], points.places.T[None, None], "bilinear", "border", align_corners=False)
        shading = decoded(apply_fit(local.view(-1, 3, local.shape[-1]), points.guides[GEOMETRY]))
        level, facing = shading.mean(0), dot(points.normals, light.direction).relu_()
        key = (level - ambient @ points.seen).relu_().minimum(facing * key_intensity(light))
        lost = key * (1 - clear[part])
        shading *= 1 - (lost / level.clamp_min(1e-4)).clamp_max_(1)
        key -= lost
        share = (key / (level - lost).clamp_min(1e-4)).clamp_max_(1)
        if scene.subject.estimated:
            tint = key.new_tensor(stage.fill)[:, None].lerp(key.new_tensor(light.color)[:, None], share)
            highlights = formula_light(points, stage, light, key / key_intensity(light))[1]
            lit.append(torch.cat([shading * tint * stage.irradiance[:, None], highlights]))
        else:
            lit.append(torch.cat(material_light(points, scene, light, key, share, shading)))
        if not scene.background.is_hdr:
            lit[-1][:3] *= _shoulder((points.albedo * lit[-1][:3]).amax(0))
    shading, highlights = view.as_picture(torch.cat(lit, 1)).chunk(2)
    return shading, highlights


def _light_in(shading: Tensor, points: Points, weights: Tensor, look: Light) -> tuple[Light, Tensor]:
    """The key light, and the (2,) light from sky and ground, that best explain (N,) shading."""
    facing, ridge = torch.ones_like(shading), 0.002 * (weights.sum() + 1) * torch.eye(5, device=shading.device)
    for _ in range(4):  # each fit says better which side is lit
        terms = torch.cat([points.normals * (facing > 0), points.seen])
        found = torch.linalg.solve_ex((terms * weights) @ terms.T + ridge, terms @ (shading * weights))[0]
        facing = found[:3] @ points.normals
    x, y, z = found[:3].tolist()
    aimed = Light.toward((x, y + 1e-6, z))
    strength = min(max(y, LOW_SUN * (x * x + y * y + z * z) ** 0.5, 1e-3), 1)
    return replace(aimed, softness=look.softness, strength=strength, color=look.color), found[3:]


def _shoulder(brightness: Tensor) -> Tensor:
    over = (brightness - SHOULDER).relu_()
    return 1 - (over - (WHITE - SHOULDER) * torch.tanh(over / (WHITE - SHOULDER))) / brightness.clamp_min(SHOULDER)


def _ground_ratio(view: SteeredView, guide: Guide, latent: Tensor) -> Tensor:
    """The drawn darkening, enlarged along the guiding shadow's edges. As in the paper, it is grey."""
    guides = [encoded(1 - guide.light.strength * guide.shadow), view.hidden * 2]
    coarse = torch.cat([view.at_cells(each) for each in guides])
    fit = local_fit(latent.mean(0, keepdim=True), coarse, 1 - view.on_object, *GROUND_FIT)
    down, across = view.stage_weights
    darkening = (1 - decoded(apply_fit(down @ fit @ across, guides))).relu_()
    darkening *= torch.maximum(view.nearness, (guide.shadow / IN_SHADOW).clamp_max_(1))
    return finished_ratio((1 - F.softshrink(darkening, FAINTEST)).repeat(3, 1, 1), guide.scene, guide.light)
