"""Each job in a process of its own, so that none inherits another's memory or warm caches."""

import logging
import multiprocessing
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import torch

from shadows.errors import InputError
from spotlight.speed import catalogue, front_ends, library, scaling
from spotlight.speed.clock import Row

JOBS: dict[str, Callable[[torch.device, Path], Iterator[Row]]] = {
    job.__name__.replace("_", "-"): job
    for job in (
        *(library.new_light, library.moving_a_model, library.soft_shadow),
        *(library.sweep_of_lights, library.large_photo),
        *(library.many_triangles, library.new_photo, library.features, library.layers),
        *(front_ends.commands, front_ends.batch, front_ends.studio, front_ends.start_up),
        *(catalogue.first_result, catalogue.marketplace, scaling.scaling),
    )
}


def run_jobs(names: Sequence[str], device: torch.device) -> Iterator[Row]:
    if unknown := [name for name in names if name not in JOBS]:
        raise InputError(f"There is no job called {unknown[0]!r}. Choose from {', '.join(JOBS)}.")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        for name in names or JOBS:
            try:
                yield from pool.submit(_run, name, device).result()
            except ModuleNotFoundError as error:
                raise InputError(
                    f"The job {name} needs {error.name}: pip install 'spotlight-relight[benchmark]'"
                ) from None


def _run(name: str, device: torch.device) -> list[Row]:
    logging.disable(logging.WARNING)  # such as that a bare room shows too little of its light
    with tempfile.TemporaryDirectory() as folder:
        return list(JOBS[name](device, Path(folder)))
