"""Soft edges for a mask, and the object's and the backdrop's own colours along them."""

import cv2
import numpy as np

from spotlight.estimators.outline import evened
from spotlight.imaging.boxes import Box, fitted, grown, overlap, size_of, slices
from spotlight.imaging.color import to_srgb
from spotlight.imaging.filling import filled
from spotlight.imaging.planes import along_edges, blurred, bounding_box, distance_from, reframed, smoothstep, widened
from spotlight.imaging.resizing import resized
from spotlight.io import Picture
from spotlight.io.bands import pointwise

MATTING_PIXELS = 1e6
WEAK = 3.0  # a logit below which the picture's colours may open a gap in the mask


def matted(picture: Picture, logits: np.ndarray, view: Box, plain: bool) -> np.ndarray:
    """The (H, W) alpha of coarse logits that cover `view`. `plain` says that the backdrop is."""
    cell = np.divide(size_of(view), logits.shape[::-1])
    found = (np.add(bounding_box(logits > 0), (-3, -3, 3, 3)) * np.tile(cell, 2)).astype(int) + view[:2] * 2
    box = overlap(grown(tuple(found.tolist()), 3, picture.width, picture.height), view) or view
    fine = reframed(logits, view, box, fitted(*size_of(box), MATTING_PIXELS))
    return _fitted(picture, box, (fine > 0).astype(np.float32), max(0.8 * cell.max(), 1.5), fine < WEAK, plain)


def soft_edged(picture: Picture, mask: np.ndarray) -> np.ndarray:
    """A hard mask with the picture's own soft edge. A soft one is returned as it is."""
    if ((mask > 0.02) & (mask < 0.98)).any():
        return mask
    box = bounding_box(mask > 0.5)
    band = max(max(size_of(box)) / 400, 1)
    box = grown(box, int(3 * band) + 2, picture.width, picture.height)
    size = fitted(*size_of(box), MATTING_PIXELS if band > 2 else np.inf)
    alpha = _fitted(picture, box, resized(mask[slices(box)], *size), band)
    return alpha if alpha.any() else mask


def _fitted(
    picture: Picture, box: Box, mask: np.ndarray, band: float, weak: np.ndarray | None = None, plain: bool = False
) -> np.ndarray:
    """The edge of a mask that covers `box`, fitted to the picture within `band` of the picture's pixels.

    A broad edge is found at the mask's smaller size, and then moved onto the picture's own.
    """
    guide, scale = picture.linear(box), mask.shape[1] / size_of(box)[0]
    color = resized(guide.clip(0, 1, out=guide), *mask.shape[::-1])
    alpha, reach = _unmixed(color, mask, band * scale, weak)
    if plain:
        alpha = _keyed(color, alpha, band * scale)
    if band > 2 or alpha.shape != guide.shape[:2]:
        alpha = along_edges(alpha, guide, max(round(0.7 * band * scale), 1), 7.5e-5)
        alpha *= resized(reach, *size_of(box)) <= (band + 1) * scale
    alpha = pointwise(lambda each: ((each - 0.07) / 0.86).clip(0, 1), alpha)
    result = np.zeros((picture.height, picture.width), np.float32)
    result[slices(box)] = evened(alpha, color, 1.5 * band) if plain else alpha
    return result


