"""The one denoising loop. It keeps no state, and never reads a value back from the device."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from spotlight.diffusion.denoiser import Denoiser
from spotlight.diffusion.guidance import Guidance, blend, guide
from spotlight.diffusion.schedule import NoiseLevel, Schedule, ddim_step, noise_levels

if TYPE_CHECKING:
    from diffusers import DDIMScheduler

# Is shown each step's positive latents (L, C, h, w), and the clean ones that are predicted from them.
Watcher = Callable[[Tensor, Tensor], None]


def seeded(seed: int) -> torch.Generator:
    """A CPU generator, so that a seed means the same noise on every device."""
    return torch.Generator().manual_seed(seed)


def draw_noise(like: Tensor, generator: torch.Generator) -> Tensor:
    """One (C, h, w) draw for latents shaped (..., C, h, w). A batch shares it, so no row depends on the others."""
    return torch.randn(like.shape[-3:], generator=generator).to(like.device)


def sample(
    denoiser: Denoiser,
    scheduler: Schedule | DDIMScheduler,
    guidance: Guidance,
    *,
    steps: int,
    generator: torch.Generator,
    reuse_blend_noise: bool = False,
    temperature: float = 1.0,
    watch: Watcher | None = None,
) -> Tensor:
    """Run SpotLight for L lights and return their positive latents (L, C, h, w).

    `generator` gives the initial noise, then the blending noise: one draw a step, or one in all if it is reused.
    `temperature` scales every draw.
    """
    levels = noise_levels(scheduler, steps)
    target = guidance.blend_target

    def draw() -> Tensor:
        return temperature * draw_noise(target, generator)

    latents = draw().expand_as(target)
    blend_noise = [draw()] * (steps - 1) if reuse_blend_noise else [draw() for _ in range(steps - 1)]
    return _denoise(denoiser, latents, levels, guidance, blend_noise, watch)


def sample_unguided(denoiser: Denoiser, latents: Tensor, levels: Sequence[NoiseLevel]) -> Tensor:
    """Plain DDIM on `latents` (B, C, h, w), which are at the first of `levels`: `noise_levels(...)` or a tail of it."""
    return _denoise(denoiser, latents[:, None], levels)


@torch.no_grad()
def _denoise(
    denoiser: Denoiser,
    latents: Tensor,
    levels: Sequence[NoiseLevel],
    guidance: Guidance | None = None,
    blend_noise: Sequence[Tensor] = (),
    watch: Watcher | None = None,
) -> Tensor:
    lights, branches = latents.shape[:2]
    for index, (level, following) in enumerate(pairwise(levels)):
        timesteps = torch.full((lights * branches,), level.timestep, device=latents.device)
        predictions = denoiser.predict_v(latents.flatten(0, 1).contiguous(), timesteps).float().reshape(latents.shape)
        v = predictions[:, 0]
        if guidance is not None and branches == 2:
            v = guide(v, predictions[:, 1], guidance.guidance_mask, guidance.gamma)
        if watch:
            watch(latents[:, 0], level.mix(latents[:, 0], -v))
        latents = ddim_step(latents, v[:, None], level, following)
        if guidance is not None and index < len(blend_noise):
            noised_target = (level if guidance.lags else following).mix(guidance.blend_target, blend_noise[index])
            latents = blend(latents, noised_target, guidance.shadow_mask, guidance.beta)
    return latents[:, 0]
