"""The files that the page has sent. It refers to them by random ids, never by paths."""

from __future__ import annotations

import shutil
import threading
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from shadows.errors import InputError
from shadows.files import MODEL_SUFFIXES
from shadows.model_files import load_mesh
from spotlight import is_cutout, shrunk
from spotlight.insert import IN_METRES
from spotlight.io import Picture, read_picture
from spotlight.sample.files import write_sample
from spotlight.serving.files import Sent, own_folder, stored
from spotlight.text.options import CONVERTERS, Values, load_config

MOST_BYTES = 2 * 2**30
GLANCE_PIXELS = 1e6
FURNITURE = (0.05, 3)  # metres: a model of another height is likely to be in other units


@dataclass(frozen=True)
class Upload:
    path: Path
    name: str  # as the user knows it; only ever shown
    size: int = 0  # in bytes, with its side files
    known: Values = field(default_factory=dict)  # the sample's true maps


class Uploads:
    """Those used longest ago make room for new ones."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._sent: OrderedDict[str, Upload] = OrderedDict()
        self._sample: dict[str, Upload] = {}
        self._lock = threading.Lock()

    def add(self, files: Sequence[Sent]) -> dict[str, Any]:
        """One picture, or one model among its side files. Checks it, and returns what the page needs to know."""
        main = _main_file(files)
        path = stored(self.folder, main, [file for file in files if file is not main])
        own = own_folder(self.folder, path)
        upload = Upload(path, main[0], sum(each.stat().st_size for each in own.rglob("*") if each.is_file()))
        try:
            facts = _facts(own.name, upload)
        except InputError:
            shutil.rmtree(own)
            raise
        with self._lock:
            self._sent[own.name] = upload
            while len(self._sent) > 1 and sum(each.size for each in self._sent.values()) > MOST_BYTES:
                shutil.rmtree(self.folder / self._sent.popitem(last=False)[0])
        return facts

    def sample(self) -> dict[str, dict[str, Any]]:
        folder = self.folder / "sample"
        with self._lock:
            if not self._sample:
                write_sample(folder)
                known = load_config(str(folder / "room.yaml"), CONVERTERS)
                self._sample["image"] = Upload(folder / "room.png", "sample/room.png", known=known)
                self._sample["insert"] = Upload(folder / "teapot.glb", "sample/teapot.glb")
        return {key: _facts(key, upload) for key, upload in self._sample.items()}

    def __getitem__(self, key: str) -> Upload:
        with self._lock:
            if key in self._sample:
                return self._sample[key]
            if key not in self._sent:
                raise InputError("The studio no longer has that file. Open it again.")
            self._sent.move_to_end(key)
            return self._sent[key]


def _main_file(files: Sequence[Sent]) -> Sent:
    models = [file for file in files if Path(file[0]).suffix.lower() in MODEL_SUFFIXES]
    if len(models) > 1:
        names = f"{models[0][0]} and {models[1][0]}"
        raise InputError(f"There are {len(models)} models, such as {names}. Drop one, with its side files.")
    if not models and len(files) != 1:
        raise InputError("There is no 3D model among these files. Drop one picture; spotlight batch relights many.")
    return (models or files)[0]


def _facts(key: str, upload: Upload) -> dict[str, Any]:
    facts = {"id": key, "name": upload.name}
    if upload.path.suffix.lower() in MODEL_SUFFIXES:
        height = round(float(np.ptp(load_mesh(upload.path).bounds[:, 1])), 3)
        believable = upload.path.suffix.lower() in IN_METRES and FURNITURE[0] <= height <= FURNITURE[1]
        return facts | {"kind": "model", "metres": height if believable else None}
    picture = read_picture(upload.path)
    kind, like_mask = "cutout" if is_cutout(picture) else "photo", _is_like_mask(shrunk(picture, GLANCE_PIXELS))
    return facts | {"kind": kind, "width": picture.width, "height": picture.height, "like_mask": like_mask}


def _is_like_mask(picture: Picture) -> bool:
    """One flat colour, on black or on nothing."""
    color = picture.srgb()[..., :3]
    cover = color.max(2) / max(color.max(), 1e-6) if picture.alpha is None else picture.alpha
    inside, outside = cover > 0.9, cover < 0.1
    if not (inside.any() and outside.any()) or np.mean(inside | outside) < 0.9:
        return False
    return bool(color[inside].std(0).max() < 0.03 and inside.sum() > 0.6 * np.count_nonzero(~outside))
