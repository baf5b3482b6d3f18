"""Intrinsic maps of a photo from the RGB->X diffusion model."""

from collections.abc import Sequence
from typing import Self

import torch
from torch import Tensor

from shadows.errors import InputError
from spotlight.diffusion.pretrained.checkpoints import Source
from spotlight.diffusion.pretrained.memory import in_batches
from spotlight.diffusion.pretrained.model import LatentModel, Runtime
from spotlight.diffusion.pretrained.rgbx_terms import EXPOSURE, announce_rgbx_licence, check_exposure
from spotlight.diffusion.sampler import draw_noise, seeded
from spotlight.imaging.resizing import resized_planes
from spotlight.options import DEFAULT_SEED

PUBLISHED = "zheng95z/rgb-to-x"
PROMPTS = {
    "albedo": "Albedo (diffuse basecolor)",
    "normals": "Camera-space Normal",
    "roughness": "Roughness",
    "metallic": "Metallicness",
    "irradiance": "Irradiance (diffuse lighting)",
}
LONGEST_SIDE = 1000  # the size that the authors' demo works at


class RgbToX:
    def __init__(self, model: LatentModel, exposure: float = EXPOSURE) -> None:
        self.model, self.exposure = model, check_exposure(exposure)
        if (channels := model.network.conditioning_channels) != model.vae.config.latent_channels:
            raise InputError(f"The UNet takes {channels} conditioning channels, not 4. Use {PUBLISHED} or a copy.")

    @classmethod
    def load(cls, weights: Source = PUBLISHED, runtime: Runtime | None = None, exposure: float = EXPOSURE) -> Self:
        """`weights` is a hub id or a folder."""
        if weights == PUBLISHED:
            announce_rgbx_licence()
        return cls(LatentModel.load(weights, runtime or Runtime(), list(PROMPTS.values())), exposure)

    def estimate(
        self,
        image: Tensor,
        maps: Sequence[str] = ("albedo", "normals", "roughness", "metallic"),
        *,
        steps: int = 50,
        seed: int = DEFAULT_SEED,
    ) -> dict[str, Tensor]:
        """The named maps of a linear image (3, H, W), at its size and on its device. Each takes one diffusion run.

        Albedo and irradiance (of the exposed photo) are linear; normals are signed, in camera axes and not
        renormalised; roughness and metallic have one channel.
        """
        if unknown := set(maps) - set(PROMPTS):
            raise InputError(f"RGB->X has no map called {min(unknown)!r}. Choose from {', '.join(PROMPTS)}.")
        if image.ndim != 3 or len(image) != 3 or not image.numel() or not image.isfinite().all():
            raise InputError(
                f"RGB->X cannot read this image of shape {tuple(image.shape)}. Pass finite (3, H, W) values."
            )
        size = image.shape[1], image.shape[2]
        photo = resized_planes((self.exposure * image.float()).clamp(0, 1), self._working_size(*size), antialias=True)
        names = [name for name in PROMPTS if name in maps]
        if not names:
            return {}
        pictures = in_batches(lambda batch: self._draw(batch, names, steps, seed), photo[None], 1).to(image.device)
        return {name: _as_map(name, x) for name, x in zip(names, resized_planes(pictures, size), strict=True)}

    def _working_size(self, height: int, width: int) -> tuple[int, int]:
        longest, cell = max(height, width, LONGEST_SIDE), self.model.cell
        rows, columns = (max(side * LONGEST_SIDE // longest // cell, 1) for side in (height, width))
        return rows * cell, columns * cell

    def _draw(self, photo: Tensor, names: Sequence[str], steps: int, seed: int) -> Tensor:
        latent, generator, pictures = self.model.encode(photo), seeded(seed), []
        for prompt, name in enumerate(PROMPTS):
            if name in names:
                pictures.append(self.model.decode(self.model.generate(latent, steps, generator, prompt)))
            else:
                draw_noise(latent, generator)  # so that a map does not depend on which others are asked for
        return torch.cat(pictures)


def _as_map(name: str, picture: Tensor) -> Tensor:
    if name == "normals":
        return 2 * picture - 1
    return picture[:1] if name in ("roughness", "metallic") else picture
