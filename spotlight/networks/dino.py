"""Frozen DINOv2 features, which tell the shape network what kind of thing it is looking at."""

import torch
import torch.nn.functional as F
from torch import Tensor

from spotlight.estimators.hub import pretrained
from spotlight.runtime import fast_precision

MODEL = "facebook/dinov2-small"
CHANNELS = 384
PATCHES = 16


@torch.no_grad()
def dino_features(pictures: Tensor) -> Tensor:
    """(B, 3, H, W) sRGB to (B, 384, 16, 16)."""
    mean, spread = pictures.new_tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
    pixels = (F.interpolate(pictures, (14 * PATCHES,) * 2, mode="bicubic") - mean) / spread
    alternative = "Pass flat_ground=True (--flat-ground) to work with no download."
    model = pretrained("AutoModel", MODEL, pictures.device, alternative)
    with fast_precision(pictures.device):
        tokens = model(pixel_values=pixels).last_hidden_state[:, 1:]
    return tokens.float().transpose(1, 2).unflatten(2, (PATCHES, PATCHES))
