"""A run folder's record of what made it, so that it is never resumed as something else."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from shadows.errors import InputError
from spotlight.io import atomic_write

RECORD = "record.json"


def claim(folder: Path, settings: Mapping[str, Any]) -> None:
    """Record `settings` in the folder, unless it holds work that was made with others. Only `steps` may grow."""
    record, settings = folder / RECORD, json.loads(json.dumps(dict(settings)))
    earlier = json.loads(record.read_bytes()) if record.exists() else settings
    for name in sorted(earlier.keys() | settings.keys()):
        was, now = earlier.get(name), settings.get(name)
        if was != now and not (name == "steps" and now > was):
            raise InputError(f"{folder} was made with {name} {was}, not {now}. Restore that, or choose a new folder.")
    atomic_write(record, json.dumps(settings, indent=1).encode())


def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()[:12]


def is_unrecorded(folder: Path) -> bool:
    """Whether it holds a run of version 0.1, which kept no record."""
    return not (folder / RECORD).exists() and any((folder / name).exists() for name in ("checkpoint.pt", "data"))
