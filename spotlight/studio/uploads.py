"""The files that the page has sent. It refers to them by random ids, never by paths."""

from __future__ import annotations

import secrets
import shutil
import threading
from collections import OrderedDict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from shadows.errors import InputError
from shadows.files import MODEL_SUFFIXES
from shadows.model_files import load_mesh
from spotlight.io import read_picture
from spotlight.sample.files import write_sample
from spotlight.text.options import CONVERTERS, Values, load_config

MOST_KEPT = 16


@dataclass(frozen=True)
class Upload:
    path: Path
    name: str  # as the user knows it; only ever shown
    known: Values = field(default_factory=dict)  # the sample's true maps


class Uploads:
    """Those used longest ago make room for new ones."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._sent: OrderedDict[str, Upload] = OrderedDict()
        self._sample: dict[str, Upload] = {}
        self._lock = threading.Lock()

    def add(self, name: str, data: bytes) -> dict[str, Any]:
        """Checks the file, and returns what the page needs to know of it."""
        key, suffix = secrets.token_hex(16), Path(name).suffix.lower()
        # A folder to itself, since a model may read the files beside it.
        (self.folder / key).mkdir()
        upload = Upload(self.folder / key / f"file{suffix if suffix in MODEL_SUFFIXES else ''}", name)
        upload.path.write_bytes(data)
        try:
            facts = _facts(key, upload)
        except InputError as error:
            shutil.rmtree(upload.path.parent)
            raise InputError(str(error).replace(str(upload.path), name)) from None
        with self._lock:
            self._sent[key] = upload
            if len(self._sent) > MOST_KEPT:
                shutil.rmtree(self._sent.popitem(last=False)[1].path.parent)
        return facts

    def sample(self) -> dict[str, dict[str, Any]]:
        folder = self.folder / "sample"
        with self._lock:
            if not self._sample:
                write_sample(folder)
                known = load_config(str(folder / "room.yaml"), CONVERTERS)
                self._sample["image"] = Upload(folder / "room.png", "sample/room.png", known)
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

    def in_users_words(self, message: str) -> str:
        with self._lock:
            for upload in self._sent.values():
                message = message.replace(str(upload.path), upload.name)
        return message


def _facts(key: str, upload: Upload) -> dict[str, Any]:
    if upload.path.suffix in MODEL_SUFFIXES:
        load_mesh(upload.path)
        return {"id": key, "name": upload.name, "kind": "model"}
    picture = read_picture(upload.path)
    kind = "photo" if picture.alpha is None else "cutout"
    return {"id": key, "name": upload.name, "kind": kind, "width": picture.width, "height": picture.height}
