"""From the low-resolution correction to shading, highlights and shadow at the scene's resolution."""

import torch
import torch.nn.functional as F
from torch import Tensor

from spotlight.backbones.backbone import Guide, Relit
from spotlight.backbones.builtin.formula import object_shading, shadow_ratio
from spotlight.backbones.builtin.view import View
from spotlight.filters import apply_fit, local_fit
from spotlight.networks.denoiser import CELLS, DARKEST, log_shading
from spotlight.reflectance import DIELECTRIC, dot, highlight, key_intensity, rough_diffuse, schlick
from spotlight.scene import Scene

BRIGHTEST_GAIN = 0.45  # in log shading: how far a correction may lift what is already fully lit
WHITE = 0.85  # nor may it lift anything past this, which leaves room for highlights
BURNT_OUT = 0.8
CONTACT_DEPTH = 0.7  # an estimated body has no underside to darken the ground, so its contact shadow is deepened
DEEPEST_CONTACT = 0.22  # of the formula's light: some always bounces in
FAINTEST = 0.004  # a smaller change to the background is dropped, so that far pixels stay exactly as they were


def correction_share(scene: Scene) -> float:
    """A photograph keeps about half of its old bounce light, so the object needs only half of the new."""
    return 0.5 if scene.subject.estimated else 1.0


def decode(view: View, guide: Guide, correction: Tensor) -> Relit:
    """correction: (3, CELLS, CELLS), to be added to the formula's log shading."""
    scene, light = guide.scene, guide.light
    on_object = view.conditioner.cells.on_object.view(1, CELLS, CELLS).float()
    direct = guide.maps.on_surface(*view.geometry)
    key = key_intensity(light) * direct
    formula = object_shading(direct, view.seen, scene.stage.floor_albedo, light)

    logarithm = log_shading(formula)
    guides = torch.cat([logarithm[1:2], view.normals * 0.5, view.seen.sum(0, keepdim=True) * 2])
    fit = local_fit(correction, guides[:, view.object_cells].view(-1, CELLS, CELLS), on_object, 1, 0.01)
    change = _upsampled(fit, view.object_grid[None], guides[:, None])[:, 0]
    change *= correction_share(scene)
    irradiance = scene.stage.irradiance[:, None]
    headroom = BRIGHTEST_GAIN + F.relu(-logarithm)
    if not scene.background.is_hdr:
        headroom = headroom.minimum(torch.log(WHITE / (view.albedo * irradiance * formula + 1e-3)).clamp_min(0.01))
    change = torch.where(change > 0, headroom * torch.tanh(change / headroom), change)
    shading = _corrected(formula, change)

    color = formula.new_tensor(light.color)[:, None]
    of_key, of_ambient = (
        (1, 1) if scene.subject.estimated else rough_diffuse(view.normals, view.to_camera, view.roughness, light)
    )
    shading = shading * (of_ambient + (color * of_key - of_ambient) * key / formula.clamp_min(1e-4))
    highlights = _reflections(view, guide, key * color, shading) * scene.subject.gloss
    if scene.subject.estimated and not scene.background.is_hdr:
        shading = shading * _exposure(view.albedo * shading * irradiance)
    return Relit(
        view.as_picture(shading * (1 - view.metallic) * irradiance),
        view.as_picture(highlights * irradiance),
        _ground_ratio(view, guide, correction, 1 - on_object),
    )


def _exposure(colors: Tensor) -> Tensor:
    """Stop down, as a photographer would, when much of the object would burn out and lose its texture."""
    return (colors.amax(0).clamp(0, 4) ** 4).mean().pow(1 / 4).div(BURNT_OUT).clamp_min(1) ** -0.8


