"""The thin, hard shadow beside a book or a box that lies flat, which SAM takes for one of its sides."""

import numpy as np

from spotlight.estimators.backdrop import Backdrop
from spotlight.estimators.matting import soft_edged
from spotlight.estimators.regions import distance_inside, is_rectangle, larger_than
from spotlight.estimators.rough_mask import like_shadow
from spotlight.imaging.boxes import fitted, size_of, slices
from spotlight.imaging.color import to_srgb
from spotlight.imaging.planes import bounding_box, reframed, widened
from spotlight.imaging.resizing import resized
from spotlight.io import Picture

PIXELS = 512**2
WIDEST = 0.05  # of the object's longer side
TONES = (0.45, 0.9)  # of the backdrop's, in sRGB: a spine or a bezel is darker, and the edge of paper lighter


def without_hard_rim(picture: Picture, alpha: np.ndarray, backdrop: Backdrop) -> np.ndarray:
    """The alpha of a rectangle, less a strip along one or two sides that has the colour of the backdrop in shade."""
    box = bounding_box(alpha > 0.5)
    if not min(size_of(box)):
        return alpha
    size = fitted(*size_of(box), PIXELS)
    mask = resized(alpha[slices(box)], *size) > 0.5
    if not is_rectangle(mask):
        return alpha
    color = to_srgb(picture.preview(*size, box).clip(0, 1))
    ground = reframed(backdrop.color, (0, 0, picture.width, picture.height), box, size)
    tone, inward, reach = color.mean(2) / ground.mean(2).clip(0.01), distance_inside(mask), WIDEST * max(size)
    shaded = mask & (like_shadow(color, ground) > 0.2) & (tone > TONES[0]) & (tone < TONES[1])
    outline, deep = mask & (inward <= 2), (inward > reach) & (inward < 2 * reach)
    if not deep.any() or not 0.12 < shaded[outline].mean() < 0.65 or shaded[deep].mean() > 0.03:
        return alpha
    face = larger_than(widened(~widened(~mask | (shaded & (inward <= reach)), 2), 2), int(mask.sum() // 2))
    if not is_rectangle(face):
        return alpha
    hard = np.zeros_like(alpha)
    hard[slices(box)] = resized(face.astype(np.float32), *size_of(box)) > 0.5
    return soft_edged(picture, hard)
