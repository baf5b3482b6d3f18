"""Frozen DINOv2 features, which tell the shape network what kind of thing it is looking at."""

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


def dino_features(pictures: Tensor) -> Tensor:
    """(B, 3, H, W) sRGB to (B, 384, 16, 16)."""
    model = Part(hub_weights(MODEL, pictures.device, ALTERNATIVE, quick=("encoder.",)))
    pixels = normalised(F.interpolate(pictures, (PATCH * PATCHES,) * 2, mode="bicubic"))
    places = model["embeddings.position_embeddings"]
    grid = F.interpolate(places[:, 1:].mT.unflatten(2, (TRAINED_PATCHES, -1)), (PATCHES, PATCHES), mode="bicubic")
    first = (model["embeddings.cls_token"] + places[:, :1]).expand(len(pixels), -1, -1)
    with quick_inference(pictures.device):
        patches = F.conv2d(pixels, *model.pair("embeddings.patch_embeddings.projection"), stride=PATCH) + grid
        x = torch.cat([first, patches.flatten(2).mT], 1)
        for layer in (model / f"encoder.layer.{index}" for index in range(LAYERS)):
            tokens, own = layer.norm("norm1", x), layer / "attention.attention"
            mixed = attended(own.linear("query", tokens), own.linear("key", tokens), own.linear("value", tokens), HEADS)
            x = x + layer["layer_scale1.lambda1"] * layer.linear("attention.output.dense", mixed)
            x = x + layer["layer_scale2.lambda1"] * layer.stack(("mlp.fc1", "mlp.fc2"), layer.norm("norm2", x), F.gelu)
    return model.norm("layernorm", x)[:, 1:].mT.unflatten(2, (PATCHES, PATCHES))