def _unmixed(
    color: np.ndarray, mask: np.ndarray, band: float, weak: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """The alpha that the colours near the mask's edge imply, and each pixel's distance from the mask."""
    hard = mask > np.minimum(0.1 + 1.5 * blurred(mask, band), 0.5)  # shrinking leaves a wire well under half
    outward = distance_from(hard)
    behind = filled(color, outward > band)
    if weak is not None:
        hard &= ~_gaps(color, behind, hard, weak, band)
    inward = distance_from(~hard)
    # A thin part has no pixels deep inside it, so its spine stands in for them.
    core = (inward > band) | (hard & (inward > blurred(inward, band) + 0.45 * band))
    edge = np.nonzero(~core & (outward <= band))
    color, front, back = color[edge], filled(color, core)[edge], behind[edge]
    # Colours mix in linear light. Dividing by this makes their differences about as large as they look.
    scale = 2 * np.sqrt((front + back).mean(1, keepdims=True) / 2 + 0.003)
    contrast, offset = (front - back) / scale, (color - back) / scale
    power = np.einsum("...i,...i", contrast, contrast)
    unmixed = (np.einsum("...i,...i", offset, contrast) / (power + 1e-5)).clip(0, 1)
    # Colour decides only where it tells the two apart, and explains the pixel.
    misfit = offset - unmixed[..., None] * contrast
    trust = power / (power + 0.01 + 8 * np.einsum("...i,...i", misfit, misfit))
    prior, alpha = blurred(mask * hard, 0.5)[edge], core.astype(np.float32)
    alpha[edge] = prior + trust * (unmixed - prior)
    return alpha, outward


def _gaps(color: np.ndarray, behind: np.ndarray, hard: np.ndarray, weak: np.ndarray, band: float) -> np.ndarray:
    """Ground between laces or leaves, which a coarse mask webs over. Not so in an object of the ground's own colour."""
    difference = np.abs(np.sqrt(color) - np.sqrt(behind)).max(2)
    bare, parts = difference < 0.04, (difference > 0.25, difference >= 0.04, hard)
    strong, marked, whole = (blurred((hard & part).astype(np.float32), 4 * band) for part in parts)
    distinct = strong > np.maximum(0.7 * marked, 0.35 * whole)
    labels = cv2.connectedComponents((bare | ~hard).view(np.uint8), connectivity=4)[1]
    opens_out = (np.bincount(labels[~hard], minlength=labels.max() + 1) > 0)[labels] & (difference < 0.015)
    depth = distance_from(~hard) / band
    return bare & distinct & ((weak & (depth < 4)) | (opens_out & (depth < 16)))


def _keyed(color: np.ndarray, alpha: np.ndarray, band: float) -> np.ndarray:
    """Fur and blur let a backdrop through well inside the outline. A strong hue shows how much."""
    behind = color[::3, ::3][alpha[::3, ::3] == 0]
    back = np.median(behind, 0) if behind.size else np.zeros(3, np.float32)
    if np.ptp(back) < max(0.6 * back.max(), 0.1):
        return alpha
    hue, deep = back - back.mean(), distance_from(alpha < 0.5) > 8 * band
    if not deep.any():
        return alpha
    tint = color @ (hue / (hue @ hue))
    own = filled(tint, deep).clip(0)
    through = ((tint - own) / (1 - own.clip(max=0.5))).clip(0, 1) * (own < 0.3) * ~deep
    # A mixture holds at least that much of the backdrop in every channel. A part of a similar hue does not.
    through *= smoothstep((color - through[..., None] * back).min(2), -0.12, -0.06)
    return np.minimum(alpha, 1 - through * smoothstep(through, 0.02, 0.08)).astype(np.float32)


def is_loose(picture: Picture, mask: np.ndarray) -> bool:
    """Whether a mask is a brush stroke round the object: nearly all its outline runs through plain background."""
    box = bounding_box(mask > 0.5)
    box = grown(box, max(size_of(box)) // 10, picture.width, picture.height)
    size = fitted(*size_of(box), 200**2)
    color, inside = to_srgb(picture.preview(*size, box).clip(0, 1)), resized(mask[slices(box)], *size) > 0.5
    inward, outward = distance_from(~inside), distance_from(inside)
    rim, beyond, further = inside & (inward < 3), ~inside & (outward < 3), (outward >= 3) & (outward < 5)
    if not further.any() or inward.max() < 6:
        return False
    backdrop = blurred(filled(color, beyond), 2)
    step, usual = (np.linalg.norm(blurred(filled(color, ring), 2) - backdrop, axis=2)[rim] for ring in (rim, further))
    contrast = np.quantile(np.linalg.norm(color - backdrop, axis=2)[inside], 0.9)
    # However faint its edge, white on white changes more across its outline than the ground does just outside it.
    unremarkable = np.median(step) < 2 * np.median(usual) + 0.004
    return bool(contrast > 0.25 and unremarkable and np.quantile(step, 0.7) < min(0.12 * contrast, 0.075))


def own_colors(linear: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """The object's colours with the backdrop's taken out of its soft edge. Colour under alpha 0 is never read."""
    glass = _see_through(alpha)
    pure, own = filled(linear, np.maximum(_pure(alpha), glass)), np.maximum(alpha, glass)
    return pointwise(lambda seen, inner, share: inner + share**2 * (seen - inner), linear, pure, own[..., None])


def _see_through(alpha: np.ndarray) -> np.ndarray:
    """Where alpha is low because the material is clear: it holds its level there, and across an edge it falls."""
    partial, reach = (alpha > 0.04) & (alpha < 0.9), max(max(alpha.shape) // 300, 2)
    if widened(~partial, reach).all():
        return np.zeros(alpha.shape, bool)
    window = np.ones((2 * reach + 1,) * 2, np.uint8)
    level = partial & (cv2.erode(alpha, window) > 0.85 * cv2.dilate(alpha, window))
    if level.sum() < 0.02 * alpha.sum():  # a few such spots lie along any rough edge
        return np.zeros(alpha.shape, bool)
    return widened(level, 4 * reach) & ~widened(alpha <= 0.04, 1)


def separated(linear: np.ndarray, alpha: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The object and the backdrop of a photograph, each continued under the other."""
    front, back = filled(linear, _pure(alpha)), filled(linear, _pure(1 - alpha))
    mixed = np.nonzero((alpha > 0) & (alpha < 1))
    weight = alpha[mixed][:, None]
    residual = linear[mixed] - weight * front[mixed] - (1 - weight) * back[mixed]
    # An error in alpha would show as a speck on the object. The backdrop takes it, so that the two give the photograph.
    front[mixed] += weight**4 * residual
    visible = residual - residual.clip(-0.01, 0.01)
    taken = (1 - weight) ** 4 * (residual - visible) + (1 + weight * (1 + weight) * (1 + weight**2)) * visible
    own = linear[mixed] - back[mixed]  # beyond the pixel's own colour, it would show once the object is darker
    back[mixed] += taken.clip(np.minimum(own, 0), np.maximum(own, 0))
    return front, back


def _pure(share: np.ndarray) -> np.ndarray:
    """Weights for the pixels that are hardly mixed."""
    most = max(float(share.max()), 1e-6)
    return pointwise(lambda band: np.square((band * (10 / most) - 9).clip(0)), share)
