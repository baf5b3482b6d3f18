"""A pretrained model's bare tensors, used as layers. Importing `transformers` takes longer than running these does."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import torch.nn.functional as F
from torch import Tensor


@dataclass(frozen=True)
class Part:
    """The tensors whose names start with `prefix`. `part / name` is a part of it."""

    tensors: Mapping[str, Tensor]
    prefix: str = ""

    def __truediv__(self, name: str) -> Part:
        return Part(self.tensors, f"{self.prefix}{name}.")

    def __getitem__(self, name: str) -> Tensor:
        return self.tensors[self.prefix + name]

    def __contains__(self, name: str) -> bool:
        return self.prefix + name in self.tensors

    def pair(self, name: str) -> tuple[Tensor, Tensor]:
        return self[f"{name}.weight"], self[f"{name}.bias"]

    def linear(self, name: str, x: Tensor) -> Tensor:
        return F.linear(x, *self.pair(name))

    def norm(self, name: str, x: Tensor, eps: float = 1e-6) -> Tensor:
        return F.layer_norm(x, x.shape[-1:], *self.pair(name), eps=eps)

    def stack(self, names: tuple[str, ...], x: Tensor, activation: Callable[[Tensor], Tensor]) -> Tensor:
        """Linear layers, with the activation between them."""
        for name in names[:-1]:
            x = activation(self.linear(name, x))
        return self.linear(names[-1], x)


def attended(query: Tensor, key: Tensor, value: Tensor, heads: int) -> Tensor:
    """Each is (B, tokens, channels)."""
    split = (each.unflatten(2, (heads, -1)).transpose(1, 2) for each in (query, key, value))
    return F.scaled_dot_product_attention(*split).transpose(1, 2).flatten(2)
