"""Roughly where the subject of a scene is, from DINOv2's features."""

import numpy as np
import torch

from spotlight.imaging.planes import as_planes
from spotlight.imaging.resizing import resized
from spotlight.networks import dino

SIDE = 224


def nearness(size: int, place: tuple[float, float] | np.ndarray = (0.5, 0.52), spread: float = 0.25) -> np.ndarray:
    """(size, size): a bell round a place, in fractions. By default, round where subjects usually are."""
    x, y = np.meshgrid(*[(np.arange(size, dtype=np.float32) + 0.5) / size] * 2)
    return np.exp(-((x - place[0]) ** 2 + (y - place[1]) ** 2) / (2 * spread**2)).astype(np.float32)


def subject_map(srgb: np.ndarray, click: np.ndarray | None, device: torch.device) -> np.ndarray:
    """A small square map, 0 to 1, of what is more like the clicked or the most striking thing than like the frame."""
    planes = dino.dino_features(as_planes(resized(srgb, SIDE, SIDE)).to(device)[None])[0].float().cpu().numpy()
    size, features = planes.shape[1], planes.reshape(len(planes), -1).T
    features = features - features.mean(0)
    features /= np.linalg.norm(features, axis=1, keepdims=True) + 1e-6
    alike = (features @ features.T).reshape(-1, size, size)
    sides = np.stack([alike[:, 0], alike[:, -1], alike[:, :, 0], alike[:, :, -1]])
    # A wall or a floor reaches several sides of the frame, and a cropped object mostly one.
    background = np.sort(np.sort(sides)[..., -3:].mean(2), 0)[-2]
    if click is None:
        weights = (1 - background) ** 4 * nearness(size).ravel() ** 2
    else:
        weights, background = nearness(size, click, 0.7 / size).ravel(), background / 2
    for _ in range(2):  # from a part to its like
        typical = weights @ features
        lead = features @ typical / (np.linalg.norm(typical) + 1e-9) - background
        weights = (lead / max(lead.max(), 1e-6)).clip(0, 1)
    return weights.reshape(size, size).astype(np.float32)
