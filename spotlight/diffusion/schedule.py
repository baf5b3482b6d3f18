"""Noise schedules, and the DDIM step along them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor

from shadows.errors import InputError

if TYPE_CHECKING:
    from diffusers import DDIMScheduler

STABLE_DIFFUSION_2_1: dict[str, Any] = {
    "beta_schedule": "scaled_linear",
    "beta_start": 0.00085,
    "beta_end": 0.012,
    "prediction_type": "v_prediction",
    "clip_sample": False,
    "set_alpha_to_one": False,
}


@dataclass(frozen=True, eq=False)
class Schedule:
    """All that we read of a `DDIMScheduler`, under its names."""

    alphas_cumprod: Tensor
    final_alpha_cumprod: float


def _own_schedule() -> Schedule:
    """What `make_scheduler()` holds. Importing diffusers for it would add a second to every start."""
    low, high = (STABLE_DIFFUSION_2_1[name] ** 0.5 for name in ("beta_start", "beta_end"))
    signal = np.cumprod(1 - np.linspace(low, high, 1000) ** 2) ** 0.5
    power = ((signal - signal[-1]) * signal[0] / (signal[0] - signal[-1])) ** 2
    return Schedule(torch.from_numpy(power).float(), float(power[0]))


SCHEDULE = _own_schedule()


def signal_and_noise(timesteps: Tensor) -> tuple[Tensor, Tensor]:
    """`SCHEDULE`'s levels (B, 1, 1, 1), on the device of `timesteps` (B,)."""
    power = _powers(timesteps.device)[timesteps].view(-1, 1, 1, 1)
    return power.sqrt(), (1 - power).sqrt()


@cache
def _powers(device: torch.device) -> Tensor:
    return SCHEDULE.alphas_cumprod.to(device)


def make_scheduler(config: Mapping[str, Any] = STABLE_DIFFUSION_2_1) -> DDIMScheduler:
    """DDIM from a checkpoint's scheduler config, with the two settings that such files lack: start from pure noise."""
    from diffusers import DDIMScheduler

    scheduler = DDIMScheduler.from_config(dict(config), timestep_spacing="trailing", rescale_betas_zero_snr=True)
    if (prediction := scheduler.config.prediction_type) != "v_prediction":
        raise InputError(f"The checkpoint predicts {prediction}, not v. Use a v-prediction model, not a '-base' one.")
    return scheduler


@dataclass(frozen=True)
class NoiseLevel:
    """A latent at `timestep` is signal * clean + noise * epsilon. Plain numbers keep the loop off the device."""

    timestep: int
    signal: float
    noise: float

    def mix(self, clean: Tensor, epsilon: Tensor) -> Tensor:
        return self.signal * clean + self.noise * epsilon


def noise_levels(scheduler: Schedule | DDIMScheduler, steps: int) -> list[NoiseLevel]:
    """The `steps` levels that the network sees, then the level of the result."""
    most = len(scheduler.alphas_cumprod)
    if not 1 <= steps <= most:
        raise InputError(f"steps is {steps}. Use a whole number from 1 to {most}.")
    # Diffusers' "trailing" spacing. Rounding gives some step counts one timestep too many.
    timesteps = (np.arange(most, 0, -most / steps).round().astype(int) - 1).tolist()[:steps]
    powers = [*scheduler.alphas_cumprod[timesteps].tolist(), float(scheduler.final_alpha_cumprod)]
    return [NoiseLevel(t, power**0.5, (1 - power) ** 0.5) for t, power in zip([*timesteps, 0], powers, strict=True)]


def ddim_step(latents: Tensor, v: Tensor, level: NoiseLevel, following: NoiseLevel) -> Tensor:
    """`DDIMScheduler.step`, except that it lands on the next timestep even if the step count does not divide 1000."""
    return following.mix(level.signal * latents - level.noise * v, level.signal * v + level.noise * latents)
