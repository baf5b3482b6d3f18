"""Opening the files that a user names, with errors that say what to do."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from shadows.errors import InputError

PathLike = str | os.PathLike[str]

MODEL_SUFFIXES = (".glb", ".gltf", ".obj", ".ply", ".stl")


def one_line(error: BaseException) -> str:
    return " ".join(str(error).split()).rstrip(".") or type(error).__name__


def as_path(source: PathLike) -> Path:
    """Expands "~" for the home folder. Unlike `Path.expanduser`, it allows a file named "~draft.png"."""
    name = os.fspath(source)
    if "\0" in name:
        raise InputError(f"{name!r} contains a NUL character, which no file name has. Remove it.")
    return Path(os.path.expanduser(name))


def existing_file(source: PathLike) -> Path:
    """The path of a readable file with something in it."""
    path = as_path(source)
    try:
        if path.is_dir():
            raise InputError(f"{path} is a folder. Name a file inside it.")
        with path.open("rb") as file:
            if not file.read(1):
                raise InputError(f"{path} is empty (0 bytes). Copy or export it again.")
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Check the name and the folder.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be opened ({error.strerror}). Check its name and permissions.") from None
    return path


@contextmanager
def decoding(label: object, kind: str) -> Iterator[None]:
    """Turns a decoder's failure into an InputError. On a damaged file they raise errors of any type."""
    try:
        yield
    except (InputError, MemoryError, ImportError):
        raise
    except Exception as error:
        cause = f" ({one_line(error)})" if str(error).strip() else ""
        raise InputError(
            f"{label} is damaged, cut short or not valid {kind}{cause}. Copy or export it again."
        ) from error
