"""Putting files in place whole or not at all."""

from __future__ import annotations

import os
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from shadows.errors import InputError
from shadows.files import PathLike, as_path


def check_writable(path: PathLike) -> Path:
    """Raises unless a file can be put at `path`, and leaves nothing behind. Missing folders are allowed."""
    path = as_path(path)
    with _writing(path):
        if path.is_dir():
            raise InputError(f"{path} is a folder. Name a file inside it.")
        if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
            raise InputError(f"{path} is read-only or not a plain file. Choose another name.")
        # Only trying tells: permission bits say nothing of read-only disks and network shares.
        probe = _temporary(next(folder for folder in path.absolute().parents if folder.exists()))
        probe.touch(exist_ok=False)
        probe.unlink()
    return path


def atomic_write(path: PathLike, data: bytes) -> Path:
    """Replaces the file in one step, creating its folder. A reader or a crash never sees half of it."""
    path = as_path(path)
    atomic_write_all({path: data})
    return path


def atomic_write_all(files: Mapping[Path, bytes]) -> None:
    """No file is replaced until all are on the disk."""
    staged: dict[Path, Path] = {}
    try:
        for path, data in files.items():
            target = check_writable(path).resolve()  # writes through a symbolic link
            with _writing(path):
                target.parent.mkdir(parents=True, exist_ok=True)
                staged[target] = _temporary(target.parent)
                with staged[target].open("xb") as file:
                    file.write(data)
                    file.flush()
                    os.fsync(file.fileno())
        for target, temporary in staged.items():
            with _writing(target):
                os.replace(temporary, target)
    finally:
        for temporary in staged.values():
            with suppress(OSError):
                temporary.unlink()


def _temporary(folder: Path) -> Path:
    """Not from `tempfile`, whose files only their owner can read."""
    return folder / f".spotlight-{secrets.token_hex(8)}.tmp"


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path} cannot be written ({error.strerror}). Choose another place.") from error
