"""BEiT large (Bao et al. 2022), the image encoder of ZoeDepth."""

from collections.abc import Iterator

import torch
import torch.nn.functional as F
from torch import Tensor

from spotlight.networks.part import Part, attended

PATCH, TRAINED_PATCHES = 16, 24
LAYERS, HEADS, EPS = 24, 16, 1e-12


def layer_tokens(model: Part, pixels: Tensor) -> Iterator[Tensor]:
    """After each layer, (1, 1 + patches, 1024), the class token first. `pixels` is (1, 3, H, W), from -1 to 1."""
    cells = F.conv2d(pixels, *model.pair("embeddings.patch_embeddings.projection"), stride=PATCH)
    x = torch.cat([model["embeddings.cls_token"], cells.flatten(2).mT], 1)
    for layer in (model / f"encoder.layer.{index}" for index in range(LAYERS)):
        tokens, own = layer.norm("layernorm_before", x, EPS).to(cells.dtype), layer / "attention.attention"
        bias = position_bias(
            own["relative_position_bias.relative_position_bias_table"].to(cells.dtype), *cells.shape[2:]
        )
        key = F.linear(tokens, own["key.weight"])
        mixed = attended(own.linear("query", tokens), key, own.linear("value", tokens), HEADS, bias)
        x = x.addcmul(layer["lambda_1"], layer.linear("attention.output.dense", mixed))
        hidden = layer.stack(("intermediate.dense", "output.dense"), layer.norm("layernorm_after", x, EPS), F.gelu)
        x = x.addcmul(layer["lambda_2"], hidden)
        yield x


def position_bias(table: Tensor, rows: int, columns: int) -> Tensor:
    """(1, heads, tokens, tokens). It depends only on two patches' offset, so it is copied out in strides."""
    trained = table[:-3].T.reshape(1, -1, 2 * TRAINED_PATCHES - 1, 2 * TRAINED_PATCHES - 1)
    by_offset = F.interpolate(trained, (2 * rows - 1, 2 * columns - 1), mode="bilinear")[0].flip(1, 2)
    by_column = by_offset.unfold(2, columns, 1).flip(2).transpose(1, 2).contiguous()  # (heads, query's, offset, key's)
    bias = table.new_empty(len(by_offset), rows * columns + 1, rows * columns + 1)
    for row in range(rows):
        bias[:, 1 + row * columns :, 1:][:, :columns] = by_column[:, :, rows - 1 - row :][:, :, :rows].flatten(2)
    bias[:, 0], bias[:, :, 0], bias[:, 0, 0] = table[-3, :, None], table[-2, :, None], table[-1]  # the class token's
    return bias[None]
