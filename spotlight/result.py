"""What `relight` returns."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import IO, Any, overload

import numpy as np
import torch

from shadows.exact import exact_arithmetic
from shadows.light import Light
from spotlight.composite.finish import Finish
from spotlight.composite.layers import in_frame, layers_of
from spotlight.composite.mixing import mixed
from spotlight.imaging.boxes import slices
from spotlight.io import Picture, encode_picture, write_layers, write_picture
from spotlight.io.bands import Banded
from spotlight.io.spaces import SRGB
from spotlight.lighting.guide import Guide, Relit
from spotlight.preparation.shrink import shrunk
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
    finish: Finish = field(default_factory=Finish)
    light_doubts: tuple[str, ...] = ()

    @cached_property
    def image(self) -> np.ndarray:
        """Float32 HWC sRGB; RGBA where the result has transparency."""
        return self.picture.srgb()

    @cached_property
    def mask(self) -> np.ndarray:
        return in_frame(self.scene, self.scene.subject.alpha, self.scene.subject.box)

    @cached_property
    @exact_arithmetic()
    def shadow(self) -> np.ndarray:
        """The guiding shadow, from 0 (lit) to 1 (dark); for several lights, their mean."""
        return self._guide([guide.shadow for guide in self.guides])

    @cached_property
    @exact_arithmetic()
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
    def doubts(self) -> list[str]:
        """Short sentences on what may be wrong with this picture. Empty when all is well."""
        return [*self.scene.doubts, *self.light_doubts]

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

    @overload
    def save(self, path: str | PathLike[str], **options: Any) -> Path: ...
    @overload
    def save(self, path: IO[bytes], **options: Any) -> None: ...
    def save(  # type: ignore[misc]
        self,
        path: str | PathLike[str] | IO[bytes],
        *,
        format: str | None = None,
        bits: int | None = None,
        quality: int | None = None,
    ) -> Path | None:
        """To a path, where the file appears whole or not at all, or into an open file.

        The name's suffix picks the format, unless `format` does. A PSD has layers. `quality` is JPEG's or WebP's.
        """
        return write_picture(self.picture, path, format=format, bits=bits, quality=quality, layers=self._layers)

    def layers(self) -> dict[str, np.ndarray]:
        """Linear layers, not premultiplied: result = background × shadow_multiply × (1 − α) + object × α."""
        return {name: np.asarray(layer) for name, layer in self._layers().items()}

    def save_layers(self, path: str | PathLike[str]) -> Path:
        """One multi-layer EXR if the path ends in .exr, else a folder of PNGs."""
        return write_layers(self._layers(), path, like=self.picture)

    def __repr__(self) -> str:
        return f"<Result {self.picture.width}×{self.picture.height}, {self.lights}, {self.settings}>"

    def _repr_png_(self) -> bytes:
        small = shrunk(self.picture, NOTEBOOK_PIXELS)
        return encode_picture(replace(small, file_space=SRGB), ".png", bits=8)

    @exact_arithmetic()
    def _layers(self) -> dict[str, Banded]:
        return layers_of(self.picture, self.scene, self.relits, self.weights, self.finish)

    def _guide(self, shadows: list[torch.Tensor]) -> np.ndarray:
        subject = self.scene.subject
        shadow = in_frame(self.scene, mixed(shadows, self.weights).cpu().numpy(), self.scene.stage.box)
        shadow[slices(subject.box)] *= 1 - subject.alpha
        return shadow