def _reflections(view: View, guide: Guide, key: Tensor, shading: Tensor) -> Tensor:
    """(3, N): the light's highlight, and the sky and floor mirrored as blurrily as the roughness asks."""
    light, floor = guide.light, guide.scene.stage.floor_albedo[:, None]
    head_on = DIELECTRIC + view.metallic * (view.albedo - DIELECTRIC)
    lobe, fresnel = highlight(view.normals, view.to_camera, view.roughness, light)
    if guide.scene.subject.estimated:
        # A photograph keeps the reflections of its own surroundings, and its normals are too rough for a rim's glare.
        return key * lobe.clamp_max(6) * DIELECTRIC
    glint = key * lobe * (head_on + (1 - head_on) * fresnel)
    facing = dot(view.normals, view.to_camera)
    upward = torch.sigmoid((2 * facing * view.normals[1] - view.to_camera[1]) / (0.04 + 0.5 * view.roughness**2))
    openness = view.seen.sum(0).clamp(0, 1)
    surroundings = (upward * (1 - light.strength) + (1 - upward) * floor) * openness
    surroundings = surroundings + (1 - openness) * view.albedo * shading
    return glint + surroundings * (head_on + (1 - head_on) * schlick(facing) * (1 - view.roughness) ** 1.5)


def _ground_ratio(view: View, guide: Guide, correction: Tensor, off_object: Tensor) -> Tensor:
    stage = guide.scene.stage
    weight = torch.maximum(view.nearness, guide.shadow)
    rows, columns = (weight.amax(axis).nonzero()[:, 0] for axis in (1, 0))
    ratio = weight.new_ones(3, *weight.shape)
    if not len(rows):
        return ratio
    touched = (slice(int(rows[0]), int(rows[-1]) + 1), slice(int(columns[0]), int(columns[-1]) + 1))

    def guides(shadow: Tensor, normals: Tensor, hidden: Tensor) -> tuple[Tensor, Tensor]:
        formula = shadow_ratio(shadow, normals, stage.floor_albedo, guide.light)
        # The sky that the object hides matters most where the sky is all there is.
        return formula, torch.stack(
            [log_shading(formula), 3 * hidden * (1 - guide.light.strength) / (formula + DARKEST)]
        )

    maps = (guide.shadow, stage.receiver.normals, view.hidden)
    coarse = guides(*(values.flatten(0, 1)[view.stage_cells] for values in maps))[1]
    formula, fine = guides(*(values[touched] for values in maps))
    fit = local_fit(correction, coarse.view(-1, CELLS, CELLS), off_object, 2, 0.003)
    change = _upsampled(fit, view.stage_grid[touched], fine)
    if guide.scene.subject.estimated:
        change -= CONTACT_DEPTH * view.underfoot[touched]
    if stage.is_backdrop:  # coloured bounce would stain a clean backdrop, and alpha cannot hold it
        change = change.mean(0, keepdim=True).clamp_max(0)
    change = F.softshrink(change * weight[touched], FAINTEST)
    ratio[:, *touched] = _corrected(formula, change).maximum(DEEPEST_CONTACT * formula)
    return ratio


def _upsampled(fit: Tensor, grid: Tensor, guides: Tensor) -> Tensor:
    """Evaluate a local fit at (h, w, 2) window coordinates, a few rows or pixels at a time to stay in cache."""
    axis = 0 if len(grid) > 1 else 1
    chunk = max(32768 // grid.shape[1 - axis], 1) if grid.device.type == "cpu" else grid.shape[axis]
    planes = fit.flatten(0, 1)[None]
    parts = [
        apply_fit(F.grid_sample(planes, at[None], "bilinear", "border", False)[0].unflatten(0, (-1, 3)), local)
        for at, local in zip(grid.split(chunk, axis), guides.split(chunk, axis + 1), strict=True)
    ]
    return torch.cat(parts, axis + 1)


def _corrected(formula: Tensor, change: Tensor) -> Tensor:
    """Adds `change` to `log_shading(formula)`; where it is 0 the formula comes back exactly."""
    return (formula + (formula + DARKEST) * torch.expm1(change)).clamp_min(0)
