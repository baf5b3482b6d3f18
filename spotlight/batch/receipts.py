"""Receipts, which say what a batch wrote and from which input. It replaces nothing else.

A receipt goes to the disk before its files do, and vouches only for files that match it. So after a crash at any
point, each file is still known to be ours, and none is wrongly up to date.
"""

from __future__ import annotations

import errno
import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from shadows.errors import InputError
from spotlight import io

FOLDER = ".spotlight"
STAGING = f"{FOLDER}/staging"


@dataclass(frozen=True)
class Receipt:
    origins: list[str]  # the ways to know its input; one in common is enough
    fingerprint: str = ""
    doubts: list[str] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)  # digests, by name within the output folder
    earlier: dict[str, str] = field(default_factory=dict)  # likewise, of our older files that may still be there


class Receipts:
    def __init__(self, folder: Path, overwrite: bool = False) -> None:
        self.folder, self.overwrite = folder, overwrite

    def places_of(self, image: Path) -> list[str]:
        """An input stays the same one if the output folder moves alone, or if both move together."""
        places = [str(image.resolve())]
        with suppress(ValueError):  # on another drive
            places.append(os.path.relpath(places[0], self.folder.resolve()))
        return places

    def path(self, name: str) -> Path:
        return self.folder / FOLDER / f"{hash_of(name)[:32]}.json"

    def read(self, name: str) -> Receipt | None:
        try:
            return Receipt(**json.loads(self.path(name).read_bytes()))
        except (OSError, ValueError, TypeError):
            return None

    def write(self, name: str, receipt: Receipt) -> None:
        io.atomic_write(self.path(name), json.dumps(asdict(receipt)).encode())

    def up_to_date(self, name: str, wanted: Receipt) -> Receipt | None:
        """The receipt, if its files are there and were made from what `wanted` describes."""
        receipt = self.read(name)
        if not receipt or receipt.fingerprint != wanted.fingerprint or self._intact(receipt.files) != receipt.files:
            return None
        if receipt.origins != wanted.origins:  # the input has moved
            self.write(name, replace(receipt, origins=wanted.origins))
        return receipt

    def check_replaceable(self, name: str, origins: list[str], files: Iterable[str]) -> None:
        receipt = self.read(name) or Receipt(origins)
        for file in () if self.overwrite else files:
            path, ours = self.folder / file, {receipt.files.get(file), receipt.earlier.get(file)} - {None}
            if not path.is_file():
                continue
            if not ours:
                reason = "is already there, and is not known to be a batch's own"
            elif set(origins).isdisjoint(receipt.origins):
                reason = f"was made from another input, {receipt.origins[0]}"
            elif digest_of(path) in ours or _is_damaged(path):
                continue
            else:
                reason = "was edited after the batch wrote it"
            raise InputError(f"{path} {reason}. Move it, choose another output folder, or pass --overwrite.")

    @contextmanager
    def staging(self) -> Iterator[Path]:
        """An empty stand-in for the output folder, on the same disk."""
        (self.folder / STAGING).mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=self.folder / STAGING) as staged:
            yield Path(staged)

    def publish(self, name: str, receipt: Receipt, staged: Path) -> None:
        """Moves every file in `staged` to its place."""
        paths = {path.relative_to(staged).as_posix(): path for path in sorted(staged.rglob("*")) if path.is_file()}
        old = self.read(name) or Receipt([])
        earlier = self._intact(old.earlier) | self._intact(old.files)
        if set(receipt.origins).isdisjoint(old.origins):
            earlier = {}  # what is left of another input's result does not become this one's
        files = {file: digest_of(path) for file, path in paths.items()}
        self.write(name, replace(receipt, files=files, earlier=earlier))
        for file, path in paths.items():
            (self.folder / file).parent.mkdir(parents=True, exist_ok=True)
            try:
                os.replace(path, self.folder / file)
            except OSError as error:
                if error.errno != errno.EXDEV:
                    raise InputError(f"{self.folder / file} cannot be written ({error.strerror}).") from error
                io.atomic_write(self.folder / file, path.read_bytes())  # a subfolder on another disk

    def _intact(self, files: dict[str, str]) -> dict[str, str]:
        present = (file for file in files if (self.folder / file).is_file())
        return {file: files[file] for file in present if digest_of(self.folder / file) == files[file]}


def _is_damaged(path: Path) -> bool:
    """A result that no longer opens holds nobody's work."""
    try:
        if path.suffix.lower() in io.PICTURE_SUFFIXES:
            io.read_picture(path)
    except InputError as error:
        if str(error).startswith((f"{path} is damaged", f"{path} is not a picture")):
            return True
    return not path.stat().st_size


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def hash_of(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "backslashreplace")).hexdigest()
