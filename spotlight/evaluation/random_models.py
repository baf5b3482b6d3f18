"""The large backbones' networks with random weights, and a frame to run them on: enough to time them."""

from dataclasses import dataclass

import torch
from diffusers import AutoencoderKL, ControlNetModel, UNet2DConditionModel
from torch import Tensor

from spotlight.backbones.large.frame import Frame, Maps
from spotlight.backbones.rgbx import CONDITIONING_CHANNELS
from spotlight.diffusion.sampler import seeded


@dataclass(frozen=True)
class Architecture:
    """The defaults are Stable Diffusion 2.1's."""

    unet_widths: tuple[int, ...] = (320, 640, 1280, 1280)
    heads: tuple[int, ...] = (5, 10, 20, 20)
    vae_widths: tuple[int, ...] = (128, 256, 512, 512)
    control_widths: tuple[int, ...] = (16, 32, 96, 256)
    text_width: int = 1024
    layers: int = 2
    groups: int = 32


@dataclass(frozen=True)
class StockModels:
    """Diffusers' modules, unchanged."""

    vae: AutoencoderKL
    unet: UNet2DConditionModel
    controlnet: ControlNetModel | None
    prompt: Tensor  # (1, 77, text_width)


def random_models(architecture: Architecture, with_controlnet: bool) -> StockModels:
    """ZeroComp's networks, or without a ControlNet those of RGB-X inpainting."""
    shared = {"layers_per_block": architecture.layers, "norm_num_groups": architecture.groups}
    attending, vae_blocks = len(architecture.unet_widths) - 1, len(architecture.vae_widths)
    with torch.random.fork_rng(devices=[]):  # modules initialise themselves from the global generator
        torch.default_generator.manual_seed(0)
        unet = UNet2DConditionModel(
            in_channels=4 if with_controlnet else 4 + CONDITIONING_CHANNELS,
            block_out_channels=architecture.unet_widths,
            down_block_types=("CrossAttnDownBlock2D",) * attending + ("DownBlock2D",),
            up_block_types=("UpBlock2D",) + ("CrossAttnUpBlock2D",) * attending,
            attention_head_dim=architecture.heads,
            cross_attention_dim=architecture.text_width,
            use_linear_projection=True,
            upcast_attention=True,
            **shared,
        )
        vae = AutoencoderKL(
            block_out_channels=architecture.vae_widths,
            down_block_types=("DownEncoderBlock2D",) * vae_blocks,
            up_block_types=("UpDecoderBlock2D",) * vae_blocks,
            **shared,
        )
        controlnet = None
        if with_controlnet:
            controlnet = ControlNetModel.from_unet(
                unet, conditioning_channels=11, conditioning_embedding_out_channels=architecture.control_widths
            )
        return StockModels(vae, unet, controlnet, torch.randn(1, 77, architecture.text_width))


def random_sweep(size: int, lights: int) -> tuple[Frame, Tensor]:
    """A square object among maps of noise, and shadow pairs (lights, 2, 1, size, size) that circle it."""
    generator = seeded(0)

    def noise(channels: int) -> Tensor:
        return 0.1 + 0.8 * torch.rand(channels, size, size, generator=generator)

    alpha = torch.zeros(1, size, size)
    alpha[:, size // 3 : -size // 3, size // 3 : -size // 3] = 1
    behind, own = (Maps(2 + noise(1), 2 * noise(3) - 1, noise(3), noise(1), noise(1)) for _ in range(2))
    angles = torch.arange(lights) * 2 * torch.pi / lights
    offsets = (size / 4 * torch.stack([angles.cos(), angles.sin()], dim=1)).int().tolist()
    pairs = [torch.stack([alpha.roll((side * y, side * x), (1, 2)) for side in (1, -1)]) for y, x in offsets]
    return Frame(noise(3), behind, own, alpha), torch.stack(pairs)
