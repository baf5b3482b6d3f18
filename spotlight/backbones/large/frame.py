"""What an image-space backbone sees: one crop of the scene as intrinsic maps."""

from dataclasses import dataclass

from torch import Tensor


@dataclass(frozen=True)
class Maps:
    """Float32 (C, H, W) maps, not premultiplied."""

    depth: Tensor  # (1, H, W), metres along the view axis
    normals: Tensor  # (3, H, W), signed, in camera axes
    albedo: Tensor  # (3, H, W), linear
    roughness: Tensor  # (1, H, W)
    metallic: Tensor  # (1, H, W)


@dataclass(frozen=True)
class Frame:
    background: Tensor  # (3, H, W), linear, without the object
    background_maps: Maps
    object_maps: Maps  # its depth is on the background's scale
    alpha: Tensor  # (1, H, W), the object's coverage
