"""Frozen DINOv2 features, which tell our small networks what kind of thing they are looking at."""

import torch
import torch.nn.functional as F
from torch import Tensor

from spotlight.networks.hub import hub_weights
from spotlight.networks.imagenet import normalised
from spotlight.networks.part import Part, attended
from spotlight.networks.runtime import quick_inference

MODEL = "facebook/dinov2-small"
ALTERNATIVE = "Pass flat_ground=True (--flat-ground), and mask= for a photo, to work with no download."
CHANNELS, HEADS, LAYERS = 384, 6, 12
PATCH, PATCHES, TRAINED_PATCHES = 14, 16, 37
MIDDLE_LAYERS = 9, 6  # the last ones know what a thing is, and have forgotten which way it faces and how it is lit
MIDDLE_CHANNELS = CHANNELS * len(MIDDLE_LAYERS)


def middle_features(pictures: Tensor, patches: int, pretrained: bool = True) -> Tensor:
    """Without `pretrained` they are zeros, and nothing is downloaded."""
    if not pretrained:
        return pictures.new_zeros(len(pictures), MIDDLE_CHANNELS, 1, 1)
    return dino_features(pictures, MIDDLE_LAYERS, patches)


def dino_features(pictures: Tensor, layers: tuple[int, ...] = (LAYERS,), patches: int = PATCHES) -> Tensor:
    """(B, 3, H, W) sRGB to (B, 384 for each layer, patches, patches)."""
    model = Part(hub_weights(MODEL, pictures.device, ALTERNATIVE, quick=("encoder.",)))
    pixels = normalised(F.interpolate(pictures, (PATCH * patches,) * 2, mode="bicubic"))
    places = model["embeddings.position_embeddings"]
    grid = F.interpolate(places[:, 1:].mT.unflatten(2, (TRAINED_PATCHES, -1)), (patches, patches), mode="bicubic")
    first = (model["embeddings.cls_token"] + places[:, :1]).expand(len(pixels), -1, -1)
    with quick_inference(pictures.device):
        cells = F.conv2d(pixels, *model.pair("embeddings.patch_embeddings.projection"), stride=PATCH) + grid
        states = [x := torch.cat([first, cells.flatten(2).mT], 1)]
        for layer in (model / f"encoder.layer.{index}" for index in range(max(layers))):
            tokens, own = layer.norm("norm1", x), layer / "attention.attention"
            mixed = attended(own.linear("query", tokens), own.linear("key", tokens), own.linear("value", tokens), HEADS)
            x = x + layer["layer_scale1.lambda1"] * layer.linear("attention.output.dense", mixed)
            x = x + layer["layer_scale2.lambda1"] * layer.stack(("mlp.fc1", "mlp.fc2"), layer.norm("norm2", x), F.gelu)
            states.append(x)
    tokens = torch.cat([model.norm("layernorm", states[layer][:, 1:]) for layer in layers], 2)
    return tokens.mT.unflatten(2, (patches, patches))
