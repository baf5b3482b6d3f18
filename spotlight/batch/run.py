"""A batch from start to report, in one process or in all those that `accelerate launch` started."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path

import torch
from accelerate import PartialState
from accelerate.utils import gather_object
from tqdm import tqdm

from spotlight import check_options
from spotlight.batch.jobs import Job
from spotlight.batch.receipts import FOLDER
from spotlight.batch.report import write_report
from spotlight.batch.worker import Worker, by_scene
from spotlight.options import BackboneOptions, DeviceOptions, only

LONGEST_WAIT = timedelta(days=7)  # processes meet only at the end, and one may have had nothing left to do


def run_batch(jobs: Sequence[Job], folder: Path) -> int:
    """Returns the exit status: 1 if any picture failed."""
    methods = (only(BackboneOptions, job.values) | only(DeviceOptions, job.values) for job in jobs)
    for method in {repr(each): each for each in methods}.values():
        check_options(**method)
    state = PartialState(cpu=not torch.cuda.is_available(), timeout=LONGEST_WAIT)
    scenes = by_scene(jobs)[state.process_index :: state.num_processes]
    worker = Worker(folder, state.process_index, str(state.device) if state.device.type == "cuda" else None)

    outcomes = []
    total, title = sum(map(len, scenes)), f"Process {state.process_index}" if state.num_processes > 1 else "Relighting"
    with tqdm(desc=title, total=total, unit="picture", position=state.local_process_index, smoothing=0.1) as bar:
        for outcome in worker.outcomes(scenes):
            outcomes.append(outcome)
            if outcome.error:
                bar.write(outcome.error, file=sys.stderr)
            bar.update()

    order = {job.name: index for index, job in enumerate(jobs)}
    outcomes = sorted(gather_object(outcomes), key=lambda outcome: order[outcome.name])
    if state.is_main_process:
        _remove_unfinished(jobs, folder)
        print(f"{write_report(outcomes, folder)}. See {folder / 'report.html'}")
    state.wait_for_everyone()  # the launcher stops every process as soon as one fails
    state.destroy_process_group()
    return int(any(outcome.error for outcome in outcomes))


def _remove_unfinished(jobs: Sequence[Job], folder: Path) -> None:
    """The temporary files of a run that was killed while it wrote."""
    places = {FOLDER, *(os.path.dirname(job.name) for job in jobs), *(job.layers_name or "" for job in jobs)}
    for place in places:
        for path in (folder / place).glob(".spotlight-*.tmp"):
            path.unlink(missing_ok=True)
