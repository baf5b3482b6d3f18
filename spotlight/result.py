"""What `relight` returns."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path

import numpy as np
import torch

from shadows.camera import Box
from shadows.light import Light
from spotlight.backbones.backbone import Guide, Relit
from spotlight.boxes import fitted, slices
from spotlight.composite.relit_patch import RelitPatch, mixed, shadow_opacity
from spotlight.io import Picture, encode_picture, write_layers, write_picture
from spotlight.planes import as_array, as_planes, reframed
from spotlight.scene import Scene
from spotlight.settings import Settings

NOTEBOOK_PIXELS = 1.5e6


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """Arrays have the picture's size and are made when first asked for."""

    picture: Picture
    scene: Scene
    settings: Settings
    guides: tuple[Guide, ...]
    relits: tuple[Relit, ...]
    confidence: float | None = None  # 0 to 1, in a light that was matched or read from a drawing

    @cached_property
    def image(self) -> np.ndarray:
        """Float32 HWC sRGB; RGBA where the result has transparency."""
        return self.picture.srgb()

    @cached_property
    def mask(self) -> np.ndarray:
        return self._whole(self.scene.subject.alpha, self.scene.subject.box)

    @cached_property
    def shadow(self) -> np.ndarray:
        """The guiding shadow, from 0 (lit) to 1 (dark); for several lights, their mean."""
        return self._guide([guide.shadow for guide in self.guides])

    @cached_property
    def negative_shadow(self) -> np.ndarray:
        return self._guide([guide.negative_shadow for guide in self.guides])

    @property
    def lights(self) -> list[Light]:
        return [guide.light for guide in self.guides]

    @property
    def weights(self) -> list[float]:
        """Each light's part in the mix. They are equal unless the lights came from a panorama."""
        total = sum(guide.weight for guide in self.guides)
        return [guide.weight / total for guide in self.guides]

    @property
    def beta(self) -> float:
        return self.settings.beta

    @property
    def gamma(self) -> float:
        return self.settings.gamma

    @property
    def steps(self) -> int:
        return self.settings.steps

    @property
    def seed(self) -> int:
        return self.settings.seed

    def save(self, path: str | PathLike[str], *, bits: int | None = None) -> Path:
        """The suffix picks the format. The file appears whole or not at all."""
        return write_picture(self.picture, path, bits=bits)

    def layers(self) -> dict[str, np.ndarray]:
        """Linear layers, not premultiplied: result = background × shadow_multiply × (1 − α) + object × α."""
        scene, subject, weights = self.scene, self.scene.subject, self.weights
        patch, background = RelitPatch(replace(scene, transparent=False), self.relits, weights), scene.background
        color = patch.color(subject.box)
        shading = mixed([relit.shading for relit in self.relits], weights)
        multiply = np.ones((*self.mask.shape, 3), np.float32)
        multiply[slices(patch.box)] = patch.ratio(patch.box, background.linear(patch.box))
        surface, layout, mask = subject.surface, scene.layout, self.mask[..., None]

        def over(own: torch.Tensor, behind: np.ndarray) -> np.ndarray:
            front, back = self._whole(own.cpu().numpy(), subject.box), self._whole(behind, self._frame)
            return np.where(mask > 0.5, np.atleast_3d(front), np.atleast_3d(back))

        def with_alpha(picture: Picture) -> np.ndarray:
            return picture.linear() if picture.alpha is None else np.dstack([picture.linear(), picture.alpha])

        return {
            "result": with_alpha(self.picture),
            "background": with_alpha(background),
            "object": np.dstack([self._whole(color, subject.box) * (mask > 0), mask]),
            "shadow_multiply": multiply,
            "shadow": np.dstack([np.zeros_like(multiply), shadow_opacity(as_planes(multiply), linear=True)[0]]),
            "mask": self.mask,
            "albedo": self._whole(subject.albedo, subject.box) * (mask > 0),
            "shading": self._whole(as_array(shading), subject.box) * (mask > 0),
            "normals": over(surface.normals, layout.normals) @ scene.camera.to_level,
            "depth": over(surface.depth, layout.depth)[..., 0],
        }

    def save_layers(self, path: str | PathLike[str]) -> Path:
        """One multi-layer EXR if the path ends in .exr, else a folder of PNGs."""
        return write_layers(self.layers(), path, like=self.picture)

    def __repr__(self) -> str:
        return f"<Result {self.picture.width}×{self.picture.height}, {self.lights}, {self.settings}>"

    def _repr_png_(self) -> bytes:
        picture = self.picture
        size = fitted(picture.width, picture.height, NOTEBOOK_PIXELS)
        alpha = None if picture.alpha is None else reframed(picture.alpha, self._frame, self._frame, size)
        return encode_picture(Picture.from_linear(picture.preview(*size), alpha), ".png")

    @property
    def _frame(self) -> Box:
        return 0, 0, self.picture.width, self.picture.height

    def _guide(self, shadows: list[torch.Tensor]) -> np.ndarray:
        return self._whole(mixed(shadows, self.weights).cpu().numpy(), self.scene.stage.box) * (1 - self.mask)

    def _whole(self, values: np.ndarray, box: Box) -> np.ndarray:
        whole = np.zeros((self.picture.height, self.picture.width, *values.shape[2:]), np.float32)
        whole[slices(box)] = reframed(values, box, box, (box[2] - box[0], box[3] - box[1]))
        return whole
