"""One process's share of a batch. One thread prepares ahead and one writes behind, each by a picture or two."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path

import torch

from shadows.errors import InputError
from shadows.files import existing_file, one_line
from spotlight import Result, Scene, prepare, relight
from spotlight.batch.fingerprints import Fingerprints
from spotlight.batch.jobs import Job
from spotlight.batch.migration import forget_old
from spotlight.batch.receipts import FOLDER, Receipt, Receipts, hash_of
from spotlight.batch.report import Outcome, thumbnail_names
from spotlight.io import Picture, atomic_write, check_destination, read_picture
from spotlight.io.memory import OUT_OF_MEMORY, is_out_of_memory
from spotlight.sheets.grids import as_jpeg, small_copy
from spotlight.text.options import keywords, split_keywords

THUMBNAIL_SIDE = 360
WRITES_IN_FLIGHT = 2

Due = list[tuple[Job, Receipt]]  # each with the receipt that it will get


@dataclass
class _Reading:
    """A scene's jobs, sorted into those that need no computing and those that do."""

    settled: list[Outcome] = field(default_factory=list)
    due: Due = field(default_factory=list)
    scene: Scene | Exception | None = None
    thumbnail: bytes = b""


def use_own_gpu() -> None:
    """Each process that a launcher starts takes another. It stays the default device, which can yield to the CPU."""
    if "LOCAL_RANK" in os.environ and torch.cuda.is_available():
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]) % torch.cuda.device_count())


def mark_of(scene: Sequence[Job], folder: Path) -> Path:
    """A file that is there while the scene is in hand, so it outlives only a process that was killed."""
    return folder / FOLDER / f"{hash_of(scene[0].scene)[:32]}.working"


class Worker:
    def __init__(self, receipts: Receipts, process: int) -> None:
        self.folder, self.receipts, self.process = receipts.folder, receipts, process
        self.fingerprints = Fingerprints()

    def outcomes(self, scenes: Sequence[list[Job]]) -> Iterator[Outcome]:
        try:
            yield from self._pipelined(scenes)
        finally:  # an interrupt is no picture's fault
            for jobs in scenes:
                self._unmark(jobs)

    def _pipelined(self, scenes: Sequence[list[Job]]) -> Iterator[Outcome]:
        writing: deque[Future[list[Outcome]]] = deque()
        with ThreadPoolExecutor(1, initializer=use_own_gpu) as reader, ThreadPoolExecutor(1) as writer:
            ahead = deque(reader.submit(self._read, jobs) for jobs in scenes[:1])
            for index in range(len(scenes)):
                reading = ahead.popleft().result()
                ahead.extend(reader.submit(self._read, jobs) for jobs in scenes[index + 1 : index + 2])
                yield from reading.settled
                for due, result in self._relit(reading):
                    if isinstance(result, Exception):
                        yield from (self._failed(job, result) for job, _ in due)
                    else:
                        writing.append(writer.submit(self._write, due, result, reading.thumbnail))
                    while writing and (len(writing) > WRITES_IN_FLIGHT or writing[0].done()):
                        yield from writing.popleft().result()
                writer.submit(self._unmark, scenes[index])
            for future in writing:
                yield from future.result()

    def _unmark(self, jobs: list[Job]) -> None:
        mark_of(jobs, self.folder).unlink(missing_ok=True)

    # Each stage catches every error: whatever one file does to a library, the others must finish.
    def _read(self, jobs: list[Job]) -> _Reading:
        reading, picture = _Reading(), None
        for job in jobs:
            try:
                existing_file(job.image)
                keywords(job.values)
                origins = [*self.receipts.places_of(job.image), self.fingerprints.digest(job.image)]
                wanted = Receipt(origins, self.fingerprints.of(job))
                if receipt := self.receipts.up_to_date(job.name, wanted):
                    doubts = tuple(receipt.doubts)
                    reading.settled.append(Outcome(str(job.image), job.name, "up to date", self.process, "", doubts))
                    continue
                check_destination(self.folder / job.name, bits=job.values.get("bits"))
                self.receipts.check_replaceable(job.name, origins, job.files)
                if picture is None:
                    mark_of(jobs, self.folder).touch()
                    read = read_picture(job.image)
                    picture, reading.thumbnail = read, _thumbnail(read)
                reading.due.append((job, wanted))
            except Exception as error:
                reading.settled.append(self._failed(job, error))
        if picture is not None:
            try:
                reading.scene = prepare(picture, **split_keywords(keywords(reading.due[0][0].values))[0])
            except Exception as error:
                reading.scene = error
        return reading

    def _relit(self, reading: _Reading) -> Iterator[tuple[Due, Result | Exception]]:
        """Jobs that differ only in how they are saved share a result."""
        if isinstance(scene := reading.scene, Exception):
            yield reading.due, scene
        if not isinstance(scene, Scene):
            return
        for _, group in groupby(reading.due, lambda each: each[0].rendering):
            due = list(group)
            try:
                yield due, relight(scene, **split_keywords(keywords(due[0][0].values))[1])
            except Exception as error:
                yield due, error

    def _write(self, due: Due, result: Result, before: bytes) -> list[Outcome]:
        outcomes, after = [], b""
        for job, receipt in due:
            try:
                after = after or _thumbnail(result.picture)
                self._publish(job, replace(receipt, doubts=result.doubts), result, (before, after))
                outcomes.append(Outcome(str(job.image), job.name, "written", self.process, "", tuple(result.doubts)))
            except Exception as error:
                outcomes.append(self._failed(job, error))
        return outcomes

    def _publish(self, job: Job, receipt: Receipt, result: Result, thumbnails: tuple[bytes, bytes]) -> None:
        check_destination(self.folder / job.name, size=(result.picture.width, result.picture.height))
        with self.receipts.staging() as staged:
            result.save(staged / job.name, bits=job.values.get("bits"), quality=job.values.get("quality"))
            if job.layers_name:
                result.save_layers(staged / job.layers_name)
            for name, thumbnail in zip(thumbnail_names(job.name), thumbnails, strict=True):
                atomic_write(staged / name, thumbnail)
            self.fingerprints.check_unchanged(job)
            self.receipts.check_replaceable(job.name, receipt.origins, job.files)
            self.receipts.publish(job.name, receipt, staged)
        forget_old(self.receipts, job.name)

    def _failed(self, job: Job, error: Exception) -> Outcome:
        if isinstance(error, InputError):
            cause = one_line(error)
        else:
            cause = OUT_OF_MEMORY if is_out_of_memory(error) else f"{type(error).__name__}: {one_line(error)}"
        named = cause if str(job.image) in cause else f"{job.image}: {cause}"
        return Outcome(str(job.image), job.name, "failed", self.process, f"{named}.")


def _thumbnail(picture: Picture) -> bytes:
    return as_jpeg(small_copy(picture, THUMBNAIL_SIDE))
