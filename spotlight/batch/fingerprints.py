"""What a picture is made from. Files are compared by content, since copying changes their dates and editing may not."""

from __future__ import annotations

import re
from functools import cache
from importlib.metadata import version
from pathlib import Path

import shadows
import spotlight
from shadows.errors import InputError
from shadows.files import as_path
from spotlight.batch.jobs import Job
from spotlight.batch.receipts import digest_of, hash_of
from spotlight.text.options import model_names

_HUB_ID = re.compile(r"\w[\w.-]*/[\w.-]+")


class Fingerprints:
    """Each file is read once a run: a background or a model often serves every row."""

    def __init__(self) -> None:
        self._seen: dict[Path, tuple[object, str]] = {}  # each file's stamp, and then its digest
        self._parts, self._revision = cache(self._parts_of), cache(spotlight.model_revision)
        self._product = version("spotlight-relight"), *map(digest_of, spotlight.weight_files())

    def digest(self, path: Path) -> str:
        if path not in self._seen:
            self._seen[path] = _stamp(path), digest_of(path)
        return self._seen[path][1]

    def of(self, job: Job) -> str:
        """Of everything that decides the picture. Moving the files, or changing the device, does not change it."""
        models = model_names(job.values)

        def content(value: object) -> object:
            if isinstance(value, tuple):
                return [content(item) for item in value]
            if isinstance(value, spotlight.Insert):
                return content(value.source), value.placement
            if isinstance(value, dict):
                return {name: content(item) for name, item in value.items()}
            if isinstance(value, str) and value in models:
                if as_path(value).is_dir():
                    return content(as_path(value))
                return value, _HUB_ID.fullmatch(value) and self._revision(value)
            return [*map(self.digest, self._parts(value))] if isinstance(value, Path) else value

        options = [(name, content(job.values[name])) for name in sorted(job.values.keys() - {"device", "format"})]
        return hash_of(repr((self._product, content(job.image), options)))

    def check_unchanged(self, job: Job) -> None:
        """Inputs are read again after their digests are taken, so a picture made across a change is of neither."""
        folders = filter(Path.is_dir, map(as_path, model_names(job.values)))
        for path in (part for source in (*job.inputs, *folders) for part in self._parts(source)):
            if path not in self._seen or _stamp(path) != self._seen[path][0]:
                raise InputError(f"{path} changed while the batch was using it. Run the batch again.")

    def _parts_of(self, source: Path) -> list[Path]:
        """A picture's one file, a 3D model's own and its side files, or those in a network's folder."""
        if source.is_dir():
            files = (path for path in source.rglob("*") if path.is_file())
            return sorted(path for path in files if not any(part[0] == "." for part in path.relative_to(source).parts))
        self.digest(source)  # before it is opened for the list
        return shadows.files_read(source)


def _stamp(path: Path) -> object:
    """It differs after any write or swap, even one that was undone or that kept the date."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
