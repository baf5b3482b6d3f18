"""Background preservation and colour balance: from a backbone's two pictures to an object and a shadow ratio."""

from dataclasses import dataclass

from torch import Tensor

from spotlight.backbones.large.regions import feather, grow
from spotlight.imaging.color import DISPLAY_GAMMA, VIDEO_LUMA

EPSILON = 1e-6
FAINTEST_SHADOW = 0.01
SHADOW_MARGIN = 16  # pixels: two latent cells, as the network draws the shadow's edge where it sees fit


@dataclass(frozen=True)
class Rendering:
    """One frame under L lights, in linear float32."""

    picture: Tensor  # (L, 3, H, W), colour balanced; only the part under `matte` is meant to be kept
    shadow_ratio: Tensor  # (L, 1 or 3, H, W), which multiplies the background; exactly 1 far from any shadow
    matte: Tensor  # (1, H, W)

    def composite(self, background: Tensor) -> Tensor:
        """The paper's result (L, 3, H, W): mixed and returned gamma-encoded."""
        shadowed = to_display(background) * self.shadow_ratio ** (1 / DISPLAY_GAMMA)
        return shadowed.lerp(self.picture ** (1 / DISPLAY_GAMMA), self.matte).clamp(0, 1)


def to_display(linear: Tensor) -> Tensor:
    return linear.clamp(0, 1) ** (1 / DISPLAY_GAMMA)


def from_display(display: Tensor) -> Tensor:
    return display**DISPLAY_GAMMA


def near_shadow(shadow: Tensor, alpha: Tensor) -> Tensor:
    """1 on the object and each shadow (L, 1, H, W), then fading to 0. Farther out, a ratio is only sampling noise."""
    region = grow((shadow > FAINTEST_SHADOW) | (alpha > 0), SHADOW_MARGIN)
    return feather(region, SHADOW_MARGIN // 2, SHADOW_MARGIN / 4)


def colour_balance(unshadowed: Tensor, background: Tensor, weight: Tensor | float = 1.0) -> Tensor:
    """Gains (B, 3, 1, 1) that give the network's picture of the linear `background` the true mean colour."""
    wanted, drawn = ((weight * x).mean((-2, -1), keepdim=True) for x in (to_display(background), unshadowed))
    return (wanted + EPSILON**2) / (drawn + EPSILON**2)


def separate(shadowed: Tensor, unshadowed: Tensor, gains: Tensor, matte: Tensor, region: Tensor) -> Rendering:
    """Keep the object of the gamma-encoded `shadowed`, and in `region` how much darker than `unshadowed` it is."""
    luma = shadowed.new_tensor(VIDEO_LUMA).view(3, 1, 1)
    dark, bright = ((luma * x).sum(1, keepdim=True) + EPSILON for x in (shadowed, unshadowed))
    ratio = 1 - region * (1 - dark / bright).clamp(min=0)
    return Rendering(from_display(gains * shadowed), from_display(ratio.clamp(min=0)), matte)
