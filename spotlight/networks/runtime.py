"""Where, in what precision and on what weights our networks run."""

from pathlib import Path

import torch

from shadows.errors import InputError
from spotlight.networks import weights


def choose_device(device: str | torch.device | None) -> torch.device:
    """The named device, or the best one present."""
    if device is None:
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        chosen = torch.device(device)
    except (RuntimeError, TypeError):
        raise InputError(f"device is {device!r}; use 'cpu', 'cuda' or 'cuda:N'.") from None
    if chosen.type != "cpu" and not (chosen.type == "cuda" and (chosen.index or 0) < torch.cuda.device_count()):
        raise InputError(f"The device {chosen} is not available here; use device='cpu'.")
    return chosen


def weight_files() -> list[Path]:
    """The weights of our own networks. With the package's version, they decide every picture."""
    return sorted(weights.FOLDER.glob("*.safetensors"))


def has_fast_bfloat16(device: torch.device) -> bool:
    """Emulated bfloat16 is far slower than float32, so it is used only where the hardware has it."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def fast_precision(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=has_fast_bfloat16(device))
