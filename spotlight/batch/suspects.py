"""Scenes that were in hand when an earlier run died. One may be why, so they go last, in a process of their own."""

from __future__ import annotations

import os
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress

from spotlight.batch.jobs import Job
from spotlight.batch.receipts import Receipts
from spotlight.batch.report import Outcome
from spotlight.batch.worker import Worker, mark_of, use_own_gpu

_ALONE = b"alone"  # in the mark of a scene that has the process to itself
_KILLED = "the process was killed while it worked on this picture, probably for memory. Scale it down, or free some"


def outcomes_with_suspects_apart(scenes: Sequence[list[Job]], receipts: Receipts, process: int) -> Iterator[Outcome]:
    worker, trusted, suspects = Worker(receipts, process), [], deque[list[Job]]()

    def killed(scene: list[Job]) -> list[Outcome]:
        mark_of(scene, receipts.folder).write_bytes(b"")  # so the next run tries it apart again
        return [Outcome(str(job.image), job.name, "failed", process, f"{job.image}: {_KILLED}.") for job in scene]

    for scene in scenes:
        if not (mark := mark_of(scene, receipts.folder)).exists():
            trusted.append(scene)
        elif mark.read_bytes() == _ALONE:  # it took the whole batch with it, as it does in many containers
            yield from killed(scene)
        else:
            suspects.append(scene)
    yield from worker.outcomes(trusted)
    while suspects:
        for outcomes in _in_another_process(list(suspects), receipts, process):
            suspects.popleft()
            yield from outcomes
        if suspects:
            yield from killed(suspects.popleft())


def _in_another_process(scenes: list[list[Job]], receipts: Receipts, process: int) -> Iterator[list[Outcome]]:
    """Each scene's outcomes, for as long as the process lives."""
    command, environment = [sys.executable, "-P", "-m", __name__], {"PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=os.environ | environment
    ) as child:
        assert child.stdin and child.stdout
        with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
            with child.stdin:
                pickle.dump((scenes, receipts, process), child.stdin)
            while True:
                yield pickle.load(child.stdout)


def _work_alone() -> None:
    scenes, receipts, process = pickle.load(sys.stdin.buffer)
    use_own_gpu()
    worker = Worker(receipts, process)
    with os.fdopen(os.dup(1), "wb", buffering=0) as answers:
        os.dup2(2, 1)  # whatever a library prints must not get among the answers
        for scene in scenes:
            mark_of(scene, receipts.folder).write_bytes(_ALONE)
            pickle.dump(list(worker.outcomes([scene])), answers)


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        _work_alone()
