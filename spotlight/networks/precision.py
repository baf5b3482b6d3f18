"""Running pretrained models in bfloat16, where the hardware has it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_map_only

from shadows.threads import runs
from spotlight.networks.runtime import fast_precision, has_fast_bfloat16

CACHED_SCORES = 1 << 20


@contextmanager
def quick_inference(device: torch.device) -> Iterator[None]:
    blocked = device.type == "cpu" and has_fast_bfloat16(device)
    with torch.no_grad(), fast_precision(device), _BlockedAttention() if blocked else nullcontext():
        yield


def make_quick(part: Any, device: torch.device) -> None:
    """Makes one part of a model run under `quick_inference`. It still answers in float32."""
    for layer in part.modules():
        if has_fast_bfloat16(device) and isinstance(layer, nn.Linear | nn.Conv2d | nn.ConvTranspose2d):
            layer.bfloat16()  # or autocast would convert it on every call
    exact = part.forward

    def forward(*arguments: object, **keywords: object) -> object:
        with quick_inference(device):
            return tree_map_only(Tensor, Tensor.float, exact(*arguments, **keywords))

    part.forward = forward


class _BlockedAttention(TorchFunctionMode):
    """Attention as plain products, which gain from AVX-512's bfloat16 where PyTorch's fused kernel does not."""

    def __torch_function__(self, func: Callable, types: Any, args: tuple = (), kwargs: dict | None = None) -> Any:
        return (_attention if func is F.scaled_dot_product_attention else func)(*args, **kwargs or {})


def _attention(
    query: Tensor, key: Tensor, value: Tensor, attn_mask: Tensor | None = None, scale: float | None = None, **rest: Any
) -> Tensor:
    if any(rest.values()) or (attn_mask is not None and not attn_mask.is_floating_point()):
        return F.scaled_dot_product_attention(query, key, value, attn_mask, scale=scale, **rest)
    scaled = query * (scale or query.shape[-1] ** -0.5)
    queries, keys, values = (each.bfloat16().flatten(0, -3) for each in (scaled, key.mT, value))
    (heads, rows, _), columns = queries.shape, values.shape[1]
    bias = None if attn_mask is None else attn_mask.expand(*query.shape[:-1], columns).flatten(0, -3)
    mixed = queries.new_empty(heads, rows, values.shape[2])
    for some in runs(heads, CACHED_SCORES // (rows * columns)):
        own_keys, own_values = keys[some].contiguous(), values[some].contiguous()
        for part in runs(rows, CACHED_SCORES // columns):
            scores = queries[some, part] @ own_keys
            mixed[some, part] = (scores if bias is None else scores.add_(bias[some, part])).softmax(-1) @ own_values
    return mixed.unflatten(0, query.shape[:-2])
