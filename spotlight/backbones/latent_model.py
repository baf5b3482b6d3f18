"""SpotLight on a latent diffusion model: everything that ZeroComp and RGB-X have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import Tensor

from spotlight.backbones.large.frame import Frame
from spotlight.backbones.large.frames import checked_frame, checked_shadows, overlay
from spotlight.backbones.large.oidn import import_oidn, open_image_denoise
from spotlight.backbones.large.regions import grow
from spotlight.backbones.large.rendering import Rendering, colour_balance, near_shadow, separate, to_display
from spotlight.diffusion.guidance import Guidance, latent_shadow_mask
from spotlight.diffusion.pretrained.memory import in_batches
from spotlight.diffusion.pretrained.model import LatentModel, Runtime
from spotlight.diffusion.sampler import sample, seeded
from spotlight.imaging.resizing import resized_planes
from spotlight.settings import Settings

__all__ = ["LatentBackbone", "Runtime", "Sampling", "posterior_noise"]


@dataclass(frozen=True)
class Sampling(Settings):
    """`Settings`, and what only a large backbone has."""

    denoise: bool = False  # pass the pictures through Open Image Denoise

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.denoise:
            import_oidn()  # fail now, not after minutes of sampling


def posterior_noise(shape: tuple[int, ...], seed: int) -> Tensor:
    """The VAE's noise for both blend targets. It has its own stream, so the sampler draws what the authors' does."""
    return torch.randn(2, *shape, generator=seeded(~seed & 0xFFFFFFFF))


class LatentBackbone(ABC):
    """Renders a `Frame`. A subclass supplies the conditioning and its model's quirks, but no loop."""

    defaults: ClassVar[Sampling]
    antialias_guidance_mask: ClassVar[bool]
    reuse_blend_noise: ClassVar[bool]
    unshadowed_per_light: ClassVar[bool]

    def __init__(self, model: LatentModel) -> None:
        self.model = model

    @abstractmethod
    def condition(self, frame: Frame, shadows: Tensor) -> Tensor:
        """The network's conditioning, a row for each of the shadows (B, 1, H, W)."""

    @abstractmethod
    def condition_unshadowed(self, frame: Frame, shadows: Tensor) -> Tensor:
        """The same for the no-shadow pass, which the shadow ratio is measured against."""

    def decode(self, latents: Tensor) -> Tensor:
        """Gamma-encoded pictures (B, 3, H, W)."""
        return self.model.decode(latents)

    def blend_image(self, frame: Frame, shadows: Tensor) -> Tensor:
        """The rough composite. Linear albedo on a gamma-encoded background is what the published results used."""
        return frame.alpha * frame.object_maps.albedo + (1 - frame.alpha) * to_display(frame.background) * (1 - shadows)

    def render(self, frame: Frame, shadows: Tensor, sampling: Sampling | None = None) -> Rendering:
        """Relight `frame` once for each (positive, negative) pair in `shadows` (L, 2, 1, H, W), where 1 is dark."""
        sampling = sampling or self.defaults
        frame, shadows = self.checked(frame, shadows)
        pictures = self.batched(lambda batch: self.draw(frame, batch, sampling), shadows)
        return self.finish(frame, shadows, pictures, self.draw_unshadowed(frame, shadows, sampling), sampling)

    def checked(self, frame: Frame, shadows: Tensor) -> tuple[Frame, Tensor]:
        """The inputs as the stages below expect them."""
        frame = checked_frame(frame, self.model.cell, self.model.device)
        return frame, checked_shadows(shadows, frame)

    def batched(self, work: Callable[[Tensor], Tensor], lights: Tensor) -> Tensor:
        return in_batches(work, lights, self.model.lights_per_batch)

    def guidance(self, frame: Frame, shadows: Tensor, sampling: Sampling) -> Guidance:
        shape = self.model.latent_shape(frame.alpha)
        noise = posterior_noise(shape, sampling.seed)[: shadows.shape[1]].to(self.model.device)
        return Guidance(
            blend_target=self.model.encode(self.blend_image(frame, shadows), noise),
            shadow_mask=latent_shadow_mask(shadows, frame.alpha, shape[1:]),
            guidance_mask=resized_planes(frame.alpha, shape[1:], self.antialias_guidance_mask),
            beta=sampling.beta,
            gamma=sampling.gamma,
        )

    def draw(
        self,
        frame: Frame,
        shadows: Tensor,
        sampling: Sampling,
        generator: torch.Generator | None = None,
        condition: Callable[[Frame, Tensor], Tensor] | None = None,
    ) -> Tensor:
        """The sampler's pictures (L, 3, H, W). A baseline may bring its own generator and conditioning."""
        if sampling.gamma == 1:
            shadows = shadows[:, :1]  # the negative branch could not change the result
        latents = sample(
            self.model.denoiser((condition or self.condition)(frame, shadows.flatten(0, 1))),
            self.model.scheduler,
            self.guidance(frame, shadows, sampling),
            steps=sampling.steps,
            generator=generator or seeded(sampling.seed),
            reuse_blend_noise=self.reuse_blend_noise,
        )
        return self.decode(latents)

    def draw_unguided(self, conditioning: Tensor, sampling: Sampling) -> Tensor:
        """Pictures from the same initial noise as `draw`, with no blending and no guidance."""
        return self.decode(self.model.generate(conditioning, sampling.steps, seeded(sampling.seed)))

    def draw_unshadowed(self, frame: Frame, shadows: Tensor, sampling: Sampling) -> Tensor:
        positive = shadows[:, 0] if self.unshadowed_per_light else shadows[:1, 0]
        return self.batched(
            lambda batch: self.draw_unguided(self.condition_unshadowed(frame, batch), sampling), positive
        )

    def cleaned(self, frame: Frame, pictures: Tensor, sampling: Sampling) -> Tensor:
        if not sampling.denoise:
            return pictures
        maps = overlay(frame)
        return open_image_denoise(pictures, maps.albedo, maps.normals)

    def finish(
        self, frame: Frame, shadows: Tensor, pictures: Tensor, unshadowed: Tensor, sampling: Sampling
    ) -> Rendering:
        pictures, unshadowed = (self.cleaned(frame, x, sampling) for x in (pictures, unshadowed))
        matte = grow(frame.alpha)
        gains = colour_balance(unshadowed, frame.background, 1 - matte)
        return separate(pictures, unshadowed, gains, matte, near_shadow(shadows[:, 0], frame.alpha))
