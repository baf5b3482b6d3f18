"""Pretrained `transformers` models, fetched on first use and kept for the life of the process."""

import threading
from functools import cache

import torch
from torch import nn

from shadows.errors import InputError

_loading = threading.Lock()  # transformers swaps global initialisers while it loads


class ModelUnavailableError(InputError):
    """A pretrained model could not be downloaded or read."""


def pretrained(auto_class: str, name: str, device: torch.device, alternative: str) -> nn.Module:
    """`name` is a hub id or a folder. `alternative` tells the user how to do without the model."""
    try:
        with _loading:
            return _load(auto_class, name, device)
    except (OSError, ValueError) as error:
        cause = str(error).strip().splitlines()[0].rstrip(".")
        raise ModelUnavailableError(f"Could not load {name} ({cause}). {alternative}") from error


@cache
def _load(auto_class: str, name: str, device: torch.device) -> nn.Module:
    import transformers

    model = getattr(transformers, auto_class).from_pretrained(name, dtype=torch.float32, use_safetensors=True)
    return model.requires_grad_(False).eval().to(device)
