"""Open Image Denoise, from the `denoise` extra."""

import threading
from types import ModuleType

import torch
from torch import Tensor

from shadows.errors import InputError

_shared_filters = threading.Lock()  # the binding caches its filters for the whole process


def import_oidn() -> ModuleType:
    try:
        import mitsuba_oidn
    except ImportError as error:
        raise InputError("Denoising needs Open Image Denoise. Run: pip install 'spotlight-relight[denoise]'") from error
    return mitsuba_oidn


def open_image_denoise(pictures: Tensor, albedo: Tensor, normals: Tensor) -> Tensor:
    """Denoise gamma-encoded (B, 3, H, W), guided by albedo and signed normals (3, H, W)."""
    # The published variant hands over normals in [0, 1].
    *colours, albedo_guide, normal_guide = (
        x.permute(1, 2, 0).contiguous().cpu().numpy() for x in (*pictures, albedo, (normals + 1) / 2)
    )
    with _shared_filters:
        clean = [torch.tensor(import_oidn().denoise(x, albedo_guide, normal_guide, srgb=True)) for x in colours]
    return torch.stack(clean).permute(0, 3, 1, 2).contiguous().to(pictures.device).clamp(0, 1)
