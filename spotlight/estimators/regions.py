"""Measuring and tidying the small square masks that SAM answers with. Places and boxes are fractions of them."""

import cv2
import numpy as np

from spotlight.imaging.planes import blurred, bounding_box, distance_from, widened


def cell_at(place: np.ndarray, size: int) -> tuple[int, ...]:
    return tuple((place[::-1] * size).astype(int).clip(0, size - 1))


def corners_of(mask: np.ndarray) -> np.ndarray:
    return np.divide(bounding_box(mask), len(mask))


def agreement(one: np.ndarray, other: np.ndarray) -> float:
    """Intersection over union."""
    return float((one & other).sum() / max((one | other).sum(), 1))


def box_agreement(mask: np.ndarray, corners: np.ndarray) -> float:
    own = corners_of(mask)
    common = (np.minimum(own[2:], corners[2:]) - np.maximum(own[:2], corners[:2])).clip(0).prod()
    return float(common / ((own[2:] - own[:2]).prod() + (corners[2:] - corners[:2]).prod() - common + 1e-9))


def share_inside(mask: np.ndarray, corners: np.ndarray) -> float:
    (top, left), (bottom, right) = cell_at(corners[:2], len(mask)), cell_at(corners[2:], len(mask))
    return float(mask[top : bottom + 1, left : right + 1].sum() / mask.sum())


def peaks(interest: np.ndarray, count: int) -> np.ndarray:
    """(count, 2): the highest places that lie well apart."""
    interest, places = interest.astype(np.float32), []
    for _ in range(count):
        y, x = np.unravel_index(interest.argmax(), interest.shape)
        cv2.circle(interest, (int(x), int(y)), len(interest) // 11, 0, -1)
        places.append([x, y])
    return (np.array(places) + 0.5) / len(interest)


def groups(sure: np.ndarray, likely: np.ndarray) -> list[np.ndarray]:
    """The parts of `likely` that stand apart and hold more than a speck of `sure`, the largest first."""
    labels = cv2.connectedComponents(widened(likely, 1).view(np.uint8))[1] * likely
    areas = np.bincount(labels[sure], minlength=2)[1:]
    return [labels == label + 1 for label in np.argsort(-areas) if areas[label] > 0.01 * areas.max()]


def holes_of(mask: np.ndarray, within: np.ndarray) -> np.ndarray:
    """The gaps in `mask` that lie almost wholly in `within`."""
    labels = cv2.connectedComponents((~mask).view(np.uint8), connectivity=4)[1]
    shares = np.bincount(labels.ravel(), within.ravel()) / np.bincount(labels.ravel()).clip(1)
    return (shares > 0.8)[labels] & ~mask


def without_holes(mask: np.ndarray) -> np.ndarray:
    outlines = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return cv2.drawContours(np.zeros(mask.shape, np.uint8), outlines, -1, 1, cv2.FILLED).view(bool)


def offshoots(mask: np.ndarray, thin: np.ndarray) -> np.ndarray:
    """The parts of `thin` that start at `mask` and reach well out from it."""
    labels, away = cv2.connectedComponents(widened(thin, 1).view(np.uint8))[1], distance_from(mask)
    return thin & np.isin(labels, np.intersect1d(labels[thin & (away < 3)], labels[thin & (away > 5)]))


def larger_than(mask: np.ndarray, cells: int) -> np.ndarray:
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    return mask & (stats[:, cv2.CC_STAT_AREA] > cells)[labels]


def is_rectangle(mask: np.ndarray) -> bool:
    if not mask.any():
        return False
    width, height = cv2.minAreaRect(cv2.findNonZero(mask.view(np.uint8)))[1]
    return bool(mask.sum() > 0.97 * (width + 0.5) * (height + 0.5))


def distance_inside(mask: np.ndarray) -> np.ndarray:
    """To the nearest cell that is outside the mask or beyond the frame."""
    return distance_from(np.pad(~mask, 1, constant_values=True))[1:-1, 1:-1]


def vague(logits: np.ndarray) -> np.ndarray:
    """Broad patches that are neither in nor out. Along an outline there is always a thin line of such."""
    return ~widened(np.abs(blurred(logits, 1)) > 1, 1)


def settled(logits: np.ndarray, unsure: np.ndarray) -> np.ndarray:
    """Smooth where SAM is unsure and so ragged, and with no island or hole that it is nowhere sure of."""
    logits = np.where(widened(unsure, 2), blurred(logits, 2), logits)
    for sign in (1, -1):
        side = sign * logits > 0
        labels = cv2.connectedComponents((widened(side, 1) if sign > 0 else side).view(np.uint8))[1]
        faint = np.bincount(labels.ravel(), (sign * logits > 1.5).ravel()) == 0
        logits[side & faint[labels]] = -sign
    return logits


def tidied(logits: np.ndarray) -> np.ndarray:
    """Less any small islands far from the object."""
    count, labels = cv2.connectedComponents(widened(logits > 0, 3).view(np.uint8))
    areas = np.bincount(labels[logits > 0], minlength=count)
    return np.where((areas < 0.01 * areas.max())[labels] & (logits > 0), -logits, logits)
