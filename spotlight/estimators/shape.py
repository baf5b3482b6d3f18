"""A photographed object's shape and old light, from our shape network."""

from dataclasses import dataclass

import numpy as np
import torch

from shadows.errors import InputError
from spotlight.imaging.boxes import Box
from spotlight.imaging.filling import filled
from spotlight.imaging.planes import as_planes, blurred, bounding_box, reframed
from spotlight.networks import dino
from spotlight.networks import shape as network
from spotlight.networks.shape import SIZE, ShapeNet, on_grey, square_crop, unlighting
from spotlight.networks.weights import trained

TOO_THIN = "The object is too thin for its length to be given a shape. Crop the picture to a part of it."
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


@torch.no_grad()
def estimate_shape(linear: np.ndarray, alpha: np.ndarray, device: torch.device, pretrained: bool) -> Shape:
    """Without `pretrained` nothing is downloaded, and the shape is somewhat rougher."""
    crop = square_crop(bounding_box(alpha >= 0.3 * alpha.max()))
    whole, weighted = (0, 0, alpha.shape[1], alpha.shape[0]), np.dstack([linear * alpha[..., None], alpha])
    weighted = reframed(weighted, whole, crop, (SIZE, SIZE), extend=False)
    if not weighted[..., 3].any():
        raise InputError(TOO_THIN)
    coverage = weighted[..., 3] / weighted[..., 3].max()
    color = weighted[..., :3] / np.maximum(weighted[..., 3:], 1e-4)
    exposure = max(float(np.percentile(color[coverage >= 0.3], 98)) / 1.2, 1)  # for HDR pictures
    planes, summary = _estimate(color / exposure, weighted[..., 3], device, pretrained)
    planes = filled(planes, np.clip(coverage * 4 - 0.2, 0, 1))
    old_light = planes[..., network.LENGTHS.stop :].copy()
    # A crease is dark under any light, and is too fine for the estimated body to darken again.
    shading = old_light[..., :3].mean(2)
    old_light[..., :3] += CREASES_KEPT * (blurred(shading, CREASE * SIZE) - shading).clip(0)[..., None]
    depth, thickness, height = np.moveaxis(planes[..., network.LENGTHS], -1, 0).copy()
    return Shape(
        crop,
        planes[..., network.NORMALS].copy(),
        depth,
        blurred(thickness, 0.7).clip(0.01),
        height,
        old_light,
        exposure,
        float(np.clip(np.degrees(summary[network.PITCH]), 0, 80)),
        summary[network.LIGHT],
        *summary[[network.STRENGTH, network.ROUGHNESS, network.METALLIC]].clip(0, 1).tolist(),
    )


def _estimate(
    linear: np.ndarray, alpha: np.ndarray, device: torch.device, pretrained: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The network errs differently on the mirror image, so the mean of the two is better."""
    picture = torch.as_tensor(on_grey(linear, alpha), dtype=torch.float32, device=device)
    pictures = torch.stack([picture, picture.flip(-1)])
    features = dino.middle_features(pictures[:, :3], network.PATCHES, pretrained)
    maps, summary = trained(ShapeNet, "shape", device)(pictures, features)
    maps[1, network.NORMALS.start] *= -1
    summary[1, network.LIGHT.start] *= -1
    maps = (maps[:1] + maps[1:].flip(-1)) / 2
    planes = [maps[:, : network.LENGTHS.stop], unlighting(as_planes(linear).to(device)[None], pictures[:1, 3:], maps)]
    return torch.cat(planes, 1)[0].permute(1, 2, 0).cpu().numpy(), summary.mean(0).cpu().numpy()
