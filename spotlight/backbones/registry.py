"""Backbones by name. Each is imported and loaded only when asked for."""

from collections.abc import Callable

import torch

from shadows.errors import InputError
from spotlight.backbones.backbone import Backbone


def _builtin(device: torch.device) -> Backbone:
    from spotlight.backbones.builtin.backbone import Builtin

    return Builtin()


BACKBONES: dict[str, Callable[[torch.device], Backbone]] = {"builtin": _builtin}


def check_backbone(choice: str | Backbone) -> None:
    if not (choice in BACKBONES if isinstance(choice, str) else isinstance(choice, Backbone)):
        raise InputError(f"backbone is {choice!r}. Use {', '.join(map(repr, BACKBONES))}, or a loaded backbone.")


def load_backbone(choice: str | Backbone, device: torch.device) -> Backbone:
    return BACKBONES[choice](device) if isinstance(choice, str) else choice
