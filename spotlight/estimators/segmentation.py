"""Finding the object with SAM 2.1, prompted by the caller or from depth and position."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
import torch

from shadows.camera import Camera
from shadows.errors import InputError
from spotlight.estimators.ground import support_plane
from spotlight.estimators.matting import soft_edged
from spotlight.imaging.boxes import Box, grown, size_of, slices
from spotlight.imaging.color import to_srgb
from spotlight.imaging.planes import as_planes, blurred, bounding_box, distance_from, reframed
from spotlight.imaging.resizing import resized
from spotlight.io import Picture
from spotlight.networks.hub import pretrained
from spotlight.networks.imagenet import normalised
from spotlight.networks.precision import quick_inference

MODEL = "facebook/sam2.1-hiera-tiny"
INPUT = 1024
OUTPUT = 256
LEAST_APPEAL = 0.035
NOT_FOUND = "No object was found in the picture. Mark it with mask=, point= or box=."


def _tune(model: Any, device: torch.device) -> None:
    """The decoder reads its maps as rows of tokens, and takes three times as long unless they are stored so."""

    def as_rows(module: object, arguments: tuple, keywords: dict[str, Any]) -> tuple[tuple, dict[str, Any]]:
        maps = {name: keywords[name] for name in ("image_embeddings", "image_positional_embeddings")}
        rows = {name: each.contiguous(memory_format=torch.channels_last) for name, each in maps.items()}
        return arguments, keywords | rows

    model.mask_decoder.transformer.register_forward_pre_hook(as_rows, with_kwargs=True)


class _Segmenter:
    """Encodes one box of a picture, then answers prompts given as fractions of that box."""

    def __init__(self, picture: Picture, box: Box, device: torch.device) -> None:
        self.model = pretrained("Sam2Model", MODEL, device, "Pass mask= to mark the object with no download.", _tune)
        self.device, self.srgb = device, to_srgb(picture.preview(INPUT, INPUT, box).clip(0, 1))
        with quick_inference(device):
            self.embeddings = self.model.get_image_embeddings(normalised(as_planes(self.srgb).to(device))[None])

    def masks(self, points: np.ndarray | None = None, box: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Logits (M, 256, 256) and their qualities: three for each prompt. points: (prompts, each, 2)."""
        if points is not None and len(points) > 1 and self.device.type == "cpu":  # one prompt's maps fit its cache
            logits, qualities = zip(*(self.masks(each[None], box) for each in points), strict=True)
            return np.concatenate(logits), np.concatenate(qualities)
        prompts = {}
        if points is not None:
            prompts["input_points"] = torch.tensor(points[None] * INPUT, dtype=torch.float32, device=self.device)
        if box is not None:
            prompts["input_boxes"] = torch.tensor(box[None, None] * INPUT, dtype=torch.float32, device=self.device)
        with quick_inference(self.device):
            answer = self.model(image_embeddings=self.embeddings, multimask_output=True, **prompts)
        return answer.pred_masks.flatten(0, 2).float().cpu().numpy(), answer.iou_scores.flatten().float().cpu().numpy()


