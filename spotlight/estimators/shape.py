"""A photographed object's shape and old light, from our shape network."""

from dataclasses import dataclass

import numpy as np
import torch

from spotlight.imaging.filling import filled
from spotlight.imaging.planes import blurred, bounding_box, reframed
from spotlight.imaging.resizing import resized
from spotlight.networks import dino
from spotlight.networks.shape import SIZE, ShapeNet, on_grey, square_crop
from spotlight.networks.weights import trained

DETAIL_SIGMA = 10.0  # pixels of the closer look


@dataclass(frozen=True, eq=False)
class Shape:
    """Maps cover `crop`, a square in the pixels of the cutout, and continue smoothly beyond the object's outline.

    Axes are those of a camera that looks straight at the object; lengths are in widths of the crop.
    """

    crop: tuple[int, int, int, int]
    normals: np.ndarray  # (n, n, 3)
    depth: np.ndarray  # (n, n), about its mean
    thickness: np.ndarray
    height: np.ndarray  # above the ground
    log_shading: np.ndarray  # of the old light; open ground has 0
    highlights: np.ndarray  # their share of each pixel
    pitch: float  # degrees by which the object is seen from above
    light: np.ndarray  # (3,): toward the old light; shorter where it is unsure
    strength: float


@torch.no_grad()
def estimate_shape(linear: np.ndarray, alpha: np.ndarray, device: torch.device, pretrained: bool) -> Shape:
    """Without `pretrained` nothing is downloaded, and the shape is somewhat rougher."""
    covers = (0, 0, alpha.shape[1], alpha.shape[0])
    crop = square_crop(bounding_box(alpha >= 0.3 * alpha.max()))
    weighted = np.dstack([linear * alpha[..., None], alpha])
    pair = _mirrored_pair(reframed(weighted, covers, crop, (SIZE, SIZE), extend=False), device)
    features = dino.dino_features(pair[:, :3]) if pretrained else pair.new_zeros(2, dino.CHANNELS, 1, 1)
    planes, summary = _estimate(pair, features)
    # A second look at twice the size loses the whole but sees folds and edges, so only its detail is kept.
    close = _estimate(
        _mirrored_pair(reframed(weighted, covers, crop, (2 * SIZE,) * 2, extend=False), device), features
    )[0]
    surface = resized(planes, 2 * SIZE, 2 * SIZE)
    change = close - surface
    surface += change - blurred(change, DETAIL_SIGMA)
    pitch, *light, strength = summary
    depth, thickness, height = np.moveaxis(planes[..., 3:6], -1, 0).copy()
    return Shape(
        crop,
        surface[..., :3].copy(),
        depth,
        blurred(thickness, 0.7).clip(0.01),
        height,
        surface[..., 6].copy(),
        surface[..., 7].clip(0, 1),
        float(np.clip(np.degrees(pitch), 0, 70)),
        np.array(light, np.float32),
        float(np.clip(strength, 0, 1)),
    )


def _mirrored_pair(weighted: np.ndarray, device: torch.device) -> torch.Tensor:
    """The network's input and its mirror image, from premultiplied RGBA."""
    coverage = weighted[..., 3]
    color = weighted[..., :3] / np.maximum(coverage, 1e-4)[..., None]
    color /= max(np.percentile(color[coverage >= 0.3 * coverage.max()], 98) / 1.2, 1)  # HDR pictures
    picture = torch.as_tensor(on_grey(color, coverage), dtype=torch.float32, device=device)
    return torch.stack([picture, picture.flip(-1)])


def _estimate(pair: torch.Tensor, features: torch.Tensor) -> tuple[np.ndarray, list[float]]:
    """The network errs differently on the mirror image, so the mean of the two is better than either."""
    maps, summary = trained(ShapeNet, "shape", pair.device)(pair, features)
    maps[1, 0] *= -1
    summary[1, 1] *= -1
    planes, coverage = ((maps[0] + maps[1].flip(-1)) / 2).permute(1, 2, 0).cpu().numpy(), pair[0, 3].cpu().numpy()
    return filled(planes, np.clip(coverage / max(coverage.max(), 1e-9) * 4 - 0.2, 0, 1)), summary.mean(0).tolist()
