"""Small operations on NumPy pictures and maps, (H, W) or (H, W, C) in float32."""

import cv2
import numpy as np
import torch

from spotlight.imaging.boxes import Box, size_of
from spotlight.imaging.filters import apply_fit, local_fit
from spotlight.imaging.resizing import resized


def bounding_box(marked: np.ndarray) -> Box:
    x, y, width, height = cv2.boundingRect(marked.view(np.uint8))
    return x, y, x + width, y + height


def reframed(values: np.ndarray, covers: Box, box: Box, size: tuple[int, int], extend: bool = True) -> np.ndarray:
    """A map that covers one box of the picture, resampled to cover another. Beyond it: its border, or else zero."""
    scale = np.divide(size, size_of(box))
    wanted = np.maximum(np.round(size_of(covers) * scale), 1).astype(int)
    if wanted[0] < values.shape[1]:
        values = resized(values, *wanted.tolist())
    density = np.divide(values.shape[1::-1], size_of(covers))
    step = density / scale
    start = np.subtract(box[:2], covers[:2]) * density + (step - 1) / 2
    matrix = np.array([[step[0], 0, start[0]], [0, step[1], start[1]]])
    border = cv2.BORDER_REPLICATE if extend else cv2.BORDER_CONSTANT
    return cv2.warpAffine(values, matrix, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, borderMode=border)


def blurred(values: np.ndarray, sigma: float) -> np.ndarray:
    (height, width), step = values.shape[:2], int(sigma / 3)
    if step < 2 or min(height, width) < 8 * step:
        return cv2.GaussianBlur(values, (0, 0), max(sigma, 0.01), borderType=cv2.BORDER_REPLICATE).reshape(values.shape)
    # A broad blur is done at a smaller size. Shrinking and enlarging blur by half a step.
    small = blurred(resized(values, width // step, height // step), ((sigma / step) ** 2 - 0.25) ** 0.5)
    return resized(small, width, height).reshape(values.shape)


def along_edges(
    values: np.ndarray, guide: np.ndarray, radius: int, stiffness: float, weights: np.ndarray | None = None
) -> np.ndarray:
    """`values` at the size of the (H, W, G) `guide`, with their edges moved onto the guide's."""
    height, width = values.shape[:2]
    weights = np.ones((height, width), np.float32) if weights is None else weights
    targets, coarse, trust = map(as_planes, (values, resized(guide, width, height), weights))
    fit = local_fit(targets, coarse, trust, radius, stiffness).numpy()
    guides = torch.from_numpy(np.atleast_3d(guide)).permute(2, 0, 1)
    channels = [
        apply_fit(torch.from_numpy(np.stack([resized(term, *guide.shape[1::-1]) for term in channel])), guides).numpy()
        for channel in fit.swapaxes(0, 1)
    ]
    return np.dstack(channels).reshape(*guide.shape[:2], *values.shape[2:])


def distance_from(marked: np.ndarray) -> np.ndarray:
    away = cv2.distanceTransform((~marked).astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    # OpenCV's last bit depends on where the array lies in memory. The true squares are whole numbers.
    squares = np.square(away.clip(max=1e9, out=away), out=away)
    return np.sqrt(np.rint(squares, out=away), out=away)


def widened(marked: np.ndarray, pixels: int) -> np.ndarray:
    """Grown by so many pixels on every side."""
    return cv2.dilate(marked.view(np.uint8), np.ones((2 * pixels + 1,) * 2, np.uint8)).view(bool)


def nearest_marked(marked: np.ndarray) -> np.ndarray:
    """For each pixel, the nearest marked one, as an index into `values[marked]`."""
    unmarked = (~marked).astype(np.uint8)
    return cv2.distanceTransformWithLabels(unmarked, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL)[1] - 1


def smoothstep(values: np.ndarray, zero: float, one: float) -> np.ndarray:
    """0 at `zero`, rising or falling smoothly to 1 at `one`."""
    along = np.clip((values - float(zero)) / float(one - zero), 0, 1)
    return along * along * (3 - 2 * along)


def as_array(planes: torch.Tensor) -> np.ndarray:
    """(C, h, w) to (h, w, C)."""
    return cv2.merge(list(planes.contiguous().cpu().numpy()))


def as_planes(values: np.ndarray) -> torch.Tensor:
    """(h, w) or (h, w, C) to (C, h, w)."""
    return torch.from_numpy(np.ascontiguousarray(np.atleast_3d(values).transpose(2, 0, 1), np.float32))