def find_object(
    picture: Picture,
    device: torch.device,
    point: Sequence[float] | None = None,
    box: Sequence[float] | None = None,
    depth: np.ndarray | None = None,
    within: np.ndarray | None = None,
) -> np.ndarray:
    """The object's (H, W) alpha. `within` is a loose mask that holds it."""
    whole = (0, 0, picture.width, picture.height)
    if within is not None:
        box = np.divide(bounding_box(within > 0.5), whole[2:] * 2).tolist()
    clicks = None if point is None else np.array([[point]])
    if box is not None:
        extent = (np.multiply(box, whole[2:] * 2) + np.array([0, 0, 1, 1])).astype(int).tolist()
        view = grown(tuple(extent), max(size_of(extent)) // 2 + 8, *whole[2:])
        origin, size = np.divide(view[:2], whole[2:]), np.divide(size_of(view), whole[2:])
        corners = ((np.reshape(box, (2, 2)) - origin) / size).ravel()
        candidates, quality = _Segmenter(picture, view, device).masks(
            None if clicks is None else (clicks - origin) / size, corners
        )
        logits = candidates[(quality + [_overlap(mask > 0, corners) for mask in candidates]).argmax()]
    else:
        view, segmenter = whole, _Segmenter(picture, whole, device)
        standing = None if depth is None else _standing_out(depth)
        logits = _main_object(segmenter, clicks, standing)

    found = _without_specks(logits)
    if not (found > 0).any() or (found > 0).mean() > 0.95:
        raise InputError(NOT_FOUND)
    mask = np.zeros((picture.height, picture.width), np.float32)
    mask[slices(view)] = reframed(found, view, view, size_of(view)) > 0
    if within is not None:
        mask *= within > 0.5
    if not mask.any():
        raise InputError(NOT_FOUND)
    return soft_edged(picture, mask, band=max(0.8 * max(size_of(view)) / OUTPUT, 1.5))


def _main_object(segmenter: _Segmenter, clicks: np.ndarray | None, standing: np.ndarray | None) -> np.ndarray:
    x, y = np.meshgrid(*[(np.arange(OUTPUT) + 0.5) / OUTPUT] * 2)
    central = np.exp(-((x - 0.5) ** 2 + (y - 0.52) ** 2) / (2 * 0.27**2))
    color = resized(segmenter.srgb, OUTPUT, OUTPUT)
    border = np.pad(np.zeros((OUTPUT - 4,) * 2, bool), 2, constant_values=True)
    asked = clicks is not None
    if clicks is None:
        unusual = np.linalg.norm(blurred(color, 2) - blurred(color, 40), axis=2)
        interest = (unusual / (unusual.max() + 1e-6) + 0.2 + (0 if standing is None else 2 * standing)) * central**2
        clicks = _peaks(interest.astype(np.float32), 12)[:, None]

    def appeal(logits: np.ndarray, quality: float) -> float:
        mask = logits > 0
        if not 12 < mask.sum() < 0.85 * mask.size:
            return 0.0
        stability = (logits > 1).sum() / (logits > -1).sum()
        score = max(quality, 0.05) ** 0.7 * stability * min(mask.mean() / 0.15, 1) ** 0.3
        score *= np.exp(-(2 if asked else 12) * mask[border].mean())
        if asked:
            return float(score)
        score *= central[mask].mean()
        if standing is not None:  # a whole object stands out, and what is just round it does not
            ring = np.abs(distance_from(mask) - 9) < 5
            score *= np.clip(0.35 + standing[mask].mean() - standing[ring].mean(), 0.1, 1)
        return float(score)

    candidates, qualities = segmenter.masks(clicks)
    # A click on a plant finds a leaf or the pot; a box finds it all.
    if standing is not None and (standing > 0.5).any():
        labels = cv2.connectedComponents((standing > 0.5).astype(np.uint8))[1]
        main = np.bincount(labels.ravel(), (central**2).ravel())[1:].argmax() + 1
        boxed = segmenter.masks(box=np.divide(bounding_box(labels == main), OUTPUT))
        candidates, qualities = np.r_[candidates, boxed[0]], np.r_[qualities, boxed[1]]
    scores = np.array([appeal(*each) for each in zip(candidates, qualities, strict=True)])
    if scores.max() < (1e-6 if asked else LEAST_APPEAL):
        raise InputError(NOT_FOUND)
    best = candidates[scores.argmax()]
    # A good part gives way to a nearly as good whole that holds it.
    for logits, score in zip(candidates, scores, strict=True):
        mask, part = logits > 0, best > 0
        if (
            score > (0.7 if asked else 0.55) * scores.max()
            and (mask & part).sum() > 0.9 * part.sum()
            and mask.sum() > 1.08 * part.sum()
        ):
            best = logits
    return best


def _standing_out(depth: np.ndarray) -> np.ndarray:
    """(256, 256), 0 to 1: what is above the ground, and nearer than what lies to both sides of it."""
    camera = Camera.from_fov(depth.shape[1], depth.shape[0])
    plane = support_plane(depth, camera, None, np.ones(depth.shape, bool))
    above = resized(camera.unproject(depth) @ plane.up / plane.height + 1, OUTPUT, OUTPUT)
    nearness = -np.log(resized(depth, OUTPUT, OUTPUT))
    lead = cv2.morphologyEx(nearness, cv2.MORPH_TOPHAT, np.ones((1, 2 * OUTPUT // 3 + 1), np.uint8))
    return (lead / 0.1).clip(0, 1) * (above / 0.06).clip(0.55, 1)


def _peaks(interest: np.ndarray, count: int) -> np.ndarray:
    peaks = []
    for _ in range(count):
        y, x = np.unravel_index(interest.argmax(), interest.shape)
        cv2.circle(interest, (int(x), int(y)), OUTPUT // 14, 0, -1)
        peaks.append([(x + 0.5) / OUTPUT, (y + 0.5) / OUTPUT])
    return np.array(peaks)


def _overlap(mask: np.ndarray, corners: np.ndarray) -> float:
    """Intersection over union of a mask's box and the prompt's."""
    own = np.divide(bounding_box(mask), OUTPUT)
    common = (np.minimum(own[2:], corners[2:]) - np.maximum(own[:2], corners[:2])).clip(0).prod()
    return float(common / ((own[2:] - own[:2]).prod() + (corners[2:] - corners[:2]).prod() - common + 1e-9))


def _without_specks(logits: np.ndarray) -> np.ndarray:
    """Drops small islands far from the object, and fills pinholes."""
    logits = logits.copy()
    _, labels, stats, _ = cv2.connectedComponentsWithStats((distance_from(logits > 0) < 5).astype(np.uint8))
    areas = np.bincount(labels[logits > 0], minlength=len(stats))
    logits[(areas < 0.05 * areas.max())[labels] & (logits > 0)] = -1
    _, labels, stats, _ = cv2.connectedComponentsWithStats((logits <= 0).astype(np.uint8))
    logits[(stats[:, cv2.CC_STAT_AREA] < 5)[labels] & (logits <= 0)] = 1
    return logits
