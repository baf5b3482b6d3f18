"""The noise schedule: a diffusers DDIM scheduler, read but never changed, so that threads can share it."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from diffusers import DDIMScheduler
from torch import Tensor

from shadows.errors import InputError

STABLE_DIFFUSION_2_1 = {
    "beta_schedule": "scaled_linear",
    "beta_start": 0.00085,
    "beta_end": 0.012,
    "prediction_type": "v_prediction",
    "clip_sample": False,
    "set_alpha_to_one": False,
}


def make_scheduler(config: Mapping[str, Any] = STABLE_DIFFUSION_2_1) -> DDIMScheduler:
    """DDIM from a checkpoint's scheduler config, with the two settings that such files lack: start from pure noise."""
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


def noise_levels(scheduler: DDIMScheduler, steps: int) -> list[NoiseLevel]:
    """The `steps` levels that the network sees, then the level of the result."""
    most = scheduler.config.num_train_timesteps
    if not 1 <= steps <= most:
        raise InputError(f"steps is {steps}. Use a whole number from 1 to {most}.")
    spaced = copy.copy(scheduler)
    spaced.set_timesteps(steps)
    timesteps = spaced.timesteps.tolist()[:steps]  # rounding gives some step counts one timestep too many
    powers = [*scheduler.alphas_cumprod[timesteps].tolist(), float(scheduler.final_alpha_cumprod)]
    return [NoiseLevel(t, power**0.5, (1 - power) ** 0.5) for t, power in zip([*timesteps, 0], powers, strict=True)]


def ddim_step(latents: Tensor, v: Tensor, level: NoiseLevel, following: NoiseLevel) -> Tensor:
    """`DDIMScheduler.step`, except that it lands on the next timestep even if the step count does not divide 1000."""
    return following.mix(level.signal * latents - level.noise * v, level.signal * v + level.noise * latents)
