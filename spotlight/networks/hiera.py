"""Hiera, the image encoder of SAM 2.1 tiny (Ravi et al. 2024). Maps are (H, W, C)."""

import torch
import torch.nn.functional as F
from torch import Tensor

from shadows.threads import runs
from spotlight.networks.part import Part, attended

# The side of each block's attention windows; 0 is the whole map. A stage's first block halves the map.
STAGES = ((8,), (8, 4), (4, 14, 0, 14, 0, 14, 0), (14, 7))
HEAD_CHANNELS = 96
CACHED_VALUES = 1 << 19  # of a map, so that a block's work on them stays in a CPU's cache


def stage_maps(model: Part, pixels: Tensor) -> list[Tensor]:
    """From (3, H, W) normalised pixels, at 1/4, 1/8, 1/16 and 1/32 of their size."""
    pixels = pixels[None].contiguous(memory_format=torch.channels_last)
    x = F.conv2d(pixels, *model.pair("patch_embed.projection"), stride=4, padding=3)[0].permute(1, 2, 0)
    x = _places(model, len(x)).add_(x)
    maps, blocks = [], (model / f"blocks.{index}" for index in range(sum(map(len, STAGES))))
    for windows in STAGES:
        for window, block in zip(windows, blocks, strict=False):
            rows = window * max(CACHED_VALUES // (window * x[0].numel()), 1) if window and x.is_cpu else len(x)
            x = torch.cat([_block(block, x[band], window or len(x)) for band in runs(len(x), rows)])
        maps.append(x)
    return maps


def _places(model: Part, side: int) -> Tensor:
    """Bicubic enlarging is separable, and far quicker as two products."""
    coarse, fine = (model[name][0].permute(1, 2, 0) for name in ("pos_embed", "pos_embed_window"))
    with torch.autocast(coarse.device.type, enabled=False):
        unit = torch.eye(len(coarse), device=coarse.device)[None, None]
        enlarge = F.interpolate(unit, (side, len(coarse)), mode="bicubic")[0, 0]
        places = (enlarge @ (enlarge @ coarse).flatten(1)).view(side, side, -1)
    places.view(side // len(fine), len(fine), side // len(fine), *fine.shape[1:]).add_(fine[:, None])
    return places


def _block(block: Part, x: Tensor, window: int) -> Tensor:
    """`x` is whole rows of windows, of which the last row and column may overhang it."""
    normed, halves = block.norm("layer_norm1", x), "proj.weight" in block
    padded = F.pad(normed, (0, 0, 0, -x.shape[1] % window, 0, -len(x) % window))
    query, key, value = block.linear("attn.qkv", padded).chunk(3, -1)
    if halves:
        x, query = _halved(block.linear("proj", normed)).float(), _halved(query)
    side = window // 2 if halves else window
    mixed = attended(_windows(query, side), _windows(key, window), _windows(value, window), x.shape[2] // HEAD_CHANNELS)
    mixed = mixed.reshape(len(query) // side, -1, side, side, x.shape[2]).transpose(1, 2).reshape(query.shape)
    x = x + block.linear("attn.proj", mixed[: len(x), : x.shape[1]].contiguous())
    return x.add_(block.stack(("mlp.proj_in", "mlp.proj_out"), block.norm("layer_norm2", x), F.gelu))


def _windows(x: Tensor, side: int) -> Tensor:
    return x.unflatten(1, (-1, side)).unflatten(0, (-1, side)).transpose(1, 2).reshape(-1, side * side, x.shape[2])


def _halved(x: Tensor) -> Tensor:
    rows = torch.maximum(x[::2], x[1::2])
    return torch.maximum(rows[:, ::2], rows[:, 1::2])
