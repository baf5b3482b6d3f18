"""Work shared among threads, for kernels that release the GIL.

Numba's own thread pool is no use here: by default it aborts when two threads enter it at once.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Part = TypeVar("Part")
Outcome = TypeVar("Outcome")


def in_parallel(work: Callable[[Part], Outcome], parts: Sequence[Part], threads: int) -> list[Outcome]:
    """Each thread, the caller's among them, takes the next part as soon as it is free."""
    waiting, outcomes = iter(range(len(parts))), {}

    def take() -> None:
        for index in waiting:
            outcomes[index] = work(parts[index])

    with ThreadPoolExecutor(max(threads, 1)) as pool:
        others = [pool.submit(take) for _ in range(1, min(threads, len(parts)))]
        take()
        for other in others:
            other.result()
    return [outcomes[index] for index in range(len(parts))]


def runs(count: int, length: int) -> list[slice]:
    """`range(count)` cut into runs of at most `length`, which may be under 1."""
    step = max(length, 1)
    return [slice(start, min(start + step, count)) for start in range(0, count, step)]
