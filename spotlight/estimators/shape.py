"""A photographed object's shape and old light, from our shape network."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from spotlight.imaging.boxes import Box, size_of
from spotlight.imaging.filling import filled
from spotlight.imaging.planes import as_planes, blurred, bounding_box, reframed
from spotlight.imaging.resizing import resized
from spotlight.networks import dino
from spotlight.networks import shape as network
from spotlight.networks.shape import SIZE, ShapeNet, on_grey, square_crop, unlighting
from spotlight.networks.weights import trained

DETAIL_SIGMA = 10.0  # pixels of the closer look
CREASE, CREASES_KEPT = 0.04, 0.5  # its width, in the crop's, and the share of its darkness that stays


@dataclass(frozen=True, eq=False)
class Shape:
    """Maps cover `crop`, a square in the pixels of the cutout, and continue smoothly beyond the object's outline.

    Axes are those of a camera that looks straight at the object; lengths are in widths of the crop.
    """

    crop: Box
    normals: np.ndarray  # (n, n, 3)
    depth: np.ndarray  # (n, n), about its mean
    thickness: np.ndarray
    height: np.ndarray  # above the ground
    unlighting: np.ndarray  # (n, n, 9): what `networks.shape.unlit` takes the old light off with
    exposure: float  # what an HDR picture was divided by for that
    pitch: float  # degrees by which the object is seen from above
    light: np.ndarray  # (3,): toward the old light; shorter where it is unsure
    strength: float
    roughness: float
    metallic: float


def estimate_shape(linear: np.ndarray, alpha: np.ndarray, device: torch.device, pretrained: bool) -> Shape:
    """Without `pretrained` nothing is downloaded, and the shape is somewhat rougher."""
    crop = square_crop(bounding_box(alpha >= 0.3 * alpha.max()))
    return shape_with(dino.dino_features if pretrained else _no_features, linear, alpha, crop, device)


def _no_features(pictures: Tensor) -> Tensor:
    return pictures.new_zeros(len(pictures), dino.CHANNELS, 1, 1)


@torch.no_grad()
def shape_with(
    describe: Callable[[Tensor], Tensor], linear: np.ndarray, alpha: np.ndarray, crop: Box, device: torch.device
) -> Shape:
    """`describe` gives DINOv2's features of the crop and of its mirror image."""
    look = _Look(linear, alpha, crop, SIZE, device)
    planes, summary = look.estimate(features := describe(look.pictures[:, :3]))
    fine = planes
    if size_of(crop)[0] > 1.3 * SIZE:
        # A second look at twice the size loses the whole but sees folds and edges, so only its detail is kept.
        close = _Look(linear, alpha, crop, 2 * SIZE, device).estimate(features)[0]
        fine = close - blurred(close - resized(planes, 2 * SIZE, 2 * SIZE), DETAIL_SIGMA)
    old_light = fine[..., network.LENGTHS.stop :].copy()
    # A crease is dark under any light, and is too fine for the estimated body to darken again.
    shading = old_light[..., :3].mean(2)
    old_light[..., :3] += CREASES_KEPT * (blurred(shading, CREASE * len(fine)) - shading).clip(0)[..., None]
    depth, thickness, height = np.moveaxis(planes[..., network.LENGTHS], -1, 0).copy()
    return Shape(
        crop,
        fine[..., network.NORMALS].copy(),
        depth,
        blurred(thickness, 0.7).clip(0.01),
        height,
        old_light,
        look.exposure,
        float(np.clip(np.degrees(summary[network.PITCH]), 0, 80)),
        summary[network.LIGHT],
        *summary[[network.STRENGTH, network.ROUGHNESS, network.METALLIC]].clip(0, 1).tolist(),
    )


class _Look:
    """The crop at one size, and its mirror image: the network errs differently on it, so their mean is better."""

    def __init__(self, linear: np.ndarray, alpha: np.ndarray, crop: Box, size: int, device: torch.device) -> None:
        whole, weighted = (0, 0, alpha.shape[1], alpha.shape[0]), np.dstack([linear * alpha[..., None], alpha])
        weighted = reframed(weighted, whole, crop, (size, size), extend=False)
        self.coverage = weighted[..., 3] / max(float(weighted[..., 3].max()), 1e-9)
        color = weighted[..., :3] / np.maximum(weighted[..., 3:], 1e-4)
        self.exposure = max(
            float(np.percentile(color[self.coverage >= 0.3 * self.coverage.max()], 98)) / 1.2, 1
        )  # for HDR pictures
        self.linear = as_planes(color / self.exposure).to(device)[None]
        picture = torch.as_tensor(on_grey(color / self.exposure, weighted[..., 3]), dtype=torch.float32, device=device)
        self.pictures = torch.stack([picture, picture.flip(-1)])

    def estimate(self, features: Tensor) -> tuple[np.ndarray, np.ndarray]:
        maps, summary = trained(ShapeNet, "shape", features.device)(self.pictures, features)
        maps[1, network.NORMALS.start] *= -1
        summary[1, network.LIGHT.start] *= -1
        maps = (maps[:1] + maps[1:].flip(-1)) / 2
        parts = [maps[:, : network.LENGTHS.stop], unlighting(self.linear, self.pictures[:1, 3:], maps)]
        planes = torch.cat(parts, 1)[0].permute(1, 2, 0).cpu().numpy()
        return filled(planes, np.clip(self.coverage * 4 - 0.2, 0, 1)), summary.mean(0).cpu().numpy()
