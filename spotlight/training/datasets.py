"""Generated samples, cached on disk in shards that are written whole or not at all."""

import multiprocessing
import shutil
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from tqdm import tqdm

Sample = dict[str, np.ndarray]
MakeSamples = Callable[[Generator], list[Sample]]
Example = Callable[[Sample, Generator], Sample]  # draws what a network sees of a stored sample
SCENES_PER_SHARD = 50


def generate(make: MakeSamples, folder: Path, scenes: int, seed: int, workers: int) -> list[Path]:
    """Render the shards that are missing. A scene depends only on the seed and its number."""
    shards = [folder / f"seed{seed}-{index:05}" for index in range(-(-scenes // SCENES_PER_SHARD))]
    _fill(partial(_write_shard, make, seed), range(len(shards)), shards, workers)
    return shards


def derive(
    make: Callable[[Sample, Generator], list[Sample]], sources: Sequence[Path], folder: Path, workers: int
) -> list[Path]:
    """A shard of new samples for each of `sources`."""
    shards = [folder / source.name for source in sources]
    _fill(partial(_derive_shard, make), sources, shards, workers)
    return shards


def _fill(write: Callable[[Any, Path], None], sources: Sequence[Any], shards: list[Path], workers: int) -> None:
    missing = [pair for pair in zip(sources, shards, strict=True) if not pair[1].exists()]
    if missing:
        context = multiprocessing.get_context("spawn")
        with ProcessPoolExecutor(workers, context, torch.set_num_threads, (1,)) as pool:
            list(tqdm(pool.map(write, *zip(*missing, strict=True)), "Rendering", len(missing), unit="shard"))


def _write_shard(make: MakeSamples, seed: int, index: int, shard: Path) -> None:
    samples = [
        sample for scene in range(SCENES_PER_SHARD) for sample in make(np.random.default_rng([seed, index, scene]))
    ]
    save_shard(samples, shard)


def _derive_shard(make: Callable[[Sample, Generator], list[Sample]], source: Path, shard: Path) -> None:
    stored, rng = Shards([source]), np.random.default_rng(list(source.name.encode()))
    save_shard([sample for index in range(len(stored)) for sample in make(stored[index], rng)], shard)


def save_shard(samples: Sequence[Sample], shard: Path) -> None:
    unfinished = shard.with_suffix(".partial")
    shutil.rmtree(unfinished, ignore_errors=True)
    unfinished.mkdir(parents=True)
    for name in samples[0]:
        np.save(unfinished / f"{name}.npy", np.stack([sample[name] for sample in samples]))
    unfinished.rename(shard)


class Shards:
    """Samples read straight from disk as they are needed."""

    def __init__(self, shards: Sequence[Path], example: Example | None = None) -> None:
        self.example = example
        self.shards = [{path.stem: np.load(path, mmap_mode="r") for path in shard.glob("*.npy")} for shard in shards]
        self.places = [(shard, row) for shard in self.shards for row in range(len(next(iter(shard.values()))))]

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, index: int) -> Sample:
        shard, row = self.places[index]
        return {name: np.asarray(values[row]) for name, values in shard.items()}

    def in_order(self, size: int, device: torch.device) -> Iterator[dict[str, Tensor]]:
        """Every sample once, in even batches of at most `size`."""
        for chunk in np.array_split(np.arange(len(self)), -(-len(self) // size)):
            yield self.batch(chunk.tolist(), device)

    def batch(self, indices: Sequence[int], device: torch.device, rng: Generator | None = None) -> dict[str, Tensor]:
        """Float32 tensors; 8-bit pictures come back in [0, 1]."""
        samples, batch = [self[index] for index in indices], {}
        if self.example:
            rng = rng or np.random.default_rng(indices)
            samples = [self.example(sample, rng) for sample in samples]
        for name in samples[0]:
            stored = torch.from_numpy(np.stack([sample[name] for sample in samples]))
            batch[name] = stored.to(device) / 255 if stored.dtype == torch.uint8 else stored.to(device).float()
        return batch
