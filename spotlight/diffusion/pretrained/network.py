"""A Stable Diffusion UNet, with or without a ControlNet, that computes what is constant across steps only once."""

from dataclasses import dataclass

import torch
from diffusers import ControlNetModel, UNet2DConditionModel
from diffusers.models.attention import BasicTransformerBlock
from diffusers.models.attention_processor import Attention
from torch import Tensor, nn
from torch.nn import functional

from shadows.errors import InputError


class FixedPromptAttention(nn.Module):
    """Cross-attention to prompts (P, tokens, D) known in advance. It is passed a prompt's index, not its embedding."""

    keys: Tensor
    values: Tensor

    def __init__(self, attention: Attention, prompts: Tensor) -> None:
        super().__init__()
        self.heads, self.to_query, self.to_output = attention.heads, attention.to_q, attention.to_out[0]
        self.register_buffer("keys", attention.to_k(prompts).detach())
        self.register_buffer("values", attention.to_v(prompts).detach())

    def forward(self, hidden_states: Tensor, encoder_hidden_states: int, attention_mask: None = None) -> Tensor:
        keys, values = (x[encoder_hidden_states].expand(len(hidden_states), -1, -1) for x in (self.keys, self.values))
        by_head = [
            x.unflatten(-1, (self.heads, -1)).transpose(1, 2) for x in (self.to_query(hidden_states), keys, values)
        ]
        return self.to_output(functional.scaled_dot_product_attention(*by_head).transpose(1, 2).flatten(2))


class Network(nn.Module):
    """Conditioning goes through the ControlNet, or else beside the latent. It rewires the modules that it is given."""

    def __init__(self, unet: UNet2DConditionModel, prompts: Tensor, controlnet: ControlNetModel | None = None) -> None:
        super().__init__()
        _check_fit(unet, prompts, controlnet)
        self.unet, self.controlnet = unet, controlnet
        self.embed: nn.Module = nn.Identity()
        self.conditioning_channels: int = unet.config.in_channels - unet.config.out_channels
        if controlnet is not None:
            self.embed, controlnet.controlnet_cond_embedding = controlnet.controlnet_cond_embedding, nn.Identity()
            self.conditioning_channels = controlnet.config.conditioning_channels
        for block in [module for module in self.modules() if isinstance(module, BasicTransformerBlock)]:
            block.attn2 = FixedPromptAttention(block.attn2, prompts)

    def forward(self, latents: Tensor, timesteps: Tensor, embedded: Tensor, prompt: int) -> Tensor:
        if self.controlnet is None:
            return self.unet(torch.cat([latents, embedded], dim=1), timesteps, prompt, return_dict=False)[0]
        down, middle = self.controlnet(latents, timesteps, prompt, embedded, return_dict=False)
        residuals = {"down_block_additional_residuals": down, "mid_block_additional_residual": middle}
        return self.unet(latents, timesteps, prompt, **residuals, return_dict=False)[0]


@dataclass(frozen=True)
class ConditionedNetwork:
    """The sampler's `Denoiser` for one batch."""

    network: Network
    embedded: Tensor  # the output of `network.embed`
    prompt: int

    def predict_v(self, latents: Tensor, timesteps: Tensor) -> Tensor:
        return self.network(latents.to(self.embedded.dtype), timesteps, self.embedded, self.prompt)


def _check_fit(unet: UNet2DConditionModel, prompts: Tensor, controlnet: ControlNetModel | None) -> None:
    if prompts.shape[-1] != unet.config.cross_attention_dim:
        raise InputError("The checkpoint's text encoder and UNet differ in width. Take both from one model.")
    if controlnet is None:
        return
    for key in ("in_channels", "block_out_channels", "layers_per_block", "cross_attention_dim"):
        ours, theirs = controlnet.config[key], unet.config[key]
        if torch.tensor(ours).tolist() != torch.tensor(theirs).tolist():  # a config holds tuples or lists
            raise InputError(f"The ControlNet has {key} {ours}, but its base has {theirs}. Use Stable Diffusion 2.1.")
    if controlnet.config.controlnet_conditioning_channel_order != "rgb":
        raise InputError("The ControlNet reverses its input channels, which ZeroComp does not. Pass a ZeroComp one.")
