"""Prepared scenes, kept so that a repeated picture costs only its light, and a repeated room only its pieces."""

from __future__ import annotations

import hashlib
import os
from collections import OrderedDict
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from shadows import files_read
from spotlight import Insert, Room, Scene, prepare, prepare_room
from spotlight.io import Picture, read_picture
from spotlight.options import RoomOptions, only

MOST_SCENES, MOST_ROOMS = 8, 4
MOST_PIXELS = 50e6  # in all, though the newest scene is kept whatever its size

Kept = TypeVar("Kept", Scene, Room)


class Scenes:
    """Those used longest ago make room. It is for one thread at a time."""

    def __init__(self) -> None:
        self._kept: OrderedDict[Hashable, Scene] = OrderedDict()
        self._rooms: OrderedDict[Hashable, Room] = OrderedDict()
        self.last_room: Room | None = None
        self.last_work = ""  # what the last call did: "prepared", "furnished" a room that was kept, or "reused"

    def prepared(self, image: Any, read: Callable[[Any], Picture] = read_picture, **options: Any) -> Scene:
        """Inputs are known by their contents. `read` is called only for a picture that is not kept."""
        picture, of_room = _contents(image), only(RoomOptions, options)
        self.last_work, self.last_room = "reused", None

        def surveyed() -> Room:
            self.last_work = "prepared"
            return prepare_room(read(image), **of_room)

        def made() -> Scene:
            if self.last_room is None:
                self.last_work = "prepared"
                return prepare(read(image), **options)
            self.last_work = "furnished" if self.last_work == "reused" else self.last_work
            return prepare(self.last_room, **{name: options[name] for name in options.keys() - of_room.keys()})

        if options.get("insert") is not None:
            self.last_room = _kept_in(self._rooms, (picture, _key(of_room)), surveyed, MOST_ROOMS)
        return _kept_in(self._kept, (picture, _key(options)), made, MOST_SCENES)


def _kept_in(kept: OrderedDict[Hashable, Kept], key: Hashable, make: Callable[[], Kept], most: int) -> Kept:
    if key not in kept:
        kept[key] = make()
    kept.move_to_end(key)
    while len(kept) > most or (len(kept) > 1 and sum(map(_pixels, kept.values())) > MOST_PIXELS):
        kept.popitem(last=False)
    return kept[key]


def _pixels(each: Scene | Room) -> int:
    return each.camera.width * each.camera.height


def _key(options: dict[str, Any]) -> Hashable:
    return frozenset((name, _contents(value)) for name, value in options.items() if value is not None)


def _contents(value: Any) -> Hashable:
    if isinstance(value, np.ndarray):
        return value.shape, value.dtype.str, hashlib.sha256(np.ascontiguousarray(value).data).digest()
    if isinstance(value, Path):
        main, *sides = files_read(value)
        return main.suffix.lower(), _digest(main), *((os.path.relpath(at, main.parent), _digest(at)) for at in sides)
    if isinstance(value, tuple) and all(isinstance(each, Insert) for each in value):
        return tuple((_contents(each.source), Path(each.source).name, repr(each.placement)) for each in value)
    return repr(value)


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
