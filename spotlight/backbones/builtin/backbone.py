"""The built-in backbone: SpotLight's sampler on our small intrinsic diffusion renderer.

Its latent is RGB log shading less the positive branch's formula. Both branches share that space, so blending and
guidance work as they do on a large model, while texture never passes through the network.
"""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from weakref import WeakKeyDictionary

import torch
from diffusers import DDIMScheduler
from torch import Tensor

from shadows.shadow_map import ShadowMaps
from spotlight.backbones.backbone import Guide, Relit
from spotlight.backbones.builtin.conditioning import Branch
from spotlight.backbones.builtin.decode import correction_share, decode
from spotlight.backbones.builtin.view import View
from spotlight.diffusion.guidance import Guidance, latent_shadow_mask
from spotlight.diffusion.sampler import sample, seeded
from spotlight.diffusion.schedule import make_scheduler
from spotlight.networks.denoiser import CELLS, LATENT_SCALE, DenoiserNet, log_shading
from spotlight.networks.weights import trained
from spotlight.scene import Scene
from spotlight.settings import Settings

# The branches differ by the whole key light, far more than a large model's do; at full weight gamma = 2 blows out.
GUIDANCE_WEIGHT = 0.04
# Full noise would sample the unknown sky as blotches. Less of it keeps the picture near the most likely one.
TEMPERATURE = 0.15
NEGATIVE_TEXELS = 8 * 128**2  # the negative branch is only ever seen at the latent's resolution

_views: WeakKeyDictionary[Scene, View] = WeakKeyDictionary()
_views_lock = threading.Lock()


def view_of(scene: Scene) -> View:
    with _views_lock:
        if scene not in _views:
            _views[scene] = View(scene)
        return _views[scene]


@dataclass(frozen=True)
class Builtin:
    """`correction=False` switches the network off and leaves the formula alone, to measure what it adds."""

    correction: bool = True

    @property
    def defaults(self) -> Settings:
        return Settings(beta=0.05, gamma=1.25, steps=3)

    def relight(self, scene: Scene, guides: Sequence[Guide], settings: Settings) -> Iterator[Relit]:
        view = view_of(scene)
        for guide in guides:
            nothing = torch.zeros(3, CELLS, CELLS, device=scene.device)
            yield decode(view, guide, _sample_correction(view, guide, settings) if self.correction else nothing)


def positive_branch(view: View, guide: Guide) -> Branch:
    return view.conditioner.branch(guide.maps, guide.light, guide.shadow.flatten()[view.stage_cells])


def _negative_branch(view: View, guide: Guide) -> Branch:
    if guide.opposite:
        light = guide.light.opposite()
        maps = ShadowMaps.of_light(guide.scene.subject.caster, replace(light, softness=0), NEGATIVE_TEXELS)
        return view.conditioner.branch(maps, light)
    # With no shadow there is no key light: all of it comes from the sky.
    return view.conditioner.branch(guide.maps, replace(guide.light, strength=0), view.hidden.new_zeros(CELLS**2))


def _sample_correction(view: View, guide: Guide, settings: Settings) -> Tensor:
    branches = [positive_branch(view, guide)]
    if settings.gamma != 1:
        branches.append(_negative_branch(view, guide))
    formulas, shadows = (torch.stack([getattr(each, name) for each in branches]) for name in ("formula", "shadow"))
    on_object = view.conditioner.cells.on_object.view(1, CELLS, CELLS).float()
    # The paper's target has a black shadow, which a logarithm cannot hold; ours has the shadow twice over.
    darkened = formulas + log_shading(1 - shadows * guide.light.strength)
    guidance = Guidance(
        blend_target=(darkened - formulas[0])[None] * LATENT_SCALE,
        shadow_mask=latent_shadow_mask(shadows[None], on_object, (CELLS, CELLS)),
        guidance_mask=on_object * (GUIDANCE_WEIGHT / correction_share(guide.scene)),
        beta=settings.beta,
        gamma=settings.gamma,
    )
    denoiser = _Denoiser(torch.stack([each.conditioning for each in branches]), (formulas - formulas[0]) * LATENT_SCALE)
    generator = seeded(settings.seed)
    latents = sample(
        denoiser, _scheduler(), guidance, steps=settings.steps, generator=generator, temperature=TEMPERATURE
    )
    return latents[0] / LATENT_SCALE


@dataclass(frozen=True)
class _Denoiser:
    conditioning: Tensor  # (branches, C, h, w)
    formulas: Tensor  # (branches, 3, h, w): each branch's formula, as a latent

    def predict_v(self, latents: Tensor, timesteps: Tensor) -> Tensor:
        power = _scheduler().alphas_cumprod.to(latents.device)[timesteps].view(-1, 1, 1, 1)
        signal, noise = power.sqrt(), (1 - power).sqrt()
        # Each branch corrects its own formula, so each reads the latent as a noisy correction.
        clean = self.formulas + trained(DenoiserNet, "denoiser", latents.device)(latents, signal, self.conditioning)
        return (signal * latents - clean) / noise


@cache
def _scheduler() -> DDIMScheduler:
    return make_scheduler()
