"""RGB-X inpainting: a Stable Diffusion 2.1 fine-tune that repaints a rectangle of a photo from intrinsic maps."""

from typing import Self

import torch
from torch import Tensor

from shadows.errors import InputError
from spotlight.backbones.large.frame import Frame, Maps
from spotlight.backbones.large.frames import overlay
from spotlight.backbones.large.regions import bounding_rectangle, object_region
from spotlight.backbones.large.rendering import to_display
from spotlight.backbones.latent_model import LatentBackbone, Sampling
from spotlight.diffusion.pretrained.checkpoints import Source
from spotlight.diffusion.pretrained.model import LatentModel, Runtime
from spotlight.diffusion.pretrained.rgbx_terms import EXPOSURE, announce_rgbx_licence, check_exposure
from spotlight.imaging.resizing import resized_planes

PUBLISHED = "zheng95z/x-to-rgb-inpainting"
# Each map's latent has a scale of its own, from the authors' pipeline.
LATENT_SCALES = {
    "albedo": 0.17301377137652138,
    "normals": 0.17483895473058078,
    "roughness": 0.1680724853626448,
    "metallic": 0.13135013390855135,
}
CONDITIONING_CHANNELS = 24
IN_SHADOW = 0.5


class RgbX(LatentBackbone):
    defaults = Sampling(steps=50)
    antialias_guidance_mask = False
    reuse_blend_noise = True
    unshadowed_per_light = True

    def __init__(self, model: LatentModel, exposure: float = EXPOSURE) -> None:
        super().__init__(model)
        self.exposure = check_exposure(exposure)
        if (channels := model.network.conditioning_channels) != CONDITIONING_CHANNELS:
            raise InputError(f"The UNet takes {channels} conditioning channels, not 24. Use {PUBLISHED} or a copy.")

    @classmethod
    def load(cls, weights: Source = PUBLISHED, runtime: Runtime | None = None, exposure: float = EXPOSURE) -> Self:
        """`weights` is a hub id or a folder."""
        if weights == PUBLISHED:
            announce_rgbx_licence()
        return cls(LatentModel.load(weights, runtime or Runtime()), exposure)

    def condition(self, frame: Frame, shadows: Tensor) -> Tensor:
        # The published results weight the object by alpha twice, which darkens its rim.
        return self._stack(frame, overlay(frame, frame.alpha**2), shadows)

    def condition_unshadowed(self, frame: Frame, shadows: Tensor) -> Tensor:
        return self._stack(frame, frame.background_maps, shadows)

    def blend_image(self, frame: Frame, shadows: Tensor) -> Tensor:
        """Gamma-encoded and cut to 8 bits, as in the published results, although this VAE works on linear images."""
        return (255 * super().blend_image(frame, shadows)).floor() / 255

    def decode(self, latents: Tensor) -> Tensor:
        return to_display(super().decode(latents) / self.exposure)

    def _stack(self, frame: Frame, maps: Maps, shadows: Tensor) -> Tensor:
        """Maps inside the hole, the photo outside it, and the mask of what to keep: (B, 24, h, w)."""
        hole = bounding_rectangle(object_region(frame.alpha) | (shadows > IN_SHADOW)).float()
        images = {name: getattr(maps, name).expand(3, -1, -1) * hole for name in LATENT_SCALES}
        images["normals"] = (images["normals"] + 1) / 2
        latents = [self.model.encode(images[name], scale=scale) for name, scale in LATENT_SCALES.items()]
        photo = self.model.encode((self.exposure * frame.background).clamp(0, 1) * (1 - hole))
        dropped_irradiance = torch.zeros_like(photo[:, :3])
        keep = resized_planes(1 - hole, self.model.latent_shape(hole)[1:], antialias=True)
        return torch.cat([*latents, dropped_irradiance, photo, keep], dim=1)
