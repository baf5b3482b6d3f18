"""VGG16's features, for the shader's perceptual loss and for LPIPS."""

from functools import cache

import torch
import torch.nn.functional as F
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor

from spotlight.estimators.hub import loading

MODEL = "timm/vgg16.tv_in1k"
STAGES = ((0, 2), (5, 7), (10, 12, 14), (17, 19, 21), (24, 26, 28))  # the convolutions' numbers in that checkpoint
MEAN, SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # ImageNet's


def vgg_features(pictures: Tensor, stages: int = len(STAGES)) -> list[Tensor]:
    """The last activation of each stage, for (B, 3, H, W) pictures in [0, 1]."""
    weights, features = _weights(pictures.device), list[Tensor]()
    x = (pictures - pictures.new_tensor(MEAN).view(3, 1, 1)) / pictures.new_tensor(SPREAD).view(3, 1, 1)
    for layers in STAGES[:stages]:
        x = F.max_pool2d(x, 2) if features else x.contiguous(memory_format=torch.channels_last)
        for layer in layers:
            x = F.relu(F.conv2d(x, weights[f"features.{layer}.weight"], weights[f"features.{layer}.bias"], padding=1))
        features.append(x)
    return features


@cache
def _weights(device: torch.device) -> dict[str, Tensor]:
    with loading(MODEL, "The perceptual loss and LPIPS need it; go without them, or connect to the hub."):
        tensors = load_file(hf_hub_download(MODEL, "model.safetensors"))
    return {name: value.to(device) for name, value in tensors.items() if name.startswith("features.")}
