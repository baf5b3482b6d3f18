"""Linear layers as the three that recombine to the same picture in Photoshop, which blends coded values."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from spotlight.io.bands import Layer, each_band
from spotlight.io.spaces import ColorSpace, as_type

_LEAST = np.float32(1e-6)
_CONTRAST = np.float32(0.02)  # squared; between colours that are nearer, rounding would pass for a change of alpha


@dataclass(frozen=True, eq=False)
class Stack:
    """RGBA codes, not premultiplied, from the bottom up. The shadow multiplies."""

    backdrop: np.ndarray
    shadow: np.ndarray
    product: np.ndarray
    clipped: bool  # whether the shadow falls only where the backdrop is


def stack_of(result: np.ndarray, layers: Mapping[str, Layer], space: ColorSpace) -> Stack:
    """`result` is the picture's RGB or RGBA codes in `space`. `layers` are as `Result.layers` gives them."""
    shape, background = result.shape[:2], layers["background"]
    if any(layers[name].shape[:2] != shape for name in ("background", "shadow_multiply", "object")):
        raise ValueError(f"The layers are not the size of the picture, {shape}.")
    nothing_behind = background.shape[2] == 4 and not np.asarray(background)[..., 3].any()
    backdrop, shadow, product = (np.zeros((*shape, 4), result.dtype) for _ in range(3))

    def coded(linear: np.ndarray) -> np.ndarray:
        codes = np.empty(linear.shape, result.dtype)
        space.encode_into(codes, 0, np.ascontiguousarray(linear, np.float32), np.ones(linear.shape[:2], bool))
        return codes

    def fill(rows: slice) -> None:
        own, seen = layers["object"][rows], with_alpha(result[rows])
        covered = own[..., 3] > 0
        alpha = own[covered][:, 3:]
        if nothing_behind:
            shadow[rows] = seen
            alpha, shadow[rows][covered] = _over_black(seen[covered], alpha, layers["shadow"][rows][covered][:, 3:])
            under = as_type(shadow[rows][covered], np.float32)
        else:
            old = background[rows]
            behind, shaded = old[..., :3], seen[..., :3].copy()
            if covered.any():
                shaded[covered] = coded((behind[covered] * layers["shadow_multiply"][rows][covered])[None])[0]
            # Multiplying cannot brighten, so bounced light goes into the backdrop.
            backdrop[rows] = with_alpha(np.maximum(coded(behind), shaded))
            if background.shape[2] == 4:
                backdrop[rows][..., 3] = as_type(old[..., 3], result.dtype)
            dark = (backdrop[rows][..., :3] != shaded).any(axis=2)
            shadow[rows][dark] = _multiplying(backdrop[rows][dark][:, :3], shaded[dark])
            under, factors = (as_type(each[rows][covered], np.float32) for each in (backdrop, shadow))
            under[:, :3] *= 1 - factors[:, 3:] * (1 - factors[:, :3])
        if covered.any():
            color = as_type(coded(own[covered][None, :, :3])[0], np.float32)
            product[rows][covered] = _in_front(seen[covered], under, color, alpha)

    each_band(fill, *shape)
    return Stack(backdrop, shadow, product, clipped=background.shape[2] == 4 and not nothing_behind)


def with_alpha(codes: np.ndarray) -> np.ndarray:
    if codes.shape[2] == 4:
        return codes
    return np.dstack([codes, np.full(codes.shape[:2], np.iinfo(codes.dtype).max, codes.dtype)])


def _multiplying(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """(n, 4): the most transparent colour that darkens `before` to `after`, so the layer suits any other backdrop."""
    darkening = (before - after) / np.maximum(before, 1).astype(np.float32)
    alpha = darkening.max(axis=1, keepdims=True)
    return as_type(np.hstack([1 - darkening / alpha, alpha]), before.dtype)


def _over_black(seen: np.ndarray, alpha: np.ndarray, linear_opacity: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The product's (n, 1) alpha and the (n, 4) black behind it, which together give the alpha that is `seen`."""
    wanted, rounding = as_type(seen, np.float32), np.float32(0.5 / np.iinfo(seen.dtype).max)
    light = wanted[:, :3].max(axis=1, keepdims=True) * wanted[:, 3:]  # all of which comes from the product
    alpha = as_type(as_type(np.maximum(alpha, light), seen.dtype), np.float32)
    least, most = ((wanted[:, 3:] + side - alpha) / np.maximum(1 - alpha, _LEAST) for side in (-rounding, rounding))
    shadow = np.zeros_like(seen)
    shadow[:, 3:] = as_type((1 - (1 - linear_opacity.clip(0, 1)) ** (1 / 2.2)).clip(least, most), seen.dtype)
    return alpha, shadow


def _in_front(seen: np.ndarray, under: np.ndarray, color: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """(n, 4): the product that gives `seen` over `under`.

    A soft edge mixed in linear light is brighter than one mixed in codes. Over an opaque backdrop its alpha takes up
    the difference, so that the colour stays the product's own and shows no fringe on another backdrop.
    """
    wanted, opaque = as_type(seen, np.float32), under[:, 3:] >= 1
    behind = under[:, :3] * under[:, 3:]
    step, contrast = wanted[:, :3] * wanted[:, 3:] - behind, color - behind
    along = ((step - alpha * contrast) * contrast).sum(axis=1, keepdims=True)
    fitted = alpha + along / ((contrast**2).sum(axis=1, keepdims=True) + _CONTRAST)
    # With any less, the colour would have to pass black or white.
    needed = np.abs(step) - np.float32(1 / np.iinfo(seen.dtype).max)  # one code may be rounding
    least = (needed / np.maximum(np.where(step > 0, 1 - behind, behind), _LEAST)).max(axis=1, keepdims=True)
    codes = as_type(np.where(opaque & (alpha < 1), np.maximum(fitted, least), alpha), seen.dtype)
    alpha = as_type(codes, np.float32)
    color = np.where(alpha > 0, behind + step / np.maximum(alpha, _LEAST), color)
    return np.hstack([as_type(color, seen.dtype), codes])
