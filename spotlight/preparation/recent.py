"""Work that is kept from one arrangement of a room to the next."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

Made = TypeVar("Made")


class Recent:
    """What the last two arrangements made, so that the next does again only what has changed."""

    def __init__(self) -> None:
        self._now: dict[Hashable, Any] = {}
        self._before: dict[Hashable, Any] = {}

    def begin(self) -> None:
        self._now, self._before = {}, self._now

    def get(self, key: Hashable, make: Callable[[], Made]) -> Made:
        """Threads may race here; the worst of it is work done twice."""
        now, before = self._now, self._before
        if key not in now:
            now[key] = before[key] if key in before else make()
        return now[key]
