"""The buffers, material libraries and textures that a model names. They are in its folder or below, never outside."""

from __future__ import annotations

import logging
import os
import unicodedata
from pathlib import Path, PureWindowsPath

from shadows.errors import InputError


class SideFiles:
    def __init__(self, model: Path) -> None:
        self.model = model
        self._listings: dict[Path, dict[str, str]] = {}
        self._missed: set[str] = set()

    def find(self, name: str, named_in: Path | None = None) -> Path | None:
        """Looks beside `named_in`, a side file that holds the name, and then beside the model."""
        parts = PureWindowsPath(name.strip().strip('"')).parts
        # Exporters leave the author's own folders in the path, so its tails are tried too.
        for first in range(len(parts)):
            for neighbour in filter(None, (named_in, self.model)):
                if path := self._below(neighbour.parent, parts[first:]):
                    return path
        return None

    def need(self, name: str, named_in: Path | None = None) -> Path:
        if path := self.find(name, named_in):
            return path
        raise InputError(f"{self.model} needs {name!r}, which is missing. Put it in the model's folder.")

    def has_map(self, name: str, named_in: Path | None = None) -> bool:
        """For a map of relief or finish, without which a model still looks like itself."""
        found = self.find(name, named_in) is not None
        if not found and name not in self._missed:
            self._missed.add(name)
            logging.getLogger(__name__).warning("%s is drawn without %r, which is missing.", self.model, name)
        return found

    def _below(self, path: Path, parts: tuple[str, ...]) -> Path | None:
        """A listing never holds "..", so none is followed."""
        for part in parts:
            if path not in self._listings:
                names = sorted(os.listdir(path)) if path.is_dir() else []
                self._listings[path] = {_folded(name): name for name in names} | {name: name for name in names}
            match = self._listings[path].get(part) or self._listings[path].get(_folded(part))
            if match is None:
                return None
            path /= match
        return path if path.is_file() else None


def _folded(name: str) -> str:
    """The author's system may ignore letter case, and may store an accent apart from its letter."""
    return unicodedata.normalize("NFC", name).casefold()
