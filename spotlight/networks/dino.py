"""Frozen DINOv2 features, which tell the shape network what kind of thing it is looking at.

It is run straight from its weights: importing `transformers` would double the time of a command on a cutout.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from spotlight.networks.hub import hub_weights
from spotlight.networks.imagenet import normalised
from spotlight.networks.precision import quick_inference

MODEL = "facebook/dinov2-small"
ALTERNATIVE = "Pass flat_ground=True (--flat-ground), and mask= for a photo, to work with no download."
CHANNELS, HEADS, LAYERS = 384, 6, 12
PATCH, PATCHES, TRAINED_PATCHES = 14, 16, 37


def dino_features(pictures: Tensor) -> Tensor:
    """(B, 3, H, W) sRGB to (B, 384, 16, 16)."""
    weights = hub_weights(MODEL, pictures.device, ALTERNATIVE)

    def pair(name: str) -> tuple[Tensor, Tensor]:
        return weights[f"{name}.weight"], weights[f"{name}.bias"]

    def norm(x: Tensor, name: str) -> Tensor:
        return F.layer_norm(x, (CHANNELS,), *pair(name), eps=1e-6)

    pixels = normalised(F.interpolate(pictures, (PATCH * PATCHES,) * 2, mode="bicubic"))
    places = weights["embeddings.position_embeddings"]
    grid = F.interpolate(places[:, 1:].mT.unflatten(2, (TRAINED_PATCHES, -1)), (PATCHES, PATCHES), mode="bicubic")
    first = (weights["embeddings.cls_token"] + places[:, :1]).expand(len(pixels), -1, -1)
    with quick_inference(pictures.device):
        patches = F.conv2d(pixels, *pair("embeddings.patch_embeddings.projection"), stride=PATCH) + grid
        x = torch.cat([first, patches.flatten(2).mT], 1)
        for layer in (f"encoder.layer.{index}" for index in range(LAYERS)):
            tokens = norm(x, f"{layer}.norm1")
            query, key, value = (
                F.linear(tokens, *pair(f"{layer}.attention.attention.{name}")).unflatten(2, (HEADS, -1)).transpose(1, 2)
                for name in ("query", "key", "value")
            )
            mixed = F.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2)
            x = x + weights[f"{layer}.layer_scale1.lambda1"] * F.linear(mixed, *pair(f"{layer}.attention.output.dense"))
            hidden = F.gelu(F.linear(norm(x, f"{layer}.norm2"), *pair(f"{layer}.mlp.fc1")))
            x = x + weights[f"{layer}.layer_scale2.lambda1"] * F.linear(hidden, *pair(f"{layer}.mlp.fc2"))
    return norm(x, "layernorm")[:, 1:].mT.unflatten(2, (PATCHES, PATCHES))
