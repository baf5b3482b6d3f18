"""VGG16's features, for the shader's perceptual loss and for LPIPS."""

import torch
import torch.nn.functional as F
from torch import Tensor

from spotlight.networks.hub import hub_weights
from spotlight.networks.imagenet import normalised

MODEL = "timm/vgg16.tv_in1k"
STAGES = ((0, 2), (5, 7), (10, 12, 14), (17, 19, 21), (24, 26, 28))  # the convolutions' numbers in that checkpoint
_ALTERNATIVE = "The perceptual loss and LPIPS need it; go without them, or connect to the hub."


def vgg_features(pictures: Tensor, stages: int = len(STAGES)) -> list[Tensor]:
    """The last activation of each stage, for (B, 3, H, W) pictures in [0, 1]."""
    weights, features = hub_weights(MODEL, pictures.device, _ALTERNATIVE), list[Tensor]()
    x = normalised(pictures)
    for layers in STAGES[:stages]:
        x = F.max_pool2d(x, 2) if features else x.contiguous(memory_format=torch.channels_last)
        for layer in layers:
            x = F.relu(F.conv2d(x, weights[f"features.{layer}.weight"], weights[f"features.{layer}.bias"], padding=1))
        features.append(x)
    return features
