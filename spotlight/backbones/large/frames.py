"""Check a `Frame` and its shadows, bring them to a device, and lay the object's maps over the background's."""

import torch
from torch import Tensor

from shadows.errors import InputError
from spotlight.backbones.large.frame import Frame, Maps

CHANNELS = {"background": 3, "alpha": 1, "depth": 1, "normals": 3, "albedo": 3, "roughness": 1, "metallic": 1}


def checked_frame(frame: Frame, cell: int, device: torch.device) -> Frame:
    height, width = frame.alpha.shape[-2:]
    if height % cell or width % cell or not height * width:
        raise InputError(f"The frame is {width}x{height}. Crop or resize it to multiples of {cell} pixels.")

    def checked(name: str, tensor: Tensor) -> Tensor:
        if tensor.shape != (shape := (CHANNELS[name], height, width)):
            raise InputError(f"The frame's {name} has shape {tuple(tensor.shape)}. Make it {shape}.")
        tensor = tensor.to(device, torch.float32)
        if not tensor.isfinite().all():
            raise InputError(f"The frame's {name} holds NaN or infinity. Fill those pixels in.")
        return tensor

    behind, own = (
        Maps(**{name: checked(name, tensor) for name, tensor in vars(maps).items()})
        for maps in (frame.background_maps, frame.object_maps)
    )
    return Frame(checked("background", frame.background), behind, own, checked("alpha", frame.alpha))


def checked_shadows(shadows: Tensor, frame: Frame) -> Tensor:
    """Shadows (L, 2, 1, H, W) on the frame's device, in [0, 1] and cleared from the object."""
    if shadows.shape[1:] != (shape := (2, *frame.alpha.shape)) or not len(shadows):
        raise InputError(f"The shadows have shape {tuple(shadows.shape)}. Stack one {shape} pair for each light.")
    if not shadows.isfinite().all():
        raise InputError("The shadows hold NaN or infinity. Use values from 0 (lit) to 1 (dark).")
    return shadows.to(frame.alpha).clamp(0, 1) * (1 - frame.alpha)


def overlay(frame: Frame, object_weight: Tensor | None = None) -> Maps:
    """Each map as weight * object + (1 - alpha) * background. The weight is alpha unless given."""
    weight = frame.alpha if object_weight is None else object_weight
    own, behind = vars(frame.object_maps), vars(frame.background_maps)
    return Maps(**{name: weight * own[name] + (1 - frame.alpha) * behind[name] for name in own})
