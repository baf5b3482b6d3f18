"""Compositing, in linear light and at full resolution. Only pixels that change are touched."""

from collections.abc import Sequence
from typing import TypeVar

import cv2
import numpy as np
import torch
from torch import Tensor

from shadows.camera import Box
from spotlight.backbones.backbone import Relit
from spotlight.color import LUMA, to_linear, to_srgb
from spotlight.io import Picture
from spotlight.io.picture import resized
from spotlight.planes import bounding_box, reframed, size_of, slices
from spotlight.scene import Scene

KNEE = 0.88  # brighter values roll off toward white instead of clipping

Values = TypeVar("Values", np.ndarray, Tensor)


def mixed(values: Sequence[Values], weights: Sequence[float]) -> Values:
    """Several lights: the weighted mean of linear values. Where they agree, it is exactly that value."""
    mean, total = values[0], sum(weights)
    for value, weight in zip(values[1:], weights[1:], strict=True):
        mean = mean + (value - values[0]) * (weight / total)
    return mean


def composite(scene: Scene, relits: Sequence[Relit], weights: Sequence[float]) -> Picture:
    subject = scene.subject
    box, ratio = background_ratio(scene, relits, weights)
    color, place, alpha = object_color(scene, relits, weights), slices(subject.box, box), subject.alpha[..., None]
    changed = cv2.inRange(ratio, (1.0,) * 3, (1.0,) * 3) == 0
    changed[place] |= subject.alpha > 0
    if scene.transparent:
        return _as_rgba(scene, box, ratio, color, changed)
    linear = scene.background.linear(box)
    cv2.multiply(linear, ratio, linear)
    opacity = None
    if scene.background.alpha is not None:
        opacity = scene.background.alpha[slices(box)].copy()
        opacity[place] += subject.alpha * (1 - opacity[place])
        alpha = alpha / np.maximum(opacity[place], 1e-6)[..., None]
    torch.from_numpy(linear)[place].lerp_(torch.from_numpy(color), torch.tensor(alpha))
    return scene.background.patched(box, linear, changed, opacity)


def object_color(scene: Scene, relits: Sequence[Relit], weights: Sequence[float]) -> np.ndarray:
    """(h, w, 3) over the subject's box. Each light is rolled off by itself, so several mix as their pictures do."""
    colors = []
    for relit in relits:
        shading, highlights = (
            as_array(plane, size_of(scene.subject.box)) for plane in (relit.shading, relit.highlights)
        )
        color = cv2.multiply(scene.subject.albedo, shading)
        if scene.background.is_hdr:
            colors.append(cv2.add(color, highlights, color))
        else:  # a model clips as in any renderer; a photographed product must keep its hue
            color = cv2.add(_rolled_off(color) if scene.subject.estimated else color, highlights, color)
            colors.append(np.minimum(color, 1, out=color))
    return mixed(colors, weights)


def background_ratio(scene: Scene, relits: Sequence[Relit], weights: Sequence[float]) -> tuple[Box, np.ndarray]:
    """The box that holds the object and all that changes, and the full-resolution ratio over that box."""
    if relits[0].scene_ratio is None:
        return _shadow_ratio(scene, mixed([relit.ratio for relit in relits], weights))
    size = scene.camera.width, scene.camera.height
    peak = 0 if scene.background.is_hdr else scene.background.linear().max(2, keepdims=True).clip(0, 1)
    ratios = []
    for relit in relits:
        assert relit.scene_ratio is not None
        ratios.append(_short_of_white(as_array(relit.scene_ratio, size), peak))
        box, shadow = _shadow_ratio(scene, relit.ratio)
        ratios[-1][slices(box)] *= shadow
    return (0, 0, *size), mixed(ratios, weights)


def _short_of_white(ratio: np.ndarray, peak: np.ndarray | float) -> np.ndarray:
    """Bright surfaces gain less, so that they keep their detail. `peak` is each pixel's brightest channel."""
    return ratio / (1 + (ratio.max(2, keepdims=True) - 1).clip(0) * peak**2)


def _shadow_ratio(scene: Scene, ratio: Tensor) -> tuple[Box, np.ndarray]:
    stage, own = scene.stage.box, scene.subject.box
    changed = (ratio != 1).any(0).cpu().numpy()
    corners = np.reshape(own, (2, 2))
    if changed.any():
        scale = np.divide(size_of(stage), changed.shape[::-1])
        found = (np.reshape(bounding_box(changed), (2, 2)) + np.array([[-1], [1]])) * scale + stage[:2]
        found = found.round().astype(int).clip(stage[:2], stage[2:])
        corners = np.stack([np.minimum(corners[0], found[0]), np.maximum(corners[1], found[1])])
    box = tuple(corners.ravel().tolist())
    full = reframed(as_array(ratio - 1), stage, box, size_of(box))  # zeros stay exact under interpolation
    full += 1
    return box, full


def shadow_opacity(ratio: np.ndarray, linear: bool) -> np.ndarray:
    """The alpha of black that darkens as `ratio` does. Ordinary files are composited on their coded values."""
    remaining = (ratio @ LUMA).clip(0, 1)
    return np.where(remaining > 1 - 1e-6, 0, 1 - (remaining if linear else remaining ** (1 / 2.2)))


def as_array(planes: Tensor, size: tuple[int, int] | None = None) -> np.ndarray:
    """(C, h, w) to (H, W, C)."""
    values = cv2.merge(list(planes.contiguous().cpu().numpy()))
    return values if size is None else resized(values, *size)


def as_planes(values: np.ndarray) -> Tensor:
    """(h, w) or (h, w, C) to (C, h, w)."""
    return torch.from_numpy(np.ascontiguousarray(np.atleast_3d(values).transpose(2, 0, 1), np.float32))


def _rolled_off(color: np.ndarray) -> np.ndarray:
    """Scales all three channels alike, so that the hue stays."""
    peak = np.maximum(np.maximum(color[..., 0], color[..., 1]), color[..., 2])
    bright = peak > KNEE
    over = peak[bright]
    color[bright] *= ((KNEE + (1 - KNEE) * np.tanh((over - KNEE) / (1 - KNEE))) / over)[:, None]
    return color


def _as_rgba(scene: Scene, box: Box, ratio: np.ndarray, color: np.ndarray, changed: np.ndarray) -> Picture:
    place, alpha, hdr = slices(scene.subject.box, box), scene.subject.alpha, scene.background.is_hdr
    opacity = shadow_opacity(ratio, hdr)
    opacity[place] += alpha * (1 - opacity[place])
    share = (alpha / np.maximum(opacity[place], 1e-6))[..., None]
    linear = np.zeros_like(ratio)
    linear[place] = color * share if hdr else to_linear(to_srgb(color) * share)
    return scene.background.patched(box, linear, changed, opacity)
