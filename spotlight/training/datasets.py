"""Generated samples, cached on disk in shards that are written whole or not at all."""

import multiprocessing
import shutil
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from tqdm import tqdm

Sample = dict[str, np.ndarray]
MakeSamples = Callable[[Generator], list[Sample]]
SCENES_PER_SHARD = 50


def generate(make: MakeSamples, folder: Path, scenes: int, seed: int, workers: int) -> list[Path]:
    """Render the shards that are missing. A scene depends only on the seed and its number."""
    shards = [folder / f"seed{seed}-{index:05}" for index in range(-(-scenes // SCENES_PER_SHARD))]
    missing = [index for index, shard in enumerate(shards) if not shard.exists()]
    if missing:
        context = multiprocessing.get_context("spawn")
        with ProcessPoolExecutor(workers, context, torch.set_num_threads, (1,)) as pool:
            jobs = pool.map(partial(_write_shard, make, seed), missing, [shards[index] for index in missing])
            list(tqdm(jobs, "Rendering", len(missing), unit="shard"))
    return shards


def _write_shard(make: MakeSamples, seed: int, index: int, shard: Path) -> None:
    samples = [
        sample for scene in range(SCENES_PER_SHARD) for sample in make(np.random.default_rng([seed, index, scene]))
    ]
    save_shard(samples, shard)


def save_shard(samples: Sequence[Sample], shard: Path) -> None:
    unfinished = shard.with_suffix(".partial")
    shutil.rmtree(unfinished, ignore_errors=True)
    unfinished.mkdir(parents=True)
    for name in samples[0]:
        np.save(unfinished / f"{name}.npy", np.stack([sample[name] for sample in samples]))
    unfinished.rename(shard)


class Shards:
    """Samples read straight from disk as they are needed."""

    def __init__(self, shards: Sequence[Path]) -> None:
        self.shards = [{path.stem: np.load(path, mmap_mode="r") for path in shard.glob("*.npy")} for shard in shards]
        self.places = [(shard, row) for shard in self.shards for row in range(len(next(iter(shard.values()))))]

    def __len__(self) -> int:
        return len(self.places)

    def in_order(self, size: int, device: torch.device) -> Iterator[dict[str, Tensor]]:
        """Every sample once, in even batches of at most `size`."""
        for chunk in np.array_split(np.arange(len(self)), -(-len(self) // size)):
            yield self.batch(chunk.tolist(), device)

    def batch(self, indices: Sequence[int], device: torch.device) -> dict[str, Tensor]:
        """Float32 tensors; 8-bit pictures come back in [0, 1]."""
        batch = {}
        for name in self.shards[0]:
            stored = torch.from_numpy(np.stack([shard[name][row] for shard, row in (self.places[i] for i in indices)]))
            batch[name] = stored.to(device) / 255 if stored.dtype == torch.uint8 else stored.to(device).float()
        return batch
