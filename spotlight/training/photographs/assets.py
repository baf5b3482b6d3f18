"""A folder of models, textures and panoramas to render from. Whatever it lacks is made procedurally."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from numpy.random import Generator

from shadows.errors import InputError
from shadows.files import MODEL_SUFFIXES
from spotlight.imaging.resizing import resized
from spotlight.io import PICTURE_SUFFIXES, read_picture
from spotlight.training.runs import digest
from spotlight.training.synthetic.textures import floor_texture

HELD_OUT_EVERY = 16
TEXTURE_SIZE = 512


@dataclass(frozen=True)
class Assets:
    models: tuple[Path, ...] = ()
    textures: tuple[Path, ...] = ()
    panoramas: tuple[Path, ...] = ()
    favoured: tuple[str, ...] = ()  # patterns of the models' names that are drawn half of the time

    @classmethod
    def in_folder(cls, folder: Path, favoured: tuple[str, ...] = ()) -> Assets:
        kinds = {"models": MODEL_SUFFIXES, "textures": PICTURE_SUFFIXES, "panoramas": (".hdr", ".exr")}
        models, textures, panoramas = (
            tuple(sorted(path for path in folder.glob(f"{kind}/**/[!.]*") if path.suffix.lower() in suffixes))
            for kind, suffixes in kinds.items()
        )
        if not (models or textures or panoramas):
            raise InputError(f"{folder} holds no assets. Put them in its folders {', '.join(kinds)}.")
        return cls(models, textures, panoramas, favoured)

    def digest(self) -> str:
        """Of the files' contents, so the folder may move."""
        files = (*self.models, *self.textures, *self.panoramas)
        return hashlib.sha256(" ".join(map(digest, files)).encode()).hexdigest()[:12]

    def split(self, held_out: bool) -> Assets:
        """Scores come from models that training never sees."""
        last = HELD_OUT_EVERY - 1
        kept = (path for index, path in enumerate(self.models) if (index % HELD_OUT_EVERY == last) == held_out)
        return replace(self, models=tuple(kept))

    def model(self, rng: Generator) -> Path:
        choices = self._favourites if self._favourites and rng.random() < 0.5 else self.models
        return choices[rng.integers(len(choices))]

    @cached_property
    def _favourites(self) -> list[Path]:
        return [path for path in self.models if any(map(path.match, self.favoured))]

    def surface(self, rng: Generator) -> np.ndarray:
        """A square linear texture for a floor or a wall."""
        if not self.textures or rng.random() < 0.3:
            return floor_texture(rng).astype(np.float32)
        texture = _linear(self.textures[rng.integers(len(self.textures))], TEXTURE_SIZE, TEXTURE_SIZE)
        if rng.random() < 0.5:
            texture = (texture * np.exp(rng.normal(0, 0.3, 3) + rng.uniform(-1.2, 0.4))).astype(np.float32)
        return texture.clip(0.004, 0.92)

    def panorama(self, rng: Generator, width: int) -> np.ndarray | None:
        if not self.panoramas:
            return None
        return _linear(self.panoramas[rng.integers(len(self.panoramas))], width, width // 2)


@cache
def _linear(path: Path, width: int, height: int) -> np.ndarray:
    return resized(read_picture(path).linear().clip(0), width, height)
