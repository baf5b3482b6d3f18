"""Depth from a `transformers` depth model."""

from functools import lru_cache
from typing import Any, Literal

import numpy as np
import torch

from shadows.errors import InputError
from spotlight.estimators import zoedepth
from spotlight.imaging.resizing import resized
from spotlight.networks.hub import pretrained, processor_of
from spotlight.networks.precision import make_quick
from spotlight.options import BackgroundOptions, table

DEFAULT_MODEL: str = table(BackgroundOptions)["depth_model"].default
_ALTERNATIVE = "Pass flat_ground=True (--flat-ground) to work with no download, or give depth=."
_FAR_TO_NEAR = 8  # a relative model gives disparity up to a shift; this ratio of depths stands in for it


def estimate_depth(srgb: np.ndarray, name: str, device: torch.device) -> np.ndarray:
    """(H, W) depth along the view axis, of an (H, W, 3) picture in [0, 1]."""
    return _estimate((srgb.clip(0, 1) * 255 + 0.5).astype(np.uint8).tobytes(), srgb.shape, name, device).copy()


def is_metric(name: str, device: torch.device) -> bool:
    """Whether its depth is in metres."""
    return name == DEFAULT_MODEL or _output_of(_model(name, device).config) == "depth"


def _model(name: str, device: torch.device) -> Any:
    return pretrained("AutoModelForDepthEstimation", name, device, _ALTERNATIVE, _tune)


@lru_cache(maxsize=8)  # people try many objects and placements in one background
def _estimate(levels: bytes, shape: tuple[int, ...], name: str, device: torch.device) -> np.ndarray:
    model, processor = _model(name, device), processor_of(name, _ALTERNATIVE)
    # Processors keep the aspect and pad by reflection, which fails on a sliver and is slow on a panorama.
    height, width = shape[:2]
    size = (max(width, height // 2, 64), max(height, width // 2, 64))
    picture = resized(np.frombuffer(levels, np.uint8).reshape(shape).copy(), *size)
    with torch.no_grad():
        if model.config.model_type == "zoedepth":
            values = zoedepth.depth_of(picture, model, processor, device)
        else:
            inputs = processor(images=picture, return_tensors="pt").to(device)
            values = model(**inputs).predicted_depth[0].float().cpu().numpy()
    if (output := _output_of(model.config)) == "inverse depth":
        values = 1 / values.clip(1e-4)
    elif output == "disparity":
        values = 1 / ((values - values.min()) / max(np.ptp(values), 1e-9) + 1 / (_FAR_TO_NEAR - 1))
    return resized(np.maximum(values, 1e-3), width, height)


def _output_of(config: Any) -> Literal["depth", "inverse depth", "disparity"]:
    """All call it `predicted_depth`. Inverse depth is right up to a scale; disparity has an unknown shift too."""
    match config.model_type:
        case "zoedepth" | "glpn" | "tipsv2_dpt":
            return "depth"
        case "depth_pro":
            return "inverse depth"
        case "depth_anything":
            return "depth" if config.depth_estimation_type == "metric" else "disparity"
        case "dpt":  # DINOv2's heads were trained on NYU's or KITTI's metres; the others are MiDaS
            return "depth" if getattr(config.backbone_config, "model_type", None) == "dinov2" else "disparity"
    raise InputError(
        f"depth_model is a {config.model_type} model, whose output is not known to be a picture's depth. "
        "Use ZoeDepth, Depth Anything, Depth Pro, DPT, GLPN or TIPSv2, or give depth=."
    )


def _tune(model: Any, device: torch.device) -> None:
    _output_of(model.config)
    if model.config.model_type == "zoedepth":
        zoedepth.streamline(model, device)
    elif getattr(model, "backbone", None):  # only the encoder: a head in bfloat16 bands the normals
        make_quick(model.backbone, device)
