"""LPIPS on VGG16 (Zhang et al., 2018). The packages that offer it all need torchvision."""

from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F

from shadows.files import decoding, existing_file
from spotlight.imaging.planes import as_planes
from spotlight.networks.vgg import STAGES, vgg_features


class Lpips:
    def __init__(self, heads: Path) -> None:
        """`heads` is the authors' `weights/v0.1/vgg.pth`: a weight for each channel of each stage."""
        with decoding(heads, "LPIPS weights for VGG"):
            tensors = torch.load(existing_file(heads), "cpu", weights_only=True)
            widths = zip(range(len(STAGES)), (64, 128, 256, 512, 512), strict=True)
            self.heads = [tensors[f"lin{stage}.model.1.weight"].view(width, 1, 1) for stage, width in widths]

    @torch.no_grad()
    def __call__(self, picture: np.ndarray, truth: np.ndarray) -> float:
        stages = vgg_features(torch.stack([as_planes(picture), as_planes(truth)]))
        differences = (F.normalize(features, dim=1).diff(dim=0)[0] for features in stages)
        return sum(float((head * each**2).sum(0).mean()) for head, each in zip(self.heads, differences, strict=True))
