"""Files that come with requests. Each lies in a folder of its own, since a model reads the files beside it."""

from __future__ import annotations

import os
import re
import secrets
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import IO

from shadows.errors import InputError

Sent = tuple[str, IO[bytes]]  # the sender's name for a file, which may have folders in it, and its contents


def stored(root: Path, file: Sent, side_files: Iterable[Sent] = ()) -> Path:
    """Where `file` now is: under its own name, in a new folder of `root` that holds only it and its side files."""
    folder = root / secrets.token_hex(16)
    try:
        for name, contents in (*side_files, file):
            path = folder / _plain(name)
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("wb") as copy:
                shutil.copyfileobj(contents, copy)
    except OSError as error:
        shutil.rmtree(folder, ignore_errors=True)
        raise InputError(f"{name[:80]} cannot be stored ({error.strerror}). Try a plainer name.") from None
    return path


def own_folder(root: Path, path: Path) -> Path:
    return root / path.relative_to(root).parts[0]


def in_senders_words(root: Path, message: str) -> str:
    """The message with stored files called what their sender calls them."""
    return re.sub(re.escape(f"{root}{os.sep}") + r"[0-9a-f]{32}[/\\]", "", message)


def _plain(name: str) -> Path:
    """A relative path that leads only downward, on any system."""
    parts = (re.sub(r'[<>:"|?*\x00-\x1f]', "_", part).rstrip(". ") for part in re.split(r"[/\\]", name))
    return Path(*[part for part in parts if part][-16:] or ["file"])
