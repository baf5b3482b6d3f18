"""ZoeDepth (Bhat et al. 2023), run straight from its weights. Depth is only used smoothed, so it is half size."""

from collections.abc import Callable, Iterator
from itertools import islice

import torch
import torch.nn.functional as F
from torch import Tensor

from spotlight.networks import beit
from spotlight.networks.hub import hub_weights
from spotlight.networks.part import Part, attended
from spotlight.networks.runtime import quick_inference

MODEL = "Intel/zoedepth-nyu-kitti"
ALTERNATIVE = "Pass flat_ground=True (--flat-ground) to work with no download, or give depth=."
STEP = 32  # a picture's sides are multiples of this
DOMAINS = "nyu", "kitti"  # it has one set of depth bins for rooms, and one for streets
BINS, PULL = 64, 300
TEMPERATURES = 0.0212, 50.0


@torch.no_grad()
def metres(picture: Tensor) -> Tensor:
    """(H / 2, W / 2), of a (3, H, W) sRGB picture."""
    model, (rows, columns) = _model(picture.device), (side // beit.PATCH for side in picture.shape[1:])
    with quick_inference(picture.device):
        tokens = islice(beit.layer_tokens(model / "backbone", picture[None] * 2 - 1), 5, None, 6)
        maps = [_reassembled(model / "neck", stage, each, rows, columns) for stage, each in enumerate(tokens)]
        fused, head = list(_fused(model / "neck.fusion_stage.layers", maps[::-1])), model / "relative_head"
        detail = head.conv("conv2", _doubled(head.conv("conv1", fused[-1])), stride=2).relu()
    # In bfloat16, the rest would band the normals.
    return _binned(model / "metric_head", maps[-1].float(), [each.float() for each in fused], detail.float())


def _reassembled(neck: Part, stage: int, tokens: Tensor, rows: int, columns: int) -> Tensor:
    """A map at 1/4, 1/8, 1/16 or 1/32 of the picture's size."""
    whole, cells, layer = tokens[:, :1], tokens[:, 1:], neck / f"reassemble_stage.layers.{stage}"
    x = neck.linear(f"reassemble_stage.readout_projects.{stage}.0", torch.cat([cells, whole.expand_as(cells)], 2))
    x = layer.conv("projection", F.gelu(x).mT.unflatten(2, (rows, columns)))
    if stage < 2:
        x = F.conv_transpose2d(x, *layer.pair("resize"), stride=4 >> stage)
    elif stage == 3:
        x = layer.conv("resize", x, stride=2)
    return F.conv2d(x, neck[f"convs.{stage}.weight"], padding=1)


def _fused(layers: Part, maps: list[Tensor]) -> Iterator[Tensor]:
    """From coarse to fine, each at twice the size of its map."""

    def refined(part: Part, x: Tensor) -> Tensor:
        return x + part.conv("convolution2", part.conv("convolution1", x.relu()).relu_())

    x = maps[0]
    for index, own in enumerate(maps):
        layer = layers / str(index)
        if index:
            x = x + refined(layer / "residual_layer1", own)
        x = _doubled(layer.conv("projection", refined(layer / "residual_layer2", x)))
        yield x


def _binned(head: Part, coarsest: Tensor, fused: list[Tensor], detail: Tensor) -> Tensor:
    """Each finer map draws the bins toward likely depths. Last, a binomial distribution weighs them."""
    x = head.conv("conv2", coarsest)
    domain = DOMAINS[_domain(head, x)]
    bins = F.softplus(_pointwise(head / f"seed_bin_regressors.{domain}", x))
    embedding = _pointwise(head / "seed_projector", x)
    for index, features in enumerate(fused):
        earlier, embedding = _doubled(embedding), _pointwise(head / f"projectors.{index}", features)
        attractors = F.softplus(_pointwise(head / f"attractors.{domain}.{index}", embedding + earlier))
        bins = _doubled(bins)
        # Bins lie last, so that one row's work on them stays in a CPU's cache.
        for centres, pulling in zip(bins[0].permute(1, 2, 0), attractors[0].permute(1, 2, 0), strict=True):
            away = pulling[..., None] - centres[:, None]
            centres += away.div_(away.square().mul_(PULL).add_(1)).mean(1)

    both = torch.cat([detail, embedding], 1)
    odds = F.softplus(_pointwise(head / f"conditional_log_binomial.{domain}.mlp", both, ("0", "2"), F.gelu))[0] + 1e-4
    chance, heat = (odds[::2] / (odds[::2] + odds[1::2]))[..., None]
    hits = torch.arange(BINS, device=x.device)
    misses = BINS - 1 - hits
    logits = hits * chance.clamp_min(1e-4).log() + misses * (1 - chance).clamp_min(1e-4).log()
    logits -= torch.xlogy(hits, hits) + torch.xlogy(misses, misses)
    weights = (logits / (TEMPERATURES[0] + heat * (TEMPERATURES[1] - TEMPERATURES[0]))).softmax(2)
    return (weights * bins[0].permute(1, 2, 0)).sum(2)


def _domain(head: Part, coarsest: Tensor) -> int:
    x = F.pad(head.conv("patch_transformer.embedding_convPxP", coarsest).flatten(2), (1, 0)).mT
    places, rates = torch.arange(x.shape[1], device=x.device), torch.arange(0, x.shape[2], 2, device=x.device)
    angles = places[:, None] * 1e4 ** (-rates / x.shape[2])
    x = x + torch.cat([angles.sin(), angles.cos()], 1)
    for layer in (head / f"patch_transformer.transformer_encoder.{index}" for index in range(4)):
        query, key, value = (layer.linear(f"self_attn.{name}", x) for name in ("query", "key", "value"))
        x = layer.norm("norm1", x + layer.linear("self_attn.out_proj", attended(query, key, value, 4)), 1e-5)
        x = layer.norm("norm2", x + layer.stack(("linear1", "linear2"), x, F.relu), 1e-5)
    return int((head / "mlp_classifier").stack(("linear1", "linear2"), x[0, 0], F.relu).argmax())


def _pointwise(
    part: Part, x: Tensor, names: tuple[str, str] = ("conv1", "conv2"), activation: Callable[[Tensor], Tensor] = F.relu
) -> Tensor:
    return part.conv(names[1], activation(part.conv(names[0], x)))


def _doubled(x: Tensor) -> Tensor:
    return F.interpolate(x, scale_factor=2, mode="bilinear", align_corners=True)


def _model(device: torch.device) -> Part:
    return Part(hub_weights(MODEL, device, ALTERNATIVE, quick=("backbone.", "neck.", "relative_head.")))
