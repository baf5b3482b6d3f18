"""SAM 2.1 (Ravi et al. 2024), run straight from its weights: a picture's encoding, and the masks for a prompt."""

import math
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from spotlight.networks.hiera import stage_maps
from spotlight.networks.hub import hub_weights
from spotlight.networks.imagenet import normalised
from spotlight.networks.part import Part, attended
from spotlight.networks.runtime import quick_inference

MODEL = "facebook/sam2.1-hiera-tiny"
ALTERNATIVE = "Pass mask= to mark the object with no download."
INPUT, OUTPUT, CELLS = 1024, 256, 64
HEADS = 8
DECODER_EPS = 1e-5
_HEAD = ("proj_in", "layers.0", "proj_out")


@dataclass(frozen=True, eq=False)
class Encoding:
    """Each of the 64×64 cells is a row, which holds its own 2×2 and 4×4 finer cells."""

    cells: Tensor  # (1, N, 256)
    places: Tensor  # (1, N, 256)
    fine: Tensor  # (N, 4, 64)
    finest: Tensor  # (N, 4, 4, 32)


def encoded(picture: Tensor) -> Encoding:
    """`picture` is (3, 1024, 1024) sRGB."""
    model = _model(picture.device)

    def lateral(stage: int, then: str | None = None) -> Tensor:
        """Two 1×1 convolutions in a row are one."""
        weight, bias = model.pair(f"vision_encoder.neck.convs.{3 - stage}")
        if then is not None:
            second, added = model.pair(f"mask_decoder.{then}")
            weight, bias = second.flatten(1) @ weight.flatten(1), second.flatten(1) @ bias + added
        with quick_inference(picture.device):
            return F.linear(maps[stage], weight.flatten(1), bias)

    with quick_inference(picture.device):
        maps = stage_maps(model / "vision_encoder.backbone", normalised(picture))
    cells = lateral(2).float() + lateral(3).repeat_interleave(2, 0).repeat_interleave(2, 1)
    cells = cells.flatten(0, 1) + model["no_memory_embedding"] + model["prompt_encoder.no_mask_embed.weight"]
    steps = (torch.arange(CELLS, device=picture.device) + 0.5) / CELLS
    places = _waves(model / "shared_image_embedding", torch.stack(torch.meshgrid(steps, steps, indexing="xy"), -1))
    fine = lateral(1, "conv_s1").view(CELLS, 2, CELLS, 2, -1).transpose(1, 2)
    finest = lateral(0, "conv_s0").view(CELLS, 2, 2, CELLS, 2, 2, -1).permute(0, 3, 1, 4, 2, 5, 6)
    count = CELLS**2
    return Encoding(cells, places.view(1, count, -1), fine.reshape(count, 4, -1), finest.reshape(count, 4, 4, -1))


def masks(encoding: Encoding, points: Tensor | None, box: Tensor | None) -> tuple[Tensor, Tensor]:
    """(3, 256, 256) logits and their (3,) qualities. (N, 2) points on a thing and the box round it are fractions."""
    device = encoding.cells.device
    decoder, prompts = _model(device) / "mask_decoder", _model(device) / "prompt_encoder"
    tokens = [decoder[f"{name}.weight"] for name in ("obj_score_token", "iou_token", "mask_tokens")]
    for given, kinds in ((points, slice(1, 2)), (box, slice(2, 4))):
        if given is not None:
            waves = _waves(prompts / "shared_embedding", given.view(-1, 2) + 0.5 / INPUT)
            tokens.append(waves + prompts["point_embed.weight"][kinds])
    tokens.append(prompts["not_a_point_embed.weight"])

    def doubled(name: str, x: Tensor) -> Tensor:
        """A transposed 2×2 convolution, which gives each cell its four."""
        weight, bias = decoder.pair(name)
        return F.linear(x, weight.permute(2, 3, 1, 0).flatten(0, 2), bias.repeat(4)).unflatten(-1, (4, -1))

    with quick_inference(device):
        answers, cells = _exchanged(decoder / "transformer", torch.cat(tokens)[None], encoding)
        fine = F.gelu(decoder.norm("upscale_layer_norm", doubled("upscale_conv1", cells).add_(encoding.fine).float()))
        finest = F.gelu(doubled("upscale_conv2", fine).add_(encoding.finest))
        heads = [(decoder / f"output_hypernetworks_mlps.{i}").stack(_HEAD, answers[2 + i], F.relu) for i in (1, 2, 3)]
        logits = (torch.stack(heads) @ finest.flatten(0, 2).T).view(3, CELLS, CELLS, 2, 2, 2, 2)
        qualities = (decoder / "iou_prediction_head").stack(_HEAD, answers[1], F.relu)[1:].float().sigmoid()
    return logits.permute(0, 1, 3, 5, 2, 4, 6).reshape(3, OUTPUT, OUTPUT).float(), qualities


def _exchanged(transformer: Part, asked: Tensor, encoding: Encoding) -> tuple[Tensor, Tensor]:
    """The prompt's tokens and the picture's cells, after each has attended to the other."""

    def attention(part: Part, *inputs: Tensor) -> Tensor:
        query, key, value = (part.linear(f"{name}_proj", x) for name, x in zip("qkv", inputs, strict=True))
        return part.linear("o_proj", attended(query, key, value, HEADS))

    tokens, cells = asked, encoding.cells
    for index in range(2):
        layer, placed = transformer / f"layers.{index}", cells + encoding.places
        if index == 0:
            tokens = attention(layer / "self_attn", tokens, tokens, tokens).float()
        else:
            tokens = tokens + attention(layer / "self_attn", tokens + asked, tokens + asked, tokens)
        tokens = layer.norm("layer_norm1", tokens, DECODER_EPS)
        tokens = tokens + attention(layer / "cross_attn_token_to_image", tokens + asked, placed, cells)
        tokens = layer.norm("layer_norm2", tokens, DECODER_EPS)
        tokens = tokens + layer.stack(("mlp.proj_in", "mlp.proj_out"), tokens, F.relu)
        tokens = layer.norm("layer_norm3", tokens, DECODER_EPS)
        cells = cells + attention(layer / "cross_attn_image_to_token", placed, tokens + asked, tokens)
        cells = layer.norm("layer_norm4", cells, DECODER_EPS)
    last = attention(transformer / "final_attn_token_to_image", tokens + asked, cells + encoding.places, cells)
    return transformer.norm("layer_norm_final_attn", tokens + last, DECODER_EPS)[0], cells[0]


def _waves(part: Part, places: Tensor) -> Tensor:
    """The Fourier features of (..., 2) fractions."""
    angles = (2 * places - 1) @ part["positional_embedding"] * (2 * math.pi)
    return torch.cat([angles.sin(), angles.cos()], -1)


def _model(device: torch.device) -> Part:
    return Part(hub_weights(MODEL, device, ALTERNATIVE, quick=("vision_encoder.backbone.blocks.",)))
