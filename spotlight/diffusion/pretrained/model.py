"""A latent diffusion model on a device: its VAE, network and schedule. Float32 goes in and comes out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import torch
from diffusers import AutoencoderKL, ControlNetModel, DDIMScheduler, UNet2DConditionModel
from torch import Tensor, nn

from shadows.errors import InputError
from spotlight.diffusion.pretrained.checkpoints import Source, embed_prompts, load_module, load_scheduler
from spotlight.diffusion.pretrained.memory import OUT_OF_MEMORY
from spotlight.diffusion.pretrained.network import ConditionedNetwork, Network
from spotlight.diffusion.sampler import draw_noise, sample_unguided
from spotlight.diffusion.schedule import noise_levels


@dataclass(frozen=True)
class Runtime:
    """Where and how a large model runs."""

    device: torch.device | str = "cpu"
    dtype: torch.dtype | None = None  # float32 on a CPU, float16 elsewhere
    lights_per_batch: int | None = None  # 1 on a CPU, 8 elsewhere
    compile: bool = False  # torch.compile the network: a slow first call for each batch shape, so for long runs

    def __post_init__(self) -> None:
        if self.lights_per_batch is not None and self.lights_per_batch < 1:
            raise InputError(f"lights_per_batch is {self.lights_per_batch}. Use 1 or more.")


class LatentModel:
    def __init__(self, vae: AutoencoderKL, network: Network, scheduler: DDIMScheduler, runtime: Runtime) -> None:
        self.vae, self.network, self.scheduler = vae, network, scheduler
        self.device = torch.device(runtime.device)
        on_cpu = self.device.type == "cpu"
        self.dtype = runtime.dtype or (torch.float32 if on_cpu else torch.float16)
        self.lights_per_batch = runtime.lights_per_batch or (1 if on_cpu else 8)
        self.cell: int = 2 ** (len(vae.config.block_out_channels) - 1)  # pixels along one latent cell
        # Tensor cores want channels last, but the CPU's float32 group norm is inaccurate on it.
        layout = torch.channels_last if self.device.type == "cuda" else torch.contiguous_format
        modules = nn.ModuleList([vae, network]).eval().requires_grad_(False)
        try:
            modules.to(self.device, self.dtype, memory_format=layout)  # type: ignore[call-overload]
        except torch.OutOfMemoryError as error:
            raise InputError(OUT_OF_MEMORY) from error
        if runtime.compile:
            network.compile(dynamic=False)

    @classmethod
    def load(
        cls, source: Source, runtime: Runtime, prompts: Sequence[str] = ("",), controlnet: ControlNetModel | None = None
    ) -> Self:
        """Read a checkpoint folder by folder: its model_index.json may name classes that diffusers lacks."""
        scheduler, embeddings = load_scheduler(source), embed_prompts(source, prompts)
        network = Network(load_module(UNet2DConditionModel, source, "unet"), embeddings, controlnet)
        return cls(load_module(AutoencoderKL, source, "vae"), network, scheduler, runtime)

    def latent_shape(self, image: Tensor) -> tuple[int, int, int]:
        return self.vae.config.latent_channels, image.shape[-2] // self.cell, image.shape[-1] // self.cell

    def encode(self, images: Tensor, noise: Tensor | float = 0.0, scale: float | None = None) -> Tensor:
        """Latents (..., C, h, w) of images (..., 3, H, W) in [0, 1]: the posterior's mean, or its sample at `noise`."""
        posterior = self.vae.encode(self._as_input(2 * images.flatten(0, -4) - 1)).latent_dist
        mean, std = (x.float().unflatten(0, images.shape[:-3]) for x in (posterior.mean, posterior.std))
        return (scale or self.vae.config.scaling_factor) * (mean + std * noise)

    def decode(self, latents: Tensor) -> Tensor:
        """Images (B, 3, H, W) in [0, 1]."""
        images = self.vae.decode(self._as_input(latents / self.vae.config.scaling_factor)).sample.float()
        if not images.isfinite().all():
            raise InputError(f"The backbone gave NaN in {self.dtype}. Use float32, lower gamma, or check the weights.")
        return (images / 2 + 0.5).clamp(0, 1)

    def denoiser(self, conditioning: Tensor, prompt: int = 0) -> ConditionedNetwork:
        return ConditionedNetwork(self.network, self.network.embed(self._as_input(conditioning)), prompt)

    def generate(self, conditioning: Tensor, steps: int, generator: torch.Generator, prompt: int = 0) -> Tensor:
        """Latents from pure noise, with no blending and no guidance."""
        denoiser = self.denoiser(conditioning, prompt)
        rows, _, height, width = denoiser.embedded.shape
        latents = torch.empty(rows, self.vae.config.latent_channels, height, width, device=self.device)
        latents[:] = draw_noise(latents, generator)
        return sample_unguided(denoiser, latents, noise_levels(self.scheduler, steps))

    def _as_input(self, tensor: Tensor) -> Tensor:
        return tensor.to(self.device, self.dtype).contiguous()  # a permuted HWC array would be channels last
