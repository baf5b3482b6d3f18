"""The things in a background, mended where estimated depth has them wrong. Maps are (h, w)."""

import numpy as np
from scipy import ndimage

from spotlight.imaging.planes import blurred

LEAST_STEP = 0.04  # in log depth, across a thing's outline
FOOT = 8  # pixels of a thing, at most, that an estimate takes for ground
HUE_APART = 0.25  # in log chroma
SHADOW_RANGE = (-1.7, 0.5)  # in log brightness: what shadow and texture can do to the ground


def standing_out(things: np.ndarray, depth: np.ndarray) -> np.ndarray:
    """Without the slivers along the foot of a wall, and the ripples in it, which hide nothing behind them."""
    things = ndimage.binary_opening(things, np.ones((5, 1)))
    labels, count = ndimage.label(things)
    outline = things & ~ndimage.binary_erosion(things, border_value=1)
    step = np.log(ndimage.maximum_filter(depth, 5) / depth)
    total, length = (np.bincount(labels[outline], each[outline], count + 1) for each in (step, outline))
    return (total > LEAST_STEP * length)[labels]


def with_feet(
    things: np.ndarray, ground: np.ndarray, depth: np.ndarray, linear: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The things and the depth, once each has the foot that was taken for ground, and has come forward onto it.

    A foot is told from a shadow by its colour. Left out, it would make every light seem to come from behind.
    """
    color = np.log(linear.clip(0) + 0.02 * np.median(linear) + 1e-5)
    weights = ground[..., None].astype(np.float32)
    unlike = blurred(color, 0.5) - blurred(color * weights, 15) / (blurred(weights, 15) + 1e-9)
    level = unlike.mean(2)
    hue = np.linalg.norm(unlike - level[..., None], axis=2)
    foreign = ground & ((hue > HUE_APART) | (level < SHADOW_RANGE[0]) | (level > SHADOW_RANGE[1]))
    downward = np.array([[0, 0, 0], [1, 1, 1], [0, 1, 0]])
    whole = ndimage.binary_dilation(things, downward, FOOT, mask=foreign)

    labels, moved = ndimage.label(whole)[0], depth.copy()
    for label, box in enumerate(ndimage.find_objects(labels), 1):
        own = labels[box] == label
        body, foot = own & things[box], own & ~things[box]
        if foot.any():
            front = np.quantile(depth[box][body], 0.1)
            nearer = min(np.quantile(depth[box][foot], 0.1), front)
            moved[box][body] *= nearer / front
            moved[box][foot] = np.minimum(depth[box][foot], nearer)
    return whole, moved
