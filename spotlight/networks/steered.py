"""The network of `steer="shadow"`: a diffusion renderer of shading that is never told the light.

Like ZeroComp, it sees intrinsic maps and the background's shading with a hole in it, and paints what is missing.
"""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from spotlight.imaging.color import DISPLAY_GAMMA
from spotlight.networks.unet import UNet, mean_within, zeroed

CELLS = 128
STRIDE = 4  # cells to a side of the U-Net's finest patch
# Where each intrinsic map lies.
ON_OBJECT, NORMALS, SEEN, POSITION, DEPTH, ALBEDO, SHADING = (
    slice(*ends) for ends in ((0, 1), (1, 4), (4, 6), (6, 9), (9, 10), (10, 13), (13, 16))
)
MIRRORED = [NORMALS.start, POSITION.start]  # each is an x
GAIN, OFFSET = 2.0, 1.4  # centre gamma-coded shading on zero
BRIGHTEST = 3.0  # shading, where open ground has 1
WIDTHS = (64, 96, 128)
TREND_DOUBT = 0.015  # the variance of the answer's overall trend, over that of full noise
GUIDES = 6  # full-resolution maps that each patch's answer is a function of


def encoded(shading: Tensor) -> Tensor:
    return shading.clamp(0, BRIGHTEST) ** (1 / DISPLAY_GAMMA) * GAIN - OFFSET


def decoded(latents: Tensor) -> Tensor:
    return ((latents + OFFSET) / GAIN).clamp_min(0) ** DISPLAY_GAMMA


@dataclass(frozen=True)
class Embedded:
    """What is made of the conditioning, which is the same at every step."""

    patches: Tensor  # (B, WIDTHS[0], h, w)
    whole: Tensor  # (B, WIDTHS[-1])
    guides: Tensor  # (B, GUIDES, H, W)
    probes: Tensor  # (B, 6, H, W): the patterns that a noisy latent is searched for; four lie on the object
    overlaps: Tensor  # (B, 6, 6): their products, summed over the frame


class SteeredNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        fine, _, coarse = WIDTHS
        self.stem = nn.Conv2d(SHADING.stop + 4, fine, 2, stride=2)
        self.overview = nn.Linear(37, coarse)
        self.evidence = nn.Conv2d(18, fine, 1)
        self.trend = nn.Linear(6 + 6, coarse)
        self.mixer = nn.Sequential(nn.SiLU(), nn.Linear(coarse, coarse), nn.SiLU(), nn.Linear(coarse, coarse))
        self.inject = nn.ModuleList(nn.Linear(coarse, width) for width in WIDTHS[:-1])
        self.body = UNet(WIDTHS)
        self.summary = nn.Sequential(nn.Linear(2 * coarse, coarse), nn.SiLU())
        self.head = zeroed(nn.Conv2d(fine, 2 * GUIDES + 5, 1))
        self.shared_head = zeroed(nn.Linear(coarse, 2 * GUIDES + 5))
        self.guess = nn.Linear(coarse, 3)

    def forward(self, noisy: Tensor, signal: Tensor, maps: Tensor, hole: Tensor) -> tuple[Tensor, Tensor]:
        """The clean latent (B, 3, H, W), and a guess at the light (B, 3), which only speeds up training."""
        return self.denoise(noisy, signal, self.embed(maps, hole))

    def embed(self, maps: Tensor, hole: Tensor) -> Embedded:
        """maps: (B, 16, H, W). hole: (B, 1, H, W), 1 where the shading is to be painted, the object included."""
        on_object, normals = maps[:, ON_OBJECT], maps[:, NORMALS]
        cut = hole - on_object
        guides = torch.cat([normals, maps[:, SEEN], cut], 1)
        probes = torch.cat([on_object, on_object * normals, cut, 1 - hole], 1)
        known = F.avg_pool2d(torch.where(hole > 0, -1, maps[:, SHADING]), 2)
        maps, cut = F.avg_pool2d(maps[:, : SHADING.start], 2), F.avg_pool2d(cut, 2)
        on_object, place = maps[:, ON_OBJECT], maps[:, POSITION]
        planes = torch.cat([maps, known, 2 * cut, 2 * cut * place], 1)

        moments = torch.cat([2 * place, 2 * place**2, 4 * place * place.roll(1, 1), maps[:, NORMALS]], 1)
        floor = (1 - on_object) * maps[:, NORMALS][:, 1:2].relu() * (-place.square().sum(1, keepdim=True)).exp()
        colors = [mean_within(maps[:, ALBEDO], each) for each in (on_object, floor)]
        areas = [(torch.cat([on_object, cut], 1).mean((2, 3), keepdim=True) + 1e-3).log() / 2 + 1.5]
        tilt = mean_within(maps[:, DEPTH] * place, floor) * 3
        whole = [mean_within(moments, cut), mean_within(moments, on_object), *colors, *areas, tilt]
        whole.append(mean_within(place[:, ::2] * (moments[:, 3:4] + moments[:, 5:6] + 0.01).rsqrt(), cut) * 3)
        with torch.autocast(maps.device.type, enabled=False):
            overlaps = probes.flatten(2) @ probes.flatten(2).mT
        patches = self.stem(planes.contiguous(memory_format=torch.channels_last))
        return Embedded(patches, self.overview(torch.cat(whole, 1).flatten(1)), guides, probes, overlaps)

    def denoise(self, noisy: Tensor, signal: Tensor, embedded: Embedded) -> tuple[Tensor, Tensor]:
        """`signal` is the latents' level (B, 1, 1, 1)."""
        grey = noisy.mean(1, keepdim=True)
        local, trend = _evidence(noisy, grey, signal, embedded)
        whole = self.mixer(embedded.whole + self.trend(trend))
        extra = {level: layer(whole)[..., None, None] for level, layer in enumerate(self.inject)}
        features, summary = self.body(embedded.patches + self.evidence(local), extra)
        summary = self.summary(torch.cat([summary, whole], 1))
        terms = (self.head(features) + self.shared_head(summary)[..., None, None]).float().contiguous()

        # Each patch answers with a small function of the guides, so shading is as sharp as the normals are.
        with torch.autocast(noisy.device.type, enabled=False):
            up = _enlarger(terms)
            linear, bent, knee, color, trust = (up @ each @ up.T for each in terms.split([GUIDES, GUIDES, 1, 3, 1], 1))
            clean = color + (linear * embedded.guides).sum(1, keepdim=True)
            clean = clean + F.softplus(3 * ((bent * embedded.guides).sum(1, keepdim=True) + knee), 3) / 3
            surprise = grey - signal * clean.mean(1, keepdim=True)
            if not self.training:
                missed = _missed_trend(surprise, signal, embedded)
                clean, surprise = clean + missed, surprise - signal * missed
            detail = F.avg_pool2d(surprise, 3, 1, 1) * trust.sigmoid() * _gain(signal, 0.4)
            return clean + detail, self.guess(summary.float())


