"""The built-in backbone: SpotLight's sampler on our small intrinsic diffusion renderer.

Its latent is RGB log shading less the positive branch's formula. Both branches share that space, so blending and
guidance work as they do on a large model, while texture never passes through the network.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain

import numpy as np
import torch
from torch import Tensor

from shadows.shadow_map import ShadowMaps
from shadows.threads import runs
from spotlight.backbones.builtin.conditioning import Branch
from spotlight.backbones.builtin.ground import ground_ratio
from spotlight.backbones.builtin.shading import object_light
from spotlight.backbones.builtin.view import View
from spotlight.diffusion.guidance import Guidance, latent_shadow_mask
from spotlight.diffusion.sampler import sample, seeded
from spotlight.diffusion.schedule import SCHEDULE
from spotlight.lighting.guide import Guide, Relit
from spotlight.networks.denoiser import CELLS, LATENT_SCALE, DenoiserNet, PhotoDenoiserNet, log_shading
from spotlight.networks.weights import trained
from spotlight.scene import Scene
from spotlight.settings import Settings

# The branches differ by the whole key light, far more than a large model's do; at full weight gamma = 2 blows out.
GUIDANCE_WEIGHT = 0.04
# Full noise would sample the unknown sky as blotches. Less of it keeps the picture near the most likely one.
TEMPERATURE = 0.15
NEGATIVE_SIZE = 128  # of its one shadow map: the negative branch is only ever seen at the latent's resolution
NETWORKS = {False: (DenoiserNet, "denoiser"), True: (PhotoDenoiserNet, "photo_denoiser")}  # by `Subject.estimated`
CPU_LIGHTS = 4  # sampled together; a CPU gains nothing from more


@dataclass(frozen=True)
class Builtin:
    """`correction=False` switches the network off and leaves the formula alone, to measure what it adds."""

    correction: bool = True

    @property
    def defaults(self) -> Settings:
        return Settings(beta=0.05, gamma=1.25, steps=3)

    def relight(self, scene: Scene, guides: Sequence[Guide], settings: Settings) -> Iterator[Relit]:
        view, together = scene.derived(View), CPU_LIGHTS if scene.device.type == "cpu" else len(guides)
        for batch in (guides[part] for part in runs(len(guides), together)):
            directs = [guide.maps.on_surface(*view.geometry) for guide in batch]
            corrections = directs[0].new_zeros(len(batch), 3, CELLS, CELLS)
            if self.correction:
                corrections = _sample_corrections(view, batch, directs, settings)
            for guide, direct, correction in zip(batch, directs, corrections, strict=True):
                shading, highlights = object_light(view, scene, guide.light, direct, correction)
                yield Relit(shading, highlights, ground_ratio(view, guide, correction))


def _branches(view: View, guide: Guide, direct: Tensor, guided: bool) -> list[Branch]:
    """The positive branch, and then the negative one if it has any say."""
    conditioner, direct = view.conditioner, direct[view.object_cells]
    positive = conditioner.branch(guide.maps, guide.light, (direct, guide.shadow.flatten()[view.stage_cells]))
    if not guided:
        return [positive]
    if guide.opposite:
        light = guide.light.opposite()
        maps = ShadowMaps.along(guide.scene.subject.caster, np.array([light.direction]), NEGATIVE_SIZE)
        return [positive, conditioner.branch(maps, light)]
    # With no shadow there is no key light: all of it comes from the sky.
    return [positive, conditioner.branch(guide.maps, replace(guide.light, strength=0), (direct, 0 * direct))]


def _sample_corrections(view: View, guides: Sequence[Guide], directs: list[Tensor], settings: Settings) -> Tensor:
    """(L, 3, CELLS, CELLS), to be added to each light's log shading."""
    lights = [_branches(view, *each, settings.gamma != 1) for each in zip(guides, directs, strict=True)]
    conditioning, formulas, shadows = (
        torch.stack([getattr(branch, name) for branch in chain(*lights)]).unflatten(0, (len(lights), -1))
        for name in ("conditioning", "formula", "shadow")
    )
    formulas = (formulas - formulas[:, :1]) * LATENT_SCALE
    # The paper's target has a black shadow, which a logarithm cannot hold; ours has the shadow twice over.
    darkness = torch.stack([shadow * guide.light.strength for shadow, guide in zip(shadows, guides, strict=True)])
    guidance = Guidance(
        blend_target=formulas + log_shading(1 - darkness) * LATENT_SCALE,
        shadow_mask=latent_shadow_mask(shadows, view.on_object, (CELLS, CELLS)),
        guidance_mask=view.on_object * GUIDANCE_WEIGHT,
        beta=settings.beta,
        gamma=settings.gamma,
    )
    network = trained(*NETWORKS[guides[0].scene.subject.estimated], view.device)
    denoiser = _Denoiser(network, network.embed(conditioning.flatten(0, 1)), formulas.flatten(0, 1))
    noise = seeded(settings.seed)
    latents = sample(denoiser, SCHEDULE, guidance, steps=settings.steps, generator=noise, temperature=TEMPERATURE)
    return latents / LATENT_SCALE


@dataclass(frozen=True)
class _Denoiser:
    network: DenoiserNet
    embedded: Tensor  # (branches, C, h, w)
    formulas: Tensor  # (branches, 3, h, w): each branch's formula, as a latent

    def predict_v(self, latents: Tensor, timesteps: Tensor) -> Tensor:
        power = _powers(latents.device)[timesteps].view(-1, 1, 1, 1)
        signal, noise = power.sqrt(), (1 - power).sqrt()
        # Each branch corrects its own formula, so each reads the latent as a noisy correction.
        clean = self.formulas + self.network.denoise(latents, signal, self.embedded)
        return (signal * latents - clean) / noise


@cache
def _powers(device: torch.device) -> Tensor:
    return SCHEDULE.alphas_cumprod.to(device)
