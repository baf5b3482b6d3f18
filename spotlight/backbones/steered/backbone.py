"""`steer="shadow"`: the sampler as published, on a renderer that is never told the light."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from spotlight.backbones.builtin.backbone import batches
from spotlight.backbones.steered.decoding import as_relit, balanced
from spotlight.backbones.steered.maps import hole_for
from spotlight.backbones.steered.view import SteeredView
from spotlight.diffusion.guidance import Guidance, latent_shadow_mask
from spotlight.diffusion.sampler import Watcher, sample, seeded
from spotlight.diffusion.schedule import SCHEDULE, signal_and_noise
from spotlight.lighting.guide import Guide, Relit
from spotlight.networks.steered import CELLS, Embedded, SteeredNet, encoded
from spotlight.networks.weights import trained
from spotlight.scene import Scene
from spotlight.settings import Settings


@dataclass(frozen=True)
class Steered:
    watch: Watcher | None = None

    @property
    def defaults(self) -> Settings:
        return Settings(steps=20)

    def relight(self, scene: Scene, guides: Sequence[Guide], settings: Settings) -> Iterator[Relit]:
        view = scene.derived(SteeredView)
        for batch in batches(guides, scene.device):
            shadows = torch.stack([_shadows(view, guide, settings.gamma != 1) for guide in batch])
            opacities = shadows.new_tensor([guide.light.strength for guide in batch])
            for guide, latent in zip(batch, self._draw(view, shadows, opacities, settings), strict=True):
                yield as_relit(view, guide, latent)

    def _draw(self, view: SteeredView, shadows: Tensor, opacities: Tensor, settings: Settings) -> Tensor:
        """Latents (L, 3, h, w), from nothing but the shadows (L, branches, 1, h, w) and how dark they are (L,)."""
        guidance = Guidance(
            blend_target=encoded(1 - opacities.view(-1, 1, 1, 1, 1) * shadows).expand(-1, -1, 3, -1, -1),
            shadow_mask=latent_shadow_mask(shadows, view.on_object, (CELLS, CELLS)),
            guidance_mask=view.on_object,
            beta=settings.beta,
            gamma=settings.gamma,
        )
        network, holes = trained(SteeredNet, "steered", view.device), hole_for(shadows.flatten(0, 1), view.on_object)
        denoiser = _Denoiser(network, network.embed(view.maps.expand(len(holes), -1, -1, -1), holes))
        noise, blank = seeded(settings.seed), torch.zeros_like(guidance.blend_target)
        latents = sample(denoiser, SCHEDULE, guidance, steps=settings.steps, generator=noise, watch=self.watch)
        expected = network.denoise(blank.flatten(0, 1), blank.new_zeros(len(holes), 1, 1, 1), denoiser.embedded)[0]
        return balanced(latents, expected.view_as(blank)[:, 0], view.on_object)


def _shadows(view: SteeredView, guide: Guide, guided: bool) -> Tensor:
    """(branches, 1, h, w): the guiding shadow, and then the negative one if it has any say."""
    shadows = [guide.shadow, guide.negative_shadow] if guided else [guide.shadow]
    return torch.stack([view.at_cells(shadow) for shadow in shadows]) * (1 - view.on_object)


@dataclass(frozen=True)
class _Denoiser:
    network: SteeredNet
    embedded: Embedded

    def predict_v(self, latents: Tensor, timesteps: Tensor) -> Tensor:
        signal, noise = signal_and_noise(timesteps)
        return (signal * latents - self.network.denoise(latents, signal, self.embedded)[0]) / noise
