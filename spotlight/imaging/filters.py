"""Edge-aware smoothing and upsampling."""

from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np
import torch
from torch import Tensor

SMALL = 128  # a side up to which two matrix products are the quickest filter


def local_fit(values: Tensor, guides: Tensor, weights: Tensor, radius: int, stiffness: float) -> Tensor:
    """Explain `values` round each pixel as a linear function of `guides` (a weighted guided filter).

    values: (C, h, w). guides: (G, h, w). weights: (1, h, w); a pixel with none takes its neighbours' fit.
    Returns (G + 1, C, h, w) slopes and then offsets, which `apply_fit` evaluates on guides of any resolution.
    """
    count = len(guides)
    both = torch.cat([guides, values])
    total = _window_sum(weights, radius).clamp_min(1e-12)
    mean = _window_sum(both * weights, radius) / total
    moments = _window_sum((guides[:, None] * both * weights).flatten(0, 1), radius).unflatten(0, (count, -1)) / total
    covariance = moments - mean[:count, None] * mean
    covariance[:, :count] += stiffness * torch.eye(count, device=guides.device)[..., None, None]
    for pivot in range(count):  # Gauss-Jordan on whole planes: far faster than one small solve for each pixel
        row = covariance[pivot] / covariance[pivot, pivot]
        covariance.addcmul_(covariance[:, pivot, None].clone(), row, value=-1)
        covariance[pivot] = row
    slopes = covariance[:, count:]
    offsets = mean[count:] - (slopes * mean[:count, None]).sum(0)
    fit = torch.cat([slopes, offsets[None]])
    trust = weights + 1e-3 * total
    return (_window_sum(fit.flatten(0, 1) * trust, radius) / _window_sum(trust, radius)).view_as(fit)


def apply_fit(fit: Tensor, guides: Tensor | Sequence[Tensor]) -> Tensor:
    """fit: (G + 1, C, ...), resampled to match guides (G, ...). Returns (C, ...)."""
    values = fit[-1].clone()
    for slope, guide in zip(fit, guides, strict=False):
        values.addcmul_(slope, guide)
    return values


def _window_sum(planes: Tensor, radius: int) -> Tensor:
    """Sums of (C, h, w) under a tent-shaped window."""
    if max(planes.shape[1:]) <= SMALL or planes.device.type != "cpu":
        return _tents(planes.shape[1], radius, planes.device) @ planes @ _tents(planes.shape[2], radius, planes.device)
    tent, sums = _tents(2 * radius + 1, radius, planes.device)[radius].numpy(), np.empty(planes.shape, np.float32)
    for plane, summed in zip(planes.numpy(), sums, strict=True):
        cv2.sepFilter2D(plane, -1, tent, tent, summed, borderType=cv2.BORDER_CONSTANT)
    return torch.from_numpy(sums)


@lru_cache(maxsize=64)
def _tents(count: int, radius: int, device: torch.device) -> Tensor:
    """(count, count): the window's weights round each place."""
    places = torch.arange(count, device=device)
    return (1 - (places - places[:, None]).abs() / (radius + 1)).relu()