def _missed_trend(surprise: Tensor, signal: Tensor, embedded: Embedded) -> Tensor:
    """The light across the object that the latent shows and the answer lacks.

    The network shrinks unusual contrast a little at every step, and 20 steps of that would undo guidance.
    """
    weights = _trend((surprise * embedded.probes).sum((2, 3)), signal, embedded, TREND_DOUBT)
    return (weights[:, :4, None, None] * embedded.probes[:, :4]).sum(1, keepdim=True)


def _gain(signal: Tensor, ratio: float) -> Tensor:
    """From a noisy value to the likeliest clean one. `ratio` is the clean variance over that of full noise."""
    return signal * ratio / (signal**2 * ratio + 1 - signal**2)


def _evidence(noisy: Tensor, grey: Tensor, signal: Tensor, embedded: Embedded) -> tuple[Tensor, Tensor]:
    """What the latent shows of each probe: near each patch, and over the frame. Light shows only in sums of cells."""
    products = torch.cat([grey * embedded.probes, 3 * (noisy - grey)], 1)
    near = F.avg_pool2d(products, STRIDE)
    with torch.autocast(noisy.device.type, enabled=False):
        broad = F.interpolate(F.avg_pool2d(near, 4), scale_factor=4, mode="bilinear")
        local = torch.cat([near * _gain(signal, 5), broad * _gain(signal, 60)], 1) * 2
        trend = _trend(near[:, :6].sum((2, 3)) * STRIDE**2, signal, embedded, 0.5)
    time = torch.tanh(signal.view(-1, 1) * 3.0 ** torch.arange(6, device=signal.device) / 2)
    return local.contiguous(memory_format=torch.channels_last), torch.cat([3 * trend, 2 * time - 1], 1)


def _trend(sums: Tensor, signal: Tensor, embedded: Embedded, ratio: float) -> Tensor:
    """(B, 6): `_gain` for the probes' weights, from a noisy map's (B, 6) sums under them."""
    level = signal.view(-1, 1)
    ridge = torch.diag_embed((1.01 - level**2).expand_as(sums) / ratio)
    return torch.linalg.solve_ex(level[..., None] ** 2 * embedded.overlaps + ridge, level * sums)[0]


def _enlarger(patches: Tensor) -> Tensor:
    """(cells, patches): linear interpolation, as a product."""
    identity = torch.eye(patches.shape[-1], device=patches.device)
    return F.interpolate(identity[None], scale_factor=STRIDE, mode="linear")[0].T
