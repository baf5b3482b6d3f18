"""The field of view and the camera's tilt, from straight lines that run along a room's three axes."""

from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np

from shadows.camera import Camera

LINE_PIXELS = 900 * 600
MOST_LINES, FEWEST_LINES = 240, 12
SHORTEST = 0.03  # of the picture's longer side
FOVS = np.array([24, 30, 36, 42, 48, 55, 62, 69, 76, 83, 90, 98, 106], np.float32)  # across the longer side
USUAL_FOV = 55.0  # likewise
FOV_SPREAD = 0.45  # in log focal length
ROLL_SPREAD = 1.5  # degrees
SLACK = 0.9  # degrees by which a true line may miss its vanishing point
LINE_SAY = 0.5  # in nats: the lines of one cupboard or one floor err together
SURE_PITCH = 4.0  # nats by which a pitch must beat those 5° to either side


@dataclass(frozen=True)
class Perspective:
    focal: float  # in the picture's longer sides
    tilt: tuple[float, float] | None  # pitch and roll in degrees, where the lines settle them


def find_perspective(srgb: np.ndarray, focal: float | None = None, pitch: float | None = None) -> Perspective:
    """What is given is kept. Lines that say nothing of the lens, as when a wall is seen square on, leave it usual."""
    lines, usual = _Lines(srgb), _focal(USUAL_FOV)
    if len(lines.weights) < FEWEST_LINES:
        return Perspective(focal or usual, None)
    pitches = np.arange(-20, 62, 3.0) if pitch is None else np.array([pitch])
    starts = np.array(list(product(pitches, [0], np.arange(0, 90, 3.0))), np.float32)
    turns = _axes(starts)

    def best_with(own: float) -> tuple[float, float, np.ndarray]:
        rough = starts[np.argsort(-lines.agreement(own, turns, 3 * SLACK))[:3]]
        belief, angles = max((lines.climbed(own, start, pitch is None) for start in rough), key=lambda each: each[0])
        return belief - 0.5 * (np.log(own / usual) / FOV_SPREAD) ** 2, own, angles

    belief, found, angles = max(map(best_with, [focal] if focal else map(_focal, FOVS)), key=lambda each: each[0])
    if not focal:
        plain = best_with(usual)
        # Lines that merely run side by side, as planks do, always favour the longest lens.
        if belief < plain[0] + 1 or found >= _focal(FOVS[1]):
            belief, found, angles = plain
    here, *tipped = lines.agreement(found, _axes(angles + np.outer([0, -5, 5], [1, 0, 0])), SLACK)
    sure = here - max(tipped) > SURE_PITCH and here > 0.3 * lines.weights.sum()
    if not sure:
        return Perspective(focal or usual, None)
    return Perspective(found, (float(angles[0]), float(angles[1])))


def _focal(fov: float) -> float:
    return float(0.5 / np.tan(np.radians(fov) / 2))


def _axes(angles: np.ndarray) -> np.ndarray:
    """(K, 3, 3): the room's three axes in the camera's, for each (pitch, roll, yaw)."""
    cos, sin = np.cos(np.radians(angles[:, 2])), np.sin(np.radians(angles[:, 2]))
    level = np.stack([cos, 0 * cos, sin, 0 * cos, 1 + 0 * cos, 0 * cos, -sin, 0 * cos, cos], 1).reshape(-1, 3, 3)
    tilts, which = np.unique(angles[:, :2], axis=0, return_inverse=True)
    to_level = np.stack([Camera(1, 1, (1, 1), (0, 0), *tilt).to_level for tilt in tilts.tolist()])
    return (level @ to_level[which]).astype(np.float32)


class _Lines:
    """Positions are in longer sides from the picture's centre, with y up."""

    def __init__(self, srgb: np.ndarray) -> None:
        grey, size = srgb.mean(2), np.array(srgb.shape[1::-1])
        levels = (255 * (grey / max(np.quantile(grey[::4, ::4], 0.9), 0.1)).clip(0, 1)).astype(np.uint8)
        found = cv2.createLineSegmentDetector().detect(levels)[0] if size.min() >= 32 else None
        ends = (np.reshape([] if found is None else found, (-1, 2, 2)) + 0.5 - size / 2) / size.max() * (1, -1)
        lengths = np.linalg.norm(ends[:, 1] - ends[:, 0], axis=1)
        kept = np.argsort(-lengths)[: min(MOST_LINES, (lengths > SHORTEST).sum())]
        ends, lengths = ends[kept].astype(np.float32), lengths[kept].astype(np.float32)
        self.middles, self.along = ends.mean(1), (ends[:, 1] - ends[:, 0]) / lengths[:, None]
        self.weights = LINE_SAY * np.sqrt(lengths / 0.06)

    def agreement(self, focal: float, axes: np.ndarray, slack: float) -> np.ndarray:
        """(K,): how well each line points at the nearest of three vanishing points."""
        x, y, z = axes.transpose(2, 1, 0)[..., None]
        across, up = focal * x + z * self.middles[:, 0], focal * y + z * self.middles[:, 1]
        misses = (across * self.along[:, 1] - up * self.along[:, 0]) ** 2 / (across**2 + up**2 + 1e-12)
        return (1 / (1 + misses.min(0) / np.float32(np.radians(slack)) ** 2)) @ self.weights

    def climbed(self, focal: float, angles: np.ndarray, pitches: bool) -> tuple[float, np.ndarray]:
        moves = np.array(list(product((0, -1, 1) if pitches else (0,), (0, -1, 1), (0, -1, 1))), np.float32)
        for step in (1.5, 1.5, 1, 0.7, 0.4, 0.25, 0.12):
            tried = angles + step * moves
            beliefs = self.agreement(focal, _axes(tried), max(SLACK, step)) - np.abs(tried[:, 1]) / ROLL_SPREAD
            angles = tried[beliefs.argmax()]
        return float(beliefs.max()), angles
