"""Read diffusers checkpoints from a folder or the Hugging Face hub, as float32 on the CPU."""

import functools
import logging
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from diffusers import ControlNetModel, DDIMScheduler
from torch import Tensor
from transformers import CLIPTextModel, CLIPTokenizer

from shadows.errors import InputError
from spotlight.diffusion.pretrained.download import fetch_controlnet
from spotlight.diffusion.schedule import make_scheduler
from spotlight.networks.hub import loading

Source = str | os.PathLike[str]

HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*")


@functools.cache
def announce_licence(models: str, licence: str) -> None:
    logging.getLogger(__name__).warning("The %s weights are for non-commercial use only (%s).", models, licence)


def load_module(kind: Any, source: Source, part: str) -> Any:
    """The network in the subfolder `part`. Both libraries read .bin files with `weights_only`, so no code runs."""
    with _reading(source, part) as location:
        module, report = kind.from_pretrained(location, subfolder=part, output_loading_info=True)
    if missing := report["missing_keys"]:  # the libraries only warn, and leave those weights random
        raise InputError(f"{source}: {part} lacks {len(missing)} of the weights in its config. Download it again.")
    return module.float().eval().requires_grad_(False)


def load_controlnet(source: Source) -> ControlNetModel:
    """From a hub id, a zip archive's URL, or a folder with `controlnet/` at any depth (the latest, if several)."""
    if is_url(source):
        source = fetch_controlnet(str(source))
    return load_module(ControlNetModel, _controlnet_parent(source), "controlnet")


def check_controlnet(source: Source) -> None:
    """As much as can be told without loading or downloading it."""
    if not is_url(source):
        _location(_controlnet_parent(source), "controlnet")


def check_checkpoint(source: Source) -> None:
    """Likewise, for a whole diffusers checkpoint."""
    for part in ("unet", "vae", "text_encoder", "tokenizer", "scheduler"):
        _location(source, part)


def is_url(source: Source) -> bool:
    return isinstance(source, str) and source.startswith(("https://", "http://"))


def _controlnet_parent(source: Source) -> Source:
    folder = Path(source).expanduser()
    if folder.is_dir():
        found = [config.parent.parent for config in folder.rglob("controlnet/config.json")]
        if not found:
            raise InputError(f"{source} holds no controlnet/config.json. Pass the folder that contains controlnet/.")
        source = max(sorted(found), key=lambda path: [int(step) for step in re.findall(r"checkpoint-(\d+)", path.name)])
    return source


def load_scheduler(source: Source) -> DDIMScheduler:
    with _reading(source, "scheduler") as location:
        config = DDIMScheduler.load_config(location, subfolder="scheduler")
    return make_scheduler(config)


def embed_prompts(source: Source, prompts: Sequence[str]) -> Tensor:
    """CLIP's last hidden states (P, 77, D). The text encoder is not kept, and never reaches the GPU."""
    encoder = load_module(CLIPTextModel, source, "text_encoder")
    with _reading(source, "tokenizer") as location:
        tokenizer = CLIPTokenizer.from_pretrained(location, subfolder="tokenizer")
    length = encoder.config.max_position_embeddings
    tokens = tokenizer(list(prompts), padding="max_length", max_length=length, truncation=True).input_ids
    return encoder(torch.tensor(tokens)).last_hidden_state


def _location(source: Source, part: str) -> str:
    """What to hand to `from_pretrained`."""
    folder = Path(source).expanduser()
    if folder.is_dir():
        if not any((folder / part).glob("*")):  # transformers would build an empty tokenizer without a word
            raise InputError(f"{source} has no {part}/ files. Pass the folder of a whole diffusers checkpoint.")
        return str(folder)
    if isinstance(source, str) and HUB_ID.fullmatch(source):
        return source
    raise InputError(f"{source} is neither a folder nor a hub id. Pass a checkpoint's folder, or 'owner/name'.")


@contextmanager
def _reading(source: Source, part: str) -> Iterator[str]:
    """Yield the location, and turn failures to load from it into one line."""
    location = _location(source, part)
    fix = "Try again, or pass a complete checkpoint's folder."
    with loading(f"{part} from {source}", fix, "Cannot load {name}: {cause}"):
        yield location
