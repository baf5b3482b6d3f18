"""Edge-aware smoothing and upsampling."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor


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
        covariance = covariance - covariance[:, pivot, None] * row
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


def resize(planes: Tensor, height: int, width: int) -> Tensor:
    """Bilinear resize of (..., h, w), antialiased when shrinking."""
    if planes.shape[-2:] == (height, width):
        return planes
    flat = planes.reshape(1, -1, *planes.shape[-2:])
    resized = F.interpolate(flat, (height, width), mode="bilinear", antialias=width < planes.shape[-1])
    return resized.view(*planes.shape[:-2], height, width)


def _window_sum(planes: Tensor, radius: int) -> Tensor:
    """Sums of (C, h, w) under a tent-shaped window."""
    tent = 1 - torch.arange(-radius, radius + 1, device=planes.device).abs() / (radius + 1)
    kernel = tent.expand(len(planes), 1, 1, -1)
    across = F.conv2d(planes[None], kernel, padding=(0, radius), groups=len(planes))
    return F.conv2d(across, kernel.transpose(2, 3), padding=(radius, 0), groups=len(planes))[0]
