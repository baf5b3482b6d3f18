"""A batch from start to report, in one process or in all those that `accelerate launch` started."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from datetime import timedelta
from pathlib import Path

from accelerate import PartialState
from accelerate.utils import gather_object
from filelock import FileLock, Timeout
from tqdm import tqdm

from spotlight import check_options
from spotlight.batch.jobs import Job, by_scene
from spotlight.batch.migration import migrate
from spotlight.batch.receipts import FOLDER, STAGING, Receipts
from spotlight.batch.report import Outcome, write_report
from spotlight.batch.suspects import outcomes_with_suspects_apart
from spotlight.batch.worker import use_own_gpu
from spotlight.options import BackboneOptions, DeviceOptions, only

LONGEST_WAIT = timedelta(days=7)  # processes meet only at the end, and one may have had nothing left to do


def run_batch(jobs: Sequence[Job], folder: Path, overwrite: bool = False) -> int:
    """Returns the exit status: 1 if any picture failed."""
    use_own_gpu()
    methods = (only(BackboneOptions, job.values) | only(DeviceOptions, job.values) for job in jobs)
    for method in {repr(each): each for each in methods}.values():
        check_options(**method)
    state = PartialState(cpu=True, timeout=LONGEST_WAIT)  # only outcomes pass between the processes
    receipts = Receipts(folder, overwrite)
    with _sole_use(receipts, jobs) if state.is_main_process else nullcontext():
        state.wait_for_everyone()
        order = {job.name: index for index, job in enumerate(jobs)}
        outcomes = sorted(gather_object(_own_share(jobs, receipts, state)), key=lambda outcome: order[outcome.name])
        if state.is_main_process:
            print(f"{write_report(outcomes, receipts)}. See {folder / 'report.html'}")
    state.wait_for_everyone()  # the launcher stops every process as soon as one fails
    state.destroy_process_group()
    return int(any(outcome.error for outcome in outcomes))


def _own_share(jobs: Sequence[Job], receipts: Receipts, state: PartialState) -> list[Outcome]:
    scenes, outcomes = by_scene(jobs)[state.process_index :: state.num_processes], []
    total, title = sum(map(len, scenes)), f"Process {state.process_index}" if state.num_processes > 1 else "Relighting"
    with tqdm(desc=title, total=total, unit="picture", position=state.local_process_index, smoothing=0.1) as bar:
        for outcome in outcomes_with_suspects_apart(scenes, receipts, state.process_index):
            outcomes.append(outcome)
            if outcome.error:
                bar.write(outcome.error, file=sys.stderr)
            bar.update()
    return outcomes


@contextmanager
def _sole_use(receipts: Receipts, jobs: Sequence[Job]) -> Iterator[None]:
    """One batch at a time writes to a folder. It clears away what a killed one left."""
    folder = receipts.folder
    (folder / FOLDER).mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / FOLDER / "lock")
    try:
        held = lock.acquire(blocking=False)
    except Timeout:
        print(f"Another batch is writing to {folder}. This one starts when it ends.", file=sys.stderr)
        held = lock.acquire()
    with held:
        shutil.rmtree(folder / STAGING, ignore_errors=True)
        places = {FOLDER, *(os.path.dirname(file) for job in jobs for file in job.files)}
        unfinished = [path for place in places for path in (folder / place).glob(".spotlight-*.tmp")]
        migrate(receipts, jobs)
        yield
        for path in unfinished:  # not before: one might have been another command's, still being written
            path.unlink(missing_ok=True)
