"""Time a large backbone against a plain eager diffusers loop that does the same work in the same precision."""

import copy
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from shadows.errors import InputError
from spotlight.backbones.large.frame import Frame
from spotlight.backbones.large.rendering import Rendering
from spotlight.backbones.latent_model import LatentBackbone, Sampling
from spotlight.backbones.rgbx import RgbX
from spotlight.backbones.zerocomp import ZeroComp
from spotlight.diffusion.guidance import Guidance, blend, guide
from spotlight.diffusion.pretrained.model import LatentModel, Runtime
from spotlight.diffusion.pretrained.network import Network
from spotlight.diffusion.sampler import seeded
from spotlight.diffusion.schedule import make_scheduler
from spotlight.evaluation.random_models import Architecture, StockModels, random_models, random_sweep

BACKBONES: dict[str, type[ZeroComp] | type[RgbX]] = {"zerocomp": ZeroComp, "rgbx": RgbX}


@dataclass(frozen=True)
class Timing:
    """Seconds are for the whole sweep: the median of the repeats, after one run to warm up."""

    seconds: float
    plain_seconds: float
    warm_up_seconds: float  # includes compilation
    peak_gigabytes: float | None  # of CUDA memory, weights included
    largest_difference: float  # between the two loops' composites, which are in [0, 1]

    @property
    def speedup(self) -> float:
        return self.plain_seconds / self.seconds


def time_backbone(
    name: str,
    runtime: Runtime,
    *,
    lights: int = 8,
    steps: int | None = None,
    size: int = 512,
    repeats: int = 3,
    architecture: Architecture | None = None,
) -> Timing:
    """Time a sweep on random weights, by default at full size. Neither side is timed on encoding the prompt."""
    if name not in BACKBONES:
        raise InputError(f"There is no large backbone called {name!r}. Choose {' or '.join(BACKBONES)}.")
    if min(lights, repeats) < 1:
        raise InputError(f"lights is {lights} and repeats is {repeats}. Use 1 or more for both.")
    stock = random_models(architecture or Architecture(), with_controlnet=name == "zerocomp")
    own = copy.deepcopy(stock)
    model = LatentModel(own.vae, Network(own.unet, own.prompt, own.controlnet), make_scheduler(), runtime)
    backbone = BACKBONES[name](model)
    sampling = backbone.defaults if steps is None else replace(backbone.defaults, steps=steps)
    frame, shadows = backbone.checked(*random_sweep(size, lights))

    def measure(render: Callable[[Frame, Tensor, Sampling], Rendering]) -> tuple[list[float], Tensor]:
        seconds = []
        for _ in range(1 + repeats):
            start = time.perf_counter()
            composite = render(frame, shadows, sampling).composite(frame.background).cpu()  # waits for the device
            seconds.append(time.perf_counter() - start)
        return seconds, composite

    on_cuda = model.device.type == "cuda"
    if on_cuda:
        torch.cuda.reset_peak_memory_stats(model.device)
    (warm_up, *seconds), composite = measure(backbone.render)
    peak = torch.cuda.max_memory_allocated(model.device) / 1e9 if on_cuda else None
    (_, *plain_seconds), plain_composite = measure(PlainLoop(backbone, stock).render)
    difference = float((composite - plain_composite).abs().max())
    return Timing(statistics.median(seconds), statistics.median(plain_seconds), warm_up, peak, difference)


class PlainLoop:
    """One light at a time on stock modules, stepped by the scheduler. What surrounds the loop is the backbone's own."""

    def __init__(self, backbone: LatentBackbone, stock: StockModels) -> None:
        self.backbone, self.stock, self.device, self.dtype = (
            backbone,
            stock,
            backbone.model.device,
            backbone.model.dtype,
        )
        torch.nn.ModuleList(filter(None, [stock.unet, stock.controlnet])).eval().to(self.device, self.dtype)
        self.prompt = stock.prompt.to(self.device, self.dtype)

    @torch.no_grad()
    def render(self, frame: Frame, shadows: Tensor, sampling: Sampling) -> Rendering:
        backbone, pictures, unshadowed = self.backbone, [], list[Tensor]()
        for pair in shadows:
            guidance = backbone.guidance(frame, pair[None], sampling)
            pictures.append(self._draw(frame, backbone.condition(frame, pair), sampling, guidance))
            if backbone.unshadowed_per_light or not unshadowed:
                unshadowed.append(self._draw(frame, backbone.condition_unshadowed(frame, pair[:1]), sampling, None))
        return backbone.finish(frame, shadows, torch.cat(pictures), torch.cat(unshadowed), sampling)

    def _draw(self, frame: Frame, conditioning: Tensor, sampling: Sampling, guidance: Guidance | None) -> Tensor:
        scheduler, generator = make_scheduler(), seeded(sampling.seed)
        scheduler.set_timesteps(sampling.steps)
        shape = self.backbone.model.latent_shape(frame.alpha)
        noises = [torch.randn(1, *shape, generator=generator).to(self.device) for _ in range(sampling.steps)]
        latents, conditioning = noises[0].repeat(len(conditioning), 1, 1, 1), conditioning.to(self.dtype)
        for step, timestep in enumerate(scheduler.timesteps, start=1):
            v = self._predict(latents.to(self.dtype), timestep, conditioning).float()
            if guidance is not None:
                v = guide(v[:1], v[1:], guidance.guidance_mask, guidance.gamma)
            latents = scheduler.step(v, timestep, latents).prev_sample
            if guidance is not None and step < sampling.steps:
                noise = noises[1 if self.backbone.reuse_blend_noise else step]
                target = scheduler.add_noise(guidance.blend_target[0], noise, timestep)
                latents = blend(latents, target, guidance.shadow_mask[0], guidance.beta)
        return self.backbone.decode(latents[:1])

    def _predict(self, latents: Tensor, timestep: Tensor, conditioning: Tensor) -> Tensor:
        unet, controlnet, prompt = self.stock.unet, self.stock.controlnet, self.prompt.expand(len(latents), -1, -1)
        if controlnet is None:
            return unet(torch.cat([latents, conditioning], dim=1), timestep, prompt).sample
        down, middle = controlnet(latents, timestep, prompt, conditioning, return_dict=False)
        residuals = {"down_block_additional_residuals": down, "mid_block_additional_residual": middle}
        return unet(latents, timestep, prompt, **residuals).sample
