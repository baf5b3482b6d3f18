"""Depth from ZoeDepth, or from another model that `transformers` loads."""

from functools import lru_cache
from typing import Any, Literal

import cv2
import numpy as np
import torch

from shadows.errors import InputError
from spotlight.imaging.planes import as_planes, reframed
from spotlight.imaging.resizing import resized
from spotlight.networks import zoedepth
from spotlight.networks.hub import pretrained, processor_of

_PIXELS = 384 * 512  # what ZoeDepth was trained at
_SHIFT = 0.5  # of those pixels, by which its half-size depth lies down and to the right
_FAR_TO_NEAR = 8  # a relative model gives disparity up to a shift; this ratio of depths stands in for it


def estimate_depth(srgb: np.ndarray, name: str, device: torch.device) -> np.ndarray:
    """(H, W) depth along the view axis, of an (H, W, 3) picture in [0, 1]."""
    return _estimate((srgb.clip(0, 1) * 255 + 0.5).astype(np.uint8).tobytes(), srgb.shape, name, device).copy()


def is_metric(name: str, device: torch.device) -> bool:
    """Whether its depth is in metres."""
    return name == zoedepth.MODEL or _output_of(_model(name, device).config) == "depth"


@lru_cache(maxsize=8)  # people try many objects and placements in one background
def _estimate(levels: bytes, shape: tuple[int, ...], name: str, device: torch.device) -> np.ndarray:
    # Models keep the aspect and pad by reflection, which fails on a sliver and is slow on a panorama.
    height, width = shape[:2]
    size = (max(width, height // 2, 64), max(height, width // 2, 64))
    picture = resized(np.frombuffer(levels, np.uint8).reshape(shape).copy(), *size)
    values = _by_zoedepth(picture, device) if name == zoedepth.MODEL else _by_stock(picture, name, device)
    return resized(np.maximum(values, 1e-3), width, height)


def _by_zoedepth(picture: np.ndarray, device: torch.device) -> np.ndarray:
    across, down = _padding(picture)
    padded = cv2.copyMakeBorder(picture, down, down, across, across, cv2.BORDER_REFLECT_101)
    sides = np.array(padded.shape[1::-1])
    size = (sides * (_PIXELS / sides.prod()) ** 0.5 / zoedepth.STEP).round().clip(1).astype(int) * zoedepth.STEP
    depth = zoedepth.metres(as_planes(resized(padded, *size.tolist())).to(device) / 255).cpu().numpy()
    corner, (height, width) = -np.array([across, down]) - _SHIFT * sides / size, picture.shape[:2]
    return reframed(depth, (*corner, *corner + sides), (0, 0, width, height), (width, height))


def _padding(picture: np.ndarray) -> tuple[int, int]:
    """ZoeDepth errs along the frame, so it is shown this much more on each side."""
    down, across = (int(3 * (side / 2) ** 0.5) for side in picture.shape[:2])
    return across, down


@torch.no_grad()
def _by_stock(picture: np.ndarray, name: str, device: torch.device) -> np.ndarray:
    model, processor = _model(name, device), processor_of(name, zoedepth.ALTERNATIVE)
    output, inputs = _output_of(model.config), processor(images=picture, return_tensors="pt")
    values = model(**inputs.to(device)).predicted_depth[0].float().cpu().numpy()
    if model.config.model_type == "zoedepth":  # its processor would need torchvision to take the padding off again
        (across, down), (height, width) = _padding(picture), picture.shape[:2]
        values = resized(values, width + 2 * across, height + 2 * down)[down:-down, across:-across]
    if output == "inverse depth":
        return 1 / values.clip(1e-4)
    if output == "disparity":
        return 1 / ((values - values.min()) / max(np.ptp(values), 1e-9) + 1 / (_FAR_TO_NEAR - 1))
    return values


def _model(name: str, device: torch.device) -> Any:
    return pretrained("AutoModelForDepthEstimation", name, device, zoedepth.ALTERNATIVE)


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
