"""What a picture's alpha channel means: whether it cuts an object out, and what in it is not that object."""

import cv2
import numpy as np

from spotlight.imaging.boxes import size_of, slices
from spotlight.imaging.color import to_linear, to_srgb
from spotlight.imaging.filling import filled
from spotlight.imaging.planes import blurred, bounding_box, distance_from, widened
from spotlight.io import Picture

FAINTEST = 0.02  # background removers leave a haze of alpha far from the object
PHOTO_COVERS = 0.95  # of its frame; corners rounded by a quarter of its side leave about this
SPECK = 0.002  # of the largest part's area
BLACK = 0.02  # sRGB
DARK = 0.4  # sRGB: no shadow is painted in a lighter colour


def is_cutout(picture: Picture) -> bool:
    """False for a photograph, also one with rounded corners, a transparent rim or a few missing pixels."""
    alpha = picture.alpha
    return alpha is not None and bool(np.count_nonzero(alpha > 0.5 * alpha.max()) < PHOTO_COVERS * alpha.size)


def without_specks(alpha: np.ndarray) -> np.ndarray:
    """The alpha less any tiny islands that lie well away from the object."""
    visible = alpha > FAINTEST
    if cv2.connectedComponents(visible.view(np.uint8))[0] <= 2:
        return alpha
    near = widened(visible, max(round(0.02 * np.sqrt(np.count_nonzero(visible))), 2))
    labels = cv2.connectedComponents(near.view(np.uint8))[1]
    areas = np.bincount(labels[visible], alpha[visible])
    kept = areas >= SPECK * areas.max()
    within = slices(bounding_box(labels == areas.argmax()))
    kept[labels[within][visible[within]]] = True  # such as the pieces of a wheel's spokes
    return alpha * (kept[labels] | ~visible)


def without_shadow(linear: np.ndarray, alpha: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Colour and alpha, less a shadow that was painted under the object. They are returned as given if none was."""
    veiled = (alpha > FAINTEST) & (alpha < 0.995 * alpha.max())
    reach = max(max(alpha.shape) // 200, 1)
    if not (~widened(~veiled, reach)).any():
        return linear, alpha
    srgb = to_srgb(linear.clip(0, 1))
    paint = _shadow_paint(srgb, alpha, veiled, reach)
    if paint is None:
        return linear, alpha
    ink, tolerance = paint
    # Eight-bit colour is coarse where it was stored multiplied by a low alpha.
    inked = np.abs(srgb - ink).max(2) < tolerance + 0.004 / np.maximum(alpha, FAINTEST)
    bare = (inked & veiled) | (alpha <= FAINTEST)
    if bare.all():
        return linear, alpha
    under = np.minimum(filled(alpha, bare), alpha) * widened(inked & veiled, 3 * reach)
    own = np.where(bare, 0, np.where(veiled, (alpha - under) / np.maximum(1 - under, 1e-3), alpha)).astype(np.float32)
    mixed = np.nonzero((own > 0) & (own < alpha))
    share, linear = (own[mixed] / alpha[mixed])[:, None], linear.copy()
    linear[mixed] = to_linear((ink + (srgb[mixed] - ink) / np.maximum(share, 0.1)).clip(0, 1))
    return linear, own


def _shadow_paint(
    srgb: np.ndarray, alpha: np.ndarray, veiled: np.ndarray, reach: int
) -> tuple[np.ndarray, float] | None:
    """The colour of the shadow and how much it varies, if there is a shadow.

    A shadow is a broad, smooth veil of one dark colour that lies open to the clear. So is smoked glass, but that ends
    at a crisp edge and is not quite black. So is a dark feathered edge, but that has the body's colour and rings it.
    """
    dark = veiled & (srgb.max(2) < DARK)
    broad = ~widened(~dark, reach)
    count, labels, stats, _ = cv2.connectedComponentsWithStats(broad.view(np.uint8))
    solid = (alpha > FAINTEST) & ~dark
    if count < 2 or not solid.any():
        return None
    open_air = widened(alpha <= FAINTEST, reach + 1)
    away, beside = distance_from(solid), filled(srgb, solid)
    rim, roughness = away[open_air & (alpha > FAINTEST)], np.abs(alpha - blurred(alpha, 1))
    if not rim.size:
        return None
    lopsided = max(2 * float(np.quantile(rim, 0.2)), 0.05 * max(size_of(bounding_box(solid))))
    for label in np.argsort(-stats[1:, cv2.CC_STAT_AREA])[:8] + 1:
        veil = labels == label
        if not open_air[veil].any() or veil.sum() < 0.003 * solid.sum() or np.median(roughness[veil]) > 0.01:
            continue
        colors, cover = srgb[veil], alpha[veil]
        ink = np.median(colors, 0)
        spread = float(np.quantile(np.abs(colors - ink).max(1), 0.8))
        fades = (cover < 0.5 * np.quantile(cover, 0.9)).mean() > 0.2
        far = away[veil].max() > lopsided
        unlike = np.median(np.abs(beside[veil] - ink).max(1)) > 0.1
        if spread < 0.05 and (ink.max() < BLACK or fades) and (far or unlike):
            return ink, 0.008 + 2 * spread
    return None
