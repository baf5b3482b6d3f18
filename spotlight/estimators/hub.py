"""Pretrained `transformers` models, fetched on first use and kept for the life of the process."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import torch

from shadows.errors import InputError
from spotlight.runtime import fast_precision

_lock = threading.Lock()  # transformers swaps global initialisers while it loads


class ModelUnavailableError(InputError):
    """A pretrained model could not be downloaded or read."""


def pretrained(model_class: str, name: str, device: torch.device, alternative: str, fast_part: str = "") -> Any:
    """`name` is a hub id or a folder. `alternative` tells the user how to do without the model.

    The submodule `fast_part`, if there is one, runs in bfloat16 where the hardware has it.
    """
    with loading(name, alternative):
        return _model(model_class, name, device, fast_part)


def processor_of(name: str, alternative: str) -> Any:
    with loading(name, alternative):
        return _processor(name)


@contextmanager
def loading(name: str, alternative: str) -> Iterator[None]:
    try:
        with _lock:
            yield
    except (OSError, ValueError, RuntimeError, ImportError) as error:
        cause = (str(error).strip() or type(error).__name__).splitlines()[0].rstrip(".")
        raise ModelUnavailableError(f"Could not load {name} ({cause}). {alternative}") from error


@cache
def _model(model_class: str, name: str, device: torch.device, fast_part: str) -> Any:
    import transformers

    loader, config = getattr(transformers, model_class), None
    if kind := getattr(loader, "config_class", None):  # SAM 2's checkpoint is a video one, which it would warn of
        config = kind.from_dict(kind.get_config_dict(name)[0] | {"model_type": kind.model_type})
    model = loader.from_pretrained(name, config=config, dtype=torch.float32, use_safetensors=True)
    if part := getattr(model, fast_part, None):
        exact = part.forward

        def forward(*arguments: object, **keywords: object) -> object:
            with fast_precision(device):
                return exact(*arguments, **keywords)

        part.forward = forward
    return model.requires_grad_(False).eval().to(device)


@cache
def _processor(name: str) -> Any:
    from transformers.models.auto.image_processing_auto import AutoImageProcessor

    return AutoImageProcessor.from_pretrained(name, backend="pil")
