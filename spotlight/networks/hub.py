"""Pretrained models, fetched on first use and kept for the life of the process."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file

from shadows.errors import InputError

Tuning = Callable[[Any, torch.device], None]

_lock = threading.Lock()  # transformers swaps global initialisers while it loads


class ModelUnavailableError(InputError):
    """A pretrained model could not be downloaded or read."""


def pretrained(model_class: str, name: str, device: torch.device, alternative: str, tune: Tuning | None = None) -> Any:
    """`name` is a hub id or a folder. `alternative` tells the user how to do without the model.

    `tune` may change the model once, when it is loaded.
    """
    with loading(name, alternative):
        return _model(model_class, name, device, tune)


@cache
def hub_weights(name: str, device: torch.device, alternative: str) -> dict[str, torch.Tensor]:
    """The bare tensors of a model on the hub."""
    from huggingface_hub import hf_hub_download

    with loading(name, alternative):
        return load_file(hf_hub_download(name, "model.safetensors"), str(device))


def processor_of(name: str, alternative: str) -> Any:
    with loading(name, alternative):
        return _processor(name)


@contextmanager
def loading(name: str, alternative: str) -> Iterator[None]:
    try:
        with _lock:
            yield
    except (OSError, ValueError, RuntimeError, ImportError, SafetensorError) as error:
        cause = (str(error).strip() or type(error).__name__).splitlines()[0].rstrip(".")
        raise ModelUnavailableError(f"Could not load {name} ({cause}). {alternative}") from error


@cache
def _model(model_class: str, name: str, device: torch.device, tune: Tuning | None) -> Any:
    import transformers

    loader, config = getattr(transformers, model_class), None
    if kind := getattr(loader, "config_class", None):  # SAM 2's checkpoint is a video one, which it would warn of
        config = kind.from_dict(kind.get_config_dict(name)[0] | {"model_type": kind.model_type})
    model = loader.from_pretrained(name, config=config, dtype=torch.float32, use_safetensors=True)
    if tune:
        tune(model, device)
    return model.requires_grad_(False).eval().to(device)


@cache
def _processor(name: str) -> Any:
    from transformers.models.auto.image_processing_auto import AutoImageProcessor

    return AutoImageProcessor.from_pretrained(name, backend="pil")
