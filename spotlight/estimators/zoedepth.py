"""ZoeDepth as `transformers` builds it, rewired to give nearly the same depth in a third of the time."""

from functools import partial
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from spotlight.imaging.planes import reframed
from spotlight.networks.precision import make_quick

PIXELS = 384 * 512  # what it was trained at
SHIFT = 0.5  # input pixels by which the rewired model's depth lies down and to the right


def streamline(model: Any, device: torch.device) -> None:
    for module in model.modules():
        if hasattr(module, "relative_position_bias_table"):
            module.forward = partial(_position_bias, module)
    # Depth is only used smoothed, so the bins are weighed at half the resolution.
    model.relative_head.conv2.stride = (2, 2)
    model.to(memory_format=torch.channels_last)
    # The metric head stays in float32, or the normals would be banded.
    for part in (model.backbone, model.neck, model.relative_head):
        make_quick(part, device)


def depth_of(picture: np.ndarray, model: Any, processor: Any, device: torch.device) -> np.ndarray:
    """(H, W) metres, of an (H, W, 3) uint8 picture."""
    height, width = picture.shape[:2]
    # The processor pads by this much, and would need torchvision to take it off again.
    across, down = (int(3 * (side / 2) ** 0.5) for side in (width, height))
    padded = np.array([width + 2 * across, height + 2 * down])
    # Left alone, it gives a square picture a third more pixels, and a long one up to twice as many.
    size = ((padded * (PIXELS / padded.prod()) ** 0.5 / 32).round().clip(1) * 32).astype(int)
    wanted = {"width": int(size[0]), "height": int(size[1])}
    inputs = processor(images=picture, size=wanted, keep_aspect_ratio=False, return_tensors="pt").to(device)
    depth = model(**inputs).predicted_depth[0].cpu().numpy()
    corner = -np.array([across, down]) - SHIFT * padded / size
    return reframed(depth, (*corner, *corner + padded), (0, 0, width, height), (width, height))


def _position_bias(module: Any, window_size: tuple[int, int], *_: object, **__: object) -> Tensor:
    """BEiT's attention bias. It depends only on two patches' offset, so it is copied out in strides, not gathered."""
    (rows, columns), table = window_size, module.relative_position_bias_table
    trained = table[:-3].T.reshape(1, -1, *(2 * side - 1 for side in module.window_size))
    by_offset = F.interpolate(trained, (2 * rows - 1, 2 * columns - 1), mode="bilinear")[0]
    fast = torch.is_autocast_enabled(table.device.type)
    by_offset = by_offset.to(torch.bfloat16 if fast else table.dtype).flip(1, 2)
    by_column = by_offset.unfold(2, columns, 1).flip(2).transpose(1, 2).contiguous()  # (heads, query's, offset, key's)
    bias = by_offset.new_empty(len(by_offset), rows * columns + 1, rows * columns + 1)
    for row in range(rows):
        bias[:, 1 + row * columns :, 1:][:, :columns] = by_column[:, :, rows - 1 - row :][:, :, :rows].flatten(2)
    bias[:, 0], bias[:, :, 0], bias[:, 0, 0] = table[-3, :, None], table[-2, :, None], table[-1]  # the class token's
    return bias[None]
