"""Things that stand by themselves in a background, outlined well enough to read their shadows."""

from functools import lru_cache

import cv2
import numpy as np

from spotlight.estimators.layout import Layout
from spotlight.estimators.segmenter import Segment, Segmenter
from spotlight.imaging.boxes import fitted
from spotlight.imaging.color import to_srgb
from spotlight.imaging.planes import blurred, bounding_box, distance_from, smoothstep, widened
from spotlight.imaging.resizing import resized
from spotlight.io import Picture
from spotlight.lighting.parts import Parts
from spotlight.networks.runtime import CPU
from spotlight.networks.sam import INPUT
from spotlight.scene import Site

PIXELS = 128 * 96
MOST = 3
AREAS = (0.0008, 0.12)  # of the picture
ODD, VERY_ODD = 1.0, 1.6  # in `_oddness`: all of a thing, and some of it


def outlines(site: Site, parts: Parts, crowded: bool) -> list[np.ndarray]:
    """Each one's alpha, at the layout's size. No model is loaded unless something stands out in estimated depth."""
    picture, layout = site.picture, site.layout
    if layout.clear is None:
        return []
    size = fitted(layout.camera.width, layout.camera.height, PIXELS)
    by_depth = layout.measured or crowded
    oddness = 2 * resized(parts.things.astype(np.float32), *size) if by_depth else _oddness(picture, layout, size)
    patches = _patches(oddness, resized(layout.on_ground, *size))
    if crowded:  # what runs out of a crowded picture is seldom one thing
        patches = [each for each in patches if each[1:-1, 1:-1].sum() == each.sum()]
    if layout.measured:
        return [alpha for patch in patches if (alpha := _cut_to_depth(patch, layout)).any()]
    if not patches:
        return []
    levels = (255 * to_srgb(picture.preview(INPUT, INPUT).clip(0, 1))).round().astype(np.uint8)
    segmenter, found = _segmenter(levels.tobytes()), list[np.ndarray]()
    for patch in patches:
        row, column = np.unravel_index((oddness * distance_from(~patch)).argmax(), patch.shape)
        point, box = (np.array([[column, row]]) + 0.5) / size, np.divide(bounding_box(patch), size * 2)
        if any(resized(alpha, *size)[row, column] > 0.5 for alpha in found):
            continue
        readings = [*segmenter.segments(point), *segmenter.segments(point, box)]
        best = max(readings, key=lambda each: _merit(each, oddness))
        if _merit(best, oddness) > 0:
            found.append(smoothstep(resized(best.logits, *layout.depth.shape[::-1]), -1, 1))
    return [alpha for alpha in found if alpha.max() > 0.5]


@lru_cache(maxsize=2)  # people try many objects and placements in one background
def _segmenter(levels: bytes) -> Segmenter:
    return Segmenter(np.frombuffer(levels, np.uint8).reshape(INPUT, INPUT, 3) / np.float32(255), CPU)


def _patches(oddness: np.ndarray, on_ground: np.ndarray) -> list[np.ndarray]:
    """The oddest ones that rise from the ground."""
    labels = cv2.connectedComponents((oddness > ODD).view(np.uint8))[1]
    weights = np.bincount(labels.ravel(), ((oddness > VERY_ODD) & (on_ground < 0.9)).ravel())
    patches = (labels == label for label in np.argsort(-weights) if label and weights[label] > 3)
    by_ground = widened(on_ground > 0.5, 2)
    return [each for each in patches if AREAS[0] < each.mean() < AREAS[1] and by_ground[each].any()][:MOST]


def _cut_to_depth(patch: np.ndarray, layout: Layout) -> np.ndarray:
    size = layout.depth.shape[::-1]
    inside, near = (resized(each.astype(np.float32), *size) > 0.5 for each in (patch, widened(patch, 1)))
    furthest = 1.03 * np.quantile(layout.depth[inside], 0.9)
    return (near & (layout.depth < furthest) & (layout.on_ground < 0.5)).astype(np.float32)


def _oddness(picture: Picture, layout: Layout, size: tuple[int, int]) -> np.ndarray:
    """How unlike its row each pixel is, in ways that a shadow is not: nearer, lighter, or of another hue."""
    linear = picture.preview(*size).clip(0)
    color = blurred(np.log(linear + 0.05 * np.median(linear) + 1e-5), 0.7)
    unlike = color - np.median(color, 1, keepdims=True)
    level = unlike.mean(2)
    hue = np.linalg.norm(unlike - level[..., None], axis=2)
    normals, depth = resized(layout.normals, *size), np.log(resized(layout.depth, *size))
    turned = np.linalg.norm(normals - np.median(normals, 1, keepdims=True), axis=2)
    nearer = np.median(depth, 1, keepdims=True) - depth
    hue, lighter = hue / (0.2 + 4 * np.median(hue)), level / (0.5 + 5 * np.median(np.abs(level)))
    oddness = hue.clip(0, 2) + lighter.clip(0, 1) + 1.5 * turned.clip(0, 0.5) + 6 * nearer.clip(0, 0.1)
    return blurred(oddness.astype(np.float32), 0.7)


def _merit(segment: Segment, oddness: np.ndarray) -> float:
    """Most for a sure outline that holds all that is odd there, and little else."""
    inside = resized(segment.mask.astype(np.float32), *oddness.shape[::-1])
    if not AREAS[0] < inside.mean() < AREAS[1] or segment.certainty < 0.6:
        return 0.0
    return float((inside * (oddness.clip(0, 1.5 * ODD) - 0.6 * ODD)).sum() * segment.certainty**4)
