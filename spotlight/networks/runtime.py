"""Where, in what precision and on what weights our networks run."""

import logging
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import torch

from shadows.errors import InputError
from spotlight.io.memory import is_out_of_memory
from spotlight.networks import weights

CPU = torch.device("cpu")
_NO_KERNELS = re.compile(r"no kernel image|invalid device function|_ARCH_MISMATCH")


def choose_device(device: str | torch.device | None) -> torch.device:
    """The named device, or the best one that works."""
    if device is None:
        return torch.device("cuda") if torch.cuda.is_available() and _gpu_works() else CPU
    try:
        chosen = torch.device(device)
    except (RuntimeError, TypeError):
        raise InputError(f"device is {device!r}; use 'cpu', 'cuda' or 'cuda:N'.") from None
    if chosen.type != "cpu" and not (chosen.type == "cuda" and (chosen.index or 0) < torch.cuda.device_count()):
        raise InputError(f"The device {chosen} is not available here; use device='cpu'.")
    return chosen


def gpu_failure(error: BaseException) -> str | None:
    """What went wrong, if the CPU might do better."""
    if is_out_of_memory(error):
        return "The GPU is out of memory"
    if _NO_KERNELS.search(f"{error} {error.__cause__}"):
        return "This build of PyTorch has no kernels for the GPU"
    return None


def say_cpu_is_used(reason: str) -> None:
    logging.getLogger(__name__).warning("%s, so the CPU is used.", reason)


@cache
def _gpu_works() -> bool:
    """Torch calls a GPU available even when it can run nothing on it."""
    try:
        with warnings.catch_warnings(action="ignore"):
            torch.ones(1, device="cuda").add_(1).item()
    except (RuntimeError, AssertionError) as error:
        say_cpu_is_used(gpu_failure(error) or f"The GPU cannot be used ({str(error).strip().splitlines()[0]})")
        return False
    return True


def weight_files() -> list[Path]:
    """The weights of our own networks. With the package's version, they decide every picture."""
    return sorted(weights.FOLDER.glob("*.safetensors"))


def has_fast_bfloat16(device: torch.device) -> bool:
    """Emulated bfloat16 is far slower than float32, so it is used only where the hardware has it."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu.get_capabilities().get("avx512_bf16")) and torch.backends.cpu.get_cpu_capability() == "AVX512"


def fast_precision(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=has_fast_bfloat16(device))


@contextmanager
def quick_inference(device: torch.device) -> Iterator[None]:
    with torch.no_grad(), fast_precision(device):
        yield
