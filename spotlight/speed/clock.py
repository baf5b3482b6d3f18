"""Timing a piece of work, and watching its memory."""

from __future__ import annotations

import statistics
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from time import perf_counter

import psutil
import torch


@dataclass(frozen=True)
class Cost:
    seconds: float
    gigabytes: float  # the most that this process and its children grew by while it ran


@dataclass(frozen=True)
class Row:
    work: str
    ours: Cost
    peer: str = ""
    peer_seconds: float | None = None

    @property
    def speedup(self) -> float | None:
        return None if self.peer_seconds is None else self.peer_seconds / self.ours.seconds

    def __str__(self) -> str:
        line = f"{self.work:<58}{self.ours.seconds:9.3f} s {self.ours.gigabytes:5.2f} GB"
        if self.speedup is None:
            return line
        ratio = f"{self.speedup:7.2f}× faster than" if self.speedup >= 1 else f"{1 / self.speedup:7.2f}× slower than"
        return f"{line} {ratio} {self.peer} ({self.peer_seconds:.3f} s)"


def measure(work: Callable[[], object], repeats: int = 5, warm: bool = True) -> Cost:
    """The median of `repeats` runs. With `warm`, one more runs first and is not timed."""
    process, finished = psutil.Process(), threading.Event()

    def size() -> int:
        return sum(each.memory_info().rss for each in (process, *process.children()))

    sizes, seconds = [size()], []

    def watch() -> None:
        while not finished.wait(0.05):
            with suppress(psutil.NoSuchProcess):
                sizes.append(size())

    threading.Thread(target=watch, daemon=True).start()
    try:
        for _ in range(warm + repeats):
            start = perf_counter()
            work()
            if torch.cuda.is_initialized():
                torch.cuda.synchronize()
            seconds.append(perf_counter() - start)
    finally:
        finished.set()
    sizes.append(process.memory_info().rss)
    return Cost(statistics.median(seconds[warm:]), (max(sizes) - sizes[0]) / 1e9)
