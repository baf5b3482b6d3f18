"""What multiplies the background, at the stage's resolution, from the low-resolution correction."""

import torch
import torch.nn.functional as F
from torch import Tensor

from spotlight.backbones.builtin.view import View, in_cache
from spotlight.backbones.contact import finished_ratio
from spotlight.imaging.filters import apply_fit, local_fit
from spotlight.lighting.guide import Guide
from spotlight.networks.denoiser import CELLS, DARKEST, log_shading
from spotlight.shading.formula import FAINTEST, corrected, shadow_ratio

DEEPEST_CONTACT = 0.22  # of the formula's light: some always bounces in


def ground_ratio(view: View, guide: Guide, correction: Tensor) -> Tensor:
    """(3, h, w). correction: (3, CELLS, CELLS), to be added to the log of the formula's ratio."""
    stage, light = guide.scene.stage, guide.light

    def guides(shadow: Tensor, normals: Tensor, hidden: Tensor) -> tuple[Tensor, list[Tensor]]:
        formula = shadow_ratio(shadow, normals, stage.floor_albedo, light)
        # The sky that the object hides matters most where the sky is all there is.
        return formula, [log_shading(formula), (hidden * (3 * (1 - light.strength))).div_(formula + DARKEST)]

    maps = (guide.shadow, view.stage_normals, view.hidden)
    coarse = torch.stack(guides(*(values.flatten(0, 1)[view.stage_cells] for values in maps))[1])
    fit = local_fit(correction, coarse.view(-1, CELLS, CELLS), 1 - view.on_object, 2, 0.003)
    if stage.is_backdrop:  # coloured bounce would stain a clean backdrop, and alpha cannot hold it
        fit = fit.mean(1, keepdim=True)
    # The window is separable, so two products enlarge the fit.
    down, across = view.stage_weights
    stretched = fit @ across

    ratio = correction.new_ones(3, *stage.reach.shape)
    for rows in in_cache(len(stage.reach), stage.reach.shape[1], view.device):
        weight = torch.maximum(view.nearness[rows], guide.shadow[rows])
        touched = weight.amax(0).nonzero()[:, 0].cpu()
        if not len(touched):
            continue
        columns = slice(int(touched[0]), int(touched[-1]) + 1)
        formula, fine = guides(*(values[rows, columns] for values in maps))
        cells = view.cells_under(rows)
        change = apply_fit(down[rows, cells] @ stretched[..., cells, columns], fine)
        if stage.is_backdrop:
            change.clamp_max_(0)
        change = F.softshrink(change.mul_(weight[:, columns]), FAINTEST)
        ratio[:, rows, columns] = corrected(formula, change).clamp_min_(DEEPEST_CONTACT * formula)
    return finished_ratio(ratio, guide.scene, light)
