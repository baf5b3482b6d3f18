"""ComfyUI's batches of pictures and masks, to and from our arrays."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from shadows.errors import InputError
from spotlight.io import read_mask

MASK_MEANINGS = ["auto", "object", "transparency"]
Frame = np.ndarray | None


def frames(*batches: Tensor | None) -> list[tuple[Any, ...]]:
    """The batches side by side, as float32 in [0, 1]. One that is absent or has a single frame serves them all."""
    # Some nodes give a single mask without its batch axis.
    lists = [[None] if each is None else list(each[None] if each.dim() == 2 else each) for each in batches]
    lengths = sorted({len(each) for each in lists} - {1})
    if len(lengths) > 1:
        raise InputError(f"The batches hold {' and '.join(map(str, lengths))} frames. Give one, or as many of each.")
    arrays = [[None if at is None else at.detach().float().clamp(0, 1).cpu().numpy() for at in each] for each in lists]
    return [tuple(each[index % len(each)] for each in arrays) for index in range(max(lengths, default=1))]


def as_batch(arrays: Sequence[np.ndarray]) -> Tensor:
    if len({each.shape for each in arrays}) > 1:
        raise InputError("The results differ in size or in transparency, so they make no batch. Run them one by one.")
    return torch.from_numpy(np.stack(arrays, dtype=np.float32)).clamp_(0, 1)


def split_mask(picture: np.ndarray, mask: Frame, meaning: str) -> tuple[Frame, Frame]:
    """The mask as (the object's mask, the picture's alpha). At most one of the two is there.

    A segmenter's mask is 1 on the object, but Load Image's is 1 - alpha, and all 0 for a picture with no alpha.
    """
    if mask is None or not mask.any():
        return None, None
    mask = read_mask(mask, picture.shape[:2])
    if meaning == "transparency" or (meaning == "auto" and _surrounds(mask > 0.5)):
        return None, 1 - mask
    return mask, None


def with_alpha(picture: np.ndarray, alpha: Frame) -> np.ndarray:
    return picture if alpha is None else np.dstack([picture[..., :3], alpha])


def _surrounds(marked: np.ndarray) -> bool:
    """Whether it is the background that is marked. A closely cropped object leaves only corners to tell by."""
    corners = marked[[0, 0, -1, -1], [0, -1, 0, -1]]
    border = np.concatenate([marked[0], marked[-1], marked[:, 0], marked[:, -1]])
    return bool(corners.sum() > 2 or border.mean() > 0.5 or corners[:2].all())
