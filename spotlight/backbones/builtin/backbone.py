"""The built-in backbone: SpotLight's sampler on our small intrinsic diffusion renderer.

Its latent is RGB log shading less the positive branch's formula. Both branches share that space, so blending and
guidance work as they do on a large model, while texture never passes through the network.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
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
from spotlight.diffusion.guidance import Guidance, beta_per_step, latent_shadow_mask
from spotlight.diffusion.sampler import Watcher, sample, seeded
from spotlight.diffusion.schedule import SCHEDULE, signal_and_noise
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
    watch: Watcher | None = None

    @property
    def defaults(self) -> Settings:
        return Settings(beta=0.01, gamma=1.15, steps=3)

    def relight(self, scene: Scene, guides: Sequence[Guide], settings: Settings) -> Iterator[Relit]:
        view = scene.derived(View)
        for batch in batches(guides, scene.device):
            directs = [guide.direct(*view.geometry) for guide in batch]
            corrections = directs[0].new_zeros(len(batch), 3, CELLS, CELLS)
            if self.correction:
                corrections = _sample_corrections(view, batch, directs, settings, self.watch)
            for guide, direct, correction in zip(batch, directs, corrections, strict=True):
                shading, highlights = object_light(view, scene, guide.light, direct, correction)
                yield Relit(shading, highlights, ground_ratio(view, guide, correction))


def batches(guides: Sequence[Guide], device: torch.device) -> list[Sequence[Guide]]:
    return [guides[part] for part in runs(len(guides), CPU_LIGHTS if device.type == "cpu" else len(guides))]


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


def _sample_corrections(
    view: View, guides: Sequence[Guide], directs: list[Tensor], settings: Settings, watch: Watcher | None
) -> Tensor:
    """(L, 3, CELLS, CELLS), to be added to each light's log shading."""
    lights = [_branches(view, *each, settings.gamma != 1) for each in zip(guides, directs, strict=True)]
    conditioning, formulas, shadows = (
        torch.stack([getattr(branch, name) for branch in chain(*lights)]).unflatten(0, (len(lights), -1))
        for name in ("conditioning", "formula", "shadow")
    )
    formulas = (formulas - formulas[:, :1]) * LATENT_SCALE
    strengths = shadows.new_tensor([guide.light.strength for guide in guides]).view(-1, 1, 1, 1, 1)
    guidance = Guidance(
        blend_target=formulas + strengths * log_shading(1 - shadows) * LATENT_SCALE,
        shadow_mask=latent_shadow_mask(shadows, view.on_object, (CELLS, CELLS)),
        guidance_mask=view.on_object * GUIDANCE_WEIGHT,
        beta=beta_per_step(settings.beta, settings.steps),
        gamma=settings.gamma,
        lags=False,
    )
    network = trained(*NETWORKS[guides[0].scene.subject.estimated], view.device)
    denoiser = _Denoiser(network, conditioning, formulas)
    noise = seeded(settings.seed)
    latents = sample(
        denoiser, SCHEDULE, guidance, steps=settings.steps, generator=noise, temperature=TEMPERATURE, watch=watch
    )
    return latents / LATENT_SCALE


class _Denoiser:
    """Each branch corrects its own formula, so each reads the latent as a noisy correction.

    Shown its own first answer, the network does not quite give it back, and many steps would compound that drift.
    So it is measured at each step and taken off: only noise, blending and guidance move the answer.
    """

    def __init__(self, network: DenoiserNet, conditioning: Tensor, formulas: Tensor) -> None:
        """Maps are (lights, branches, C, h, w); `formulas` are latents."""
        self.network, self.formulas = network, formulas
        self.embedded = network.embed(conditioning.flatten(0, 1)).unflatten(0, formulas.shape[:2])
        self.first = self._answers(torch.zeros_like(formulas), formulas.new_zeros(()), self.embedded)
        self.embedded = torch.cat([self.embedded, self.embedded[:, :1]], 1)
        self.started = False

    def predict_v(self, latents: Tensor, timesteps: Tensor) -> Tensor:
        signal, noise = signal_and_noise(timesteps[:1])
        correction = self.first  # the first latent is pure noise
        if self.started:
            shown = torch.cat([latents.view_as(self.first), signal * self.first[:, :1]], 1)
            answers = self._answers(shown, signal, self.embedded)
            correction = answers[:, :-1] - (answers[:, -1:] - self.first[:, :1])
        self.started = True
        return (signal * latents - (self.formulas + correction).flatten(0, 1)) / noise

    def _answers(self, latents: Tensor, signal: Tensor, embedded: Tensor) -> Tensor:
        return self.network.denoise(latents.flatten(0, 1), signal, embedded.flatten(0, 1)).view_as(latents)
