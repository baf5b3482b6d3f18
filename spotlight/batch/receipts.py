"""Receipts, which say what each output was made from. One is written last, so it vouches only for finished work."""

from __future__ import annotations

import hashlib
from functools import cache
from importlib.metadata import version
from pathlib import Path

import numpy as np

import shadows
from shadows.files import MODEL_SUFFIXES
from spotlight import weight_files
from spotlight.batch.jobs import Job
from spotlight.io import atomic_write

FOLDER = ".spotlight"


def thumbnail_name(name: str) -> str:
    return f"{FOLDER}/{_hash(name)[:32]}.jpg"


class Receipts:
    """Files are compared by content, since copying changes their dates and editing may not."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._input = cache(_input_digest)  # a background or a model often serves every row
        self._product = version("spotlight-relight"), *map(_digest, weight_files())

    def fingerprint(self, job: Job) -> str:
        """Of everything that decides the picture. Moving the files, or changing the device, does not change it."""

        def content(value: object) -> object:
            if isinstance(value, tuple):
                return [content(item) for item in value]
            return self._input(value) if isinstance(value, Path) else value

        options = [(name, content(value)) for name, value in sorted(job.values.items()) if name != "device"]
        return _hash(repr((self._product, content(job.image), options)))

    def holds(self, job: Job, fingerprint: str) -> bool:
        try:
            return self._path(job).read_bytes() == self._receipt(job, fingerprint)
        except FileNotFoundError:
            return False

    def write(self, job: Job, fingerprint: str) -> None:
        atomic_write(self._path(job), self._receipt(job, fingerprint))

    def _path(self, job: Job) -> Path:
        return (self.folder / thumbnail_name(job.name)).with_suffix(".receipt")

    def _receipt(self, job: Job, fingerprint: str) -> bytes:
        outputs = [self.folder / name for name in (job.name, thumbnail_name(job.name), job.layers_name) if name]
        files = [file for path in outputs for file in (sorted(path.glob("[!.]*")) if path.is_dir() else [path])]
        return "\n".join([fingerprint, *map(_digest, files), ""]).encode()


def _input_digest(path: Path) -> str:
    if path.suffix.lower() not in MODEL_SUFFIXES:
        return _digest(path)
    # A model's textures and buffers may be in other files, so it is compared as loaded.
    mesh, digest = shadows.load_mesh(path), hashlib.sha256()
    for part in (mesh, *mesh.materials):
        for name, value in vars(part).items():
            if name != "materials":
                digest.update(value.tobytes() if isinstance(value, np.ndarray) else repr(value).encode())
    return digest.hexdigest()


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "backslashreplace")).hexdigest()
