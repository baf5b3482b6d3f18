"""One process's share of a batch. One thread reads ahead and one writes behind, each by at most a picture or two."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from shadows.errors import InputError
from shadows.files import existing_file, one_line
from spotlight import Result, prepare, relight
from spotlight.batch.jobs import Job
from spotlight.batch.receipts import Receipts, thumbnail_name
from spotlight.batch.report import Outcome
from spotlight.io import Picture, atomic_write, check_destination, read_picture
from spotlight.sheets.grids import as_jpeg, small_copy
from spotlight.text.options import keywords, split_keywords

THUMBNAIL_SIDE = 360
WRITES_IN_FLIGHT = 2


@dataclass
class _Reading:
    """A scene's jobs, sorted into those that need no computing and those that do."""

    settled: list[Outcome] = field(default_factory=list)
    due: list[tuple[Job, str, dict[str, Any]]] = field(default_factory=list)  # with fingerprint and keywords
    picture: Picture | None = None


def by_scene(jobs: Sequence[Job]) -> list[list[Job]]:
    """Jobs that can share one prepared scene."""
    groups: dict[str, list[Job]] = {}
    for job in jobs:
        groups.setdefault(repr((job.image, sorted(split_keywords(job.values)[0].items()))), []).append(job)
    return list(groups.values())


class Worker:
    def __init__(self, folder: Path, process: int, device: str | None) -> None:
        self.folder, self.process, self.device = folder, process, device
        self.receipts = Receipts(folder)

    def outcomes(self, scenes: Sequence[list[Job]]) -> Iterator[Outcome]:
        writing: deque[Future[Outcome]] = deque()
        with ThreadPoolExecutor(1) as reader, ThreadPoolExecutor(1) as writer:
            ahead = deque(reader.submit(self._read, jobs) for jobs in scenes[:1])
            for index in range(len(scenes)):
                reading = ahead.popleft().result()
                ahead.extend(reader.submit(self._read, jobs) for jobs in scenes[index + 1 : index + 2])
                yield from reading.settled
                for job, fingerprint, result in self._relit(reading):
                    if isinstance(result, Outcome):
                        yield result
                    else:
                        writing.append(writer.submit(self._write, job, fingerprint, result))
                    while writing and (len(writing) > WRITES_IN_FLIGHT or writing[0].done()):
                        yield writing.popleft().result()
            yield from (future.result() for future in writing)

    # Each stage catches every error: whatever one file does to a library, the others must finish.
    def _read(self, jobs: list[Job]) -> _Reading:
        reading = _Reading()
        for job in jobs:
            try:
                existing_file(job.image)
                options, fingerprint = keywords(job.values), self.receipts.fingerprint(job)
                if self.receipts.holds(job, fingerprint):
                    reading.settled.append(Outcome(str(job.image), job.name, "up to date", self.process))
                    continue
                check_destination(self.folder / job.name, bits=job.values.get("bits"))
                reading.picture = reading.picture or read_picture(job.image)
                reading.due.append((job, fingerprint, {"device": self.device} | options))
            except Exception as error:
                reading.settled.append(self._failed(job, error))
        return reading

    def _relit(self, reading: _Reading) -> Iterator[tuple[Job, str, Result | Outcome]]:
        if reading.picture is None:
            return
        try:
            scene = prepare(reading.picture, **split_keywords(reading.due[0][2])[0])
        except Exception as error:
            yield from [(job, fingerprint, self._failed(job, error)) for job, fingerprint, _ in reading.due]
            return
        for job, fingerprint, options in reading.due:
            try:
                yield job, fingerprint, relight(scene, **split_keywords(options)[1])
            except Exception as error:
                yield job, fingerprint, self._failed(job, error)

    def _write(self, job: Job, fingerprint: str, result: Result) -> Outcome:
        try:
            result.save(self.folder / job.name, bits=job.values.get("bits"))
            if job.layers_name:
                result.save_layers(self.folder / job.layers_name)
            atomic_write(self.folder / thumbnail_name(job.name), as_jpeg(small_copy(result.picture, THUMBNAIL_SIDE)))
            self.receipts.write(job, fingerprint)
        except Exception as error:
            return self._failed(job, error)
        return Outcome(str(job.image), job.name, "written", self.process)

    def _failed(self, job: Job, error: Exception) -> Outcome:
        cause = one_line(error) if isinstance(error, InputError) else f"{type(error).__name__}: {one_line(error)}"
        named = cause if str(job.image) in cause else f"{job.image}: {cause}"
        return Outcome(str(job.image), job.name, "failed", self.process, f"{named}.")
