"""The input scaling that models pretrained on photographs share."""

from torch import Tensor

MEAN, SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def normalised(pictures: Tensor) -> Tensor:
    """(..., 3, H, W) sRGB in [0, 1]."""
    mean, spread = pictures.new_tensor([MEAN, SPREAD])[..., None, None]
    return (pictures - mean) / spread
