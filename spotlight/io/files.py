"""A picture's file, whether it is named, open or held as bytes."""

from __future__ import annotations

import io
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, TypeGuard

from shadows.errors import InputError
from shadows.files import PathLike, existing_file, one_line

FileSource = PathLike | bytes | bytearray | memoryview | IO[bytes]


@dataclass(frozen=True)
class InMemory:
    """What the decoders use of a Path, for a file that has none."""

    data: bytes = field(repr=False)
    label: str

    def open(self, mode: str) -> IO[bytes]:
        return io.BytesIO(self.data)

    def read_bytes(self) -> bytes:
        return self.data

    def __str__(self) -> str:
        return self.label


File = Path | InMemory


def is_file(source: object) -> TypeGuard[FileSource]:
    """Whether `source` is a path, a file's bytes or an open file."""
    return isinstance(source, str | os.PathLike | bytes | bytearray | memoryview) or hasattr(source, "read")


def name_of(file: object) -> str | None:
    """The name that an open file was opened by, if any."""
    name = getattr(file, "name", None) if hasattr(file, "read") or hasattr(file, "write") else None
    return os.fspath(name) if isinstance(name, str | os.PathLike) else None


def label_of(source: object, name: str) -> str:
    """What errors blame: the file's name, or else the argument's."""
    return os.fspath(source) if isinstance(source, str | os.PathLike) else name_of(source) or name


def as_file(source: FileSource, name: str) -> File:
    """A file with something in it. An open one is read from its start, as Pillow reads it, and is left open."""
    if isinstance(source, str | os.PathLike):
        return existing_file(source)
    label = label_of(source, name)
    data = source if isinstance(source, bytes | bytearray | memoryview) else _contents(source, label)
    if not data:
        raise InputError(f"{label} is empty (0 bytes). Pass the whole file.")
    return InMemory(bytes(data), label)


def _contents(file: Any, label: str) -> bytes:
    if isinstance(file, io.TextIOBase):
        raise InputError(f'{label} is open as text. Open it with "rb".')
    try:
        if hasattr(file, "seekable") and file.seekable():
            file.seek(0)
        return file.read()
    except (OSError, ValueError) as error:
        raise InputError(f'{label} cannot be read ({one_line(error)}). Pass a file that is open with "rb".') from error
