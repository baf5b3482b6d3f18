"""Pretrained models, fetched on first use and kept for the life of the process."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import load_file
from torch import Tensor

from shadows.errors import InputError
from shadows.threads import runs
from spotlight.networks.pinned import DEFAULTS, PINS, WEIGHTS, pinned_folder
from spotlight.networks.quiet import quietly
from spotlight.networks.runtime import gpu_failure, has_fast_bfloat16

_lock = threading.Lock()  # transformers swaps global initialisers while it loads
HUB_TIMEOUT = 10  # seconds
LAYERS_AT_ONCE = 24


class ModelUnavailableError(InputError):
    """A pretrained model could not be downloaded or read."""


def pretrained(model_class: str, name: str, device: torch.device, alternative: str) -> Any:
    """`name` is a hub id or a folder. `alternative` tells the user how to do without the model."""
    import transformers  # noqa: F401  # first, so that it can be quietened

    with loading(name, alternative):
        return _model(model_class, name, device)


@cache
def hub_weights(name: str, device: torch.device, alternative: str, quick: tuple[str, ...] = ()) -> dict[str, Tensor]:
    """The bare tensors of a pinned model.

    Layers whose names start with one of `quick` run under `quick_inference`, so their weights are converted now.
    """
    with loading(name, alternative):
        path = pinned_folder(name) / WEIGHTS
        tensors = load_file(path, str(device))
        layers = [
            key for key, each in tensors.items() if key.startswith(quick) and key.endswith("weight") and each.dim() > 1
        ]
        # The file is mapped, and what has been read of it counts as memory until it is closed.
        for some in runs(len(layers) if has_fast_bfloat16(device) else 0, LAYERS_AT_ONCE):
            with safe_open(path, "pt", str(device)) as file:
                tensors |= {key: file.get_tensor(key).bfloat16() for key in layers[some]}
        return tensors


def processor_of(name: str, alternative: str) -> Any:
    with loading(name, alternative):
        return _processor(name)


def fetch_models() -> Iterator[Path]:
    """Downloads each default model that the hub's cache lacks, and gives its folder."""
    for name in DEFAULTS:
        with loading(name, "Check the connection, and try again."):
            folder = pinned_folder(name)
        yield folder


def model_revision(name: str) -> str | None:
    """The commit that a hub id stands for now: its pin, else the hub's latest, else the one in the cache."""
    from huggingface_hub import model_info, scan_cache_dir

    if name in PINS:
        return PINS[name].revision
    with suppress(Exception), quietly():
        return model_info(name, timeout=HUB_TIMEOUT).sha
    with suppress(Exception):
        return next(repo.refs["main"].commit_hash for repo in scan_cache_dir().repos if repo.repo_id == name)
    return None


@contextmanager
def loading(name: str, alternative: str, failure: str = "Could not load {name} ({cause})") -> Iterator[None]:
    """Any error is caught: the hub's HTTP client has its own, and a damaged file can raise any kind."""
    try:
        with _lock, quietly():
            yield
    except Exception as error:
        if isinstance(error, InputError) or gpu_failure(error):
            raise
        cause = (str(error).strip() or type(error).__name__).splitlines()[0].rstrip(". ")
        raise ModelUnavailableError(f"{failure.format(name=name, cause=cause)}. {alternative}") from error


def _location(name: str) -> str:
    return str(pinned_folder(name)) if name in PINS and not Path(name).is_dir() else name


@cache
def _model(model_class: str, name: str, device: torch.device) -> Any:
    import transformers

    loader = getattr(transformers, model_class)
    model = loader.from_pretrained(_location(name), dtype=torch.float32, use_safetensors=True)
    return model.requires_grad_(False).eval().to(device)


@cache
def _processor(name: str) -> Any:
    from transformers.models.auto.image_processing_auto import AutoImageProcessor

    return AutoImageProcessor.from_pretrained(_location(name), backend="pil")
