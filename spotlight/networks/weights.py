"""Our trained networks, from the weights inside the package."""

from functools import cache
from pathlib import Path
from typing import TypeVar

import torch
from safetensors.torch import load_file
from torch import nn

FOLDER = Path(__file__).parent.parent / "weights"
Network = TypeVar("Network", bound=nn.Module)


@cache
def trained(network_class: type[Network], name: str, device: torch.device) -> Network:
    with torch.device("meta"):  # initialising for real would use the caller's random numbers
        network = network_class()
    weights = load_file(FOLDER / f"{name}.safetensors")
    network.load_state_dict({key: value.float() for key, value in weights.items()}, assign=True)
    return network.requires_grad_(False).eval().to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
