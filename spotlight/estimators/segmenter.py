"""SAM 2.1: a picture is encoded once, and then answers many prompts."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch

from spotlight.imaging.planes import as_planes
from spotlight.networks.hub import pretrained
from spotlight.networks.imagenet import normalised
from spotlight.networks.precision import quick_inference

MODEL = "facebook/sam2.1-hiera-tiny"
INPUT = 1024
OUTPUT = 256


@dataclass(frozen=True, eq=False)
class Segment:
    logits: np.ndarray  # (256, 256), over the whole of what was encoded
    quality: float  # the model's own guess at its intersection over union

    @cached_property
    def mask(self) -> np.ndarray:
        return self.logits > 0

    @cached_property
    def stability(self) -> float:
        """Near 1 if the outline hardly depends on the threshold."""
        return float((self.logits > 1).sum() / max((self.logits > -1).sum(), 1))

    @property
    def certainty(self) -> float:
        return max(self.quality, 0.01) ** 0.5 * self.stability


class Segmenter:
    def __init__(self, srgb: np.ndarray, device: torch.device) -> None:
        """`srgb` is (1024, 1024, 3)."""
        self.model = pretrained("Sam2Model", MODEL, device, "Pass mask= to mark the object with no download.", _tune)
        self.device = device
        with quick_inference(device):
            self.embeddings = self.model.get_image_embeddings(normalised(as_planes(srgb).to(device))[None])

    def segments(self, points: np.ndarray | None = None, box: np.ndarray | None = None) -> list[Segment]:
        """Three readings of one prompt: (N, 2) points that all lie on a thing, a box round it, or both. Fractions."""
        prompts = {
            name: torch.tensor(value[None, None] * INPUT, dtype=torch.float32, device=self.device)
            for name, value in (("input_points", points), ("input_boxes", box))
            if value is not None
        }
        with quick_inference(self.device):
            answer = self.model(image_embeddings=self.embeddings, multimask_output=True, **prompts)
        logits, qualities = answer.pred_masks[0, 0].float().cpu().numpy(), answer.iou_scores.flatten().tolist()
        return [Segment(*each) for each in zip(logits, qualities, strict=True)]


def _tune(model: Any, device: torch.device) -> None:
    """The decoder reads its maps as rows of tokens, and takes three times as long unless they are stored so."""

    def as_rows(module: object, arguments: tuple, keywords: dict[str, Any]) -> tuple[tuple, dict[str, Any]]:
        maps = {name: keywords[name] for name in ("image_embeddings", "image_positional_embeddings")}
        rows = {name: each.contiguous(memory_format=torch.channels_last) for name, each in maps.items()}
        return arguments, keywords | rows

    model.mask_decoder.transformer.register_forward_pre_hook(as_rows, with_kwargs=True)
