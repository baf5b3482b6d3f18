"""A pretrained model's bare tensors, used as layers. Importing `transformers` takes longer than running these does."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from shadows.threads import runs

CACHED_SCORES = 1 << 20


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

    def conv(self, name: str, x: Tensor, stride: int = 1) -> Tensor:
        weight, bias = self.pair(name)
        return F.conv2d(x.contiguous(memory_format=torch.channels_last), weight, bias, stride, weight.shape[3] // 2)

    def norm(self, name: str, x: Tensor, eps: float = 1e-6) -> Tensor:
        return F.layer_norm(x, x.shape[-1:], *self.pair(name), eps=eps)

    def stack(self, names: tuple[str, ...], x: Tensor, activation: Callable[[Tensor], Tensor]) -> Tensor:
        """Linear layers, with the activation between them."""
        for name in names[:-1]:
            x = activation(self.linear(name, x))
        return self.linear(names[-1], x)


def attended(query: Tensor, key: Tensor, value: Tensor, heads: int, bias: Tensor | None = None) -> Tensor:
    """Each is (B, tokens, channels). A `bias` is (1, heads, tokens, tokens), for a batch of one."""
    query, key, value = (each.unflatten(2, (heads, -1)).transpose(1, 2) for each in (query, key, value))
    blocked = query.is_cpu and query.dtype == torch.bfloat16
    mixed = (_blocked_attention if blocked else F.scaled_dot_product_attention)(query, key, value, bias)
    return mixed.transpose(1, 2).flatten(2)


def _blocked_attention(query: Tensor, key: Tensor, value: Tensor, bias: Tensor | None) -> Tensor:
    """As plain products, which gain from AVX-512's bfloat16 where PyTorch's fused kernel does not."""
    queries, keys, values = (each.flatten(0, 1) for each in (query * query.shape[3] ** -0.5, key.mT, value))
    (heads, rows, _), columns = queries.shape, values.shape[1]
    mixed = queries.new_empty(heads, rows, values.shape[2])
    for some in runs(heads, CACHED_SCORES // (rows * columns)):
        own_keys, own_values = keys[some].contiguous(), values[some].contiguous()
        for part in runs(rows, CACHED_SCORES // columns):
            scores = queries[some, part] @ own_keys
            mixed[some, part] = (scores if bias is None else scores.add_(bias[0, some, part])).softmax(-1) @ own_values
    return mixed.unflatten(0, query.shape[:2])
