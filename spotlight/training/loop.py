"""The one training loop: accelerate, a running average of the weights, checkpoints and resuming."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from accelerate import Accelerator
from torch import Tensor, nn
from tqdm import tqdm

from shadows.errors import InputError
from spotlight.io import atomic_write
from spotlight.networks.runtime import has_fast_bfloat16
from spotlight.training.datasets import Shards
from spotlight.training.muon import Muon

Objective = Callable[[nn.Module, dict[str, Tensor]], dict[str, Tensor]]


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch: int
    learning_rate: float
    checkpoint_every: int
    seed: int

    @property
    def decisive(self) -> dict[str, float]:
        """The settings that the weights depend on."""
        return {name: value for name, value in vars(self).items() if name != "checkpoint_every"}

    def rate(self, step: int) -> float:
        """A short warm-up, a plateau, and a straight fall over the last 60 %."""
        return self.learning_rate * min((step + 1) / 50, 1, (1 - step / self.steps) / 0.6)


def fit(
    network: nn.Module,
    objective: Objective,
    train: Shards,
    held_out: Shards,
    schedule: Schedule,
    run: Path,
) -> Path:
    """Train, or go on from the checkpoint in `run`. Returns the averaged weights, as float16 safetensors.

    A step's batch and noise depend only on the seed and its number, so a resumed run equals an unbroken one.
    """
    best = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    accelerator = Accelerator(mixed_precision="bf16" if has_fast_bfloat16(best) else "no")
    network = network.to(accelerator.device).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    average = torch.optim.swa_utils.AveragedModel(
        network, multi_avg_fn=torch.optim.swa_utils.get_ema_multi_avg_fn(0.99)
    )
    optimizers = _optimizers(network)
    parts = {"network": network, "average": average, "muon": optimizers[0], "adam": optimizers[1]}
    checkpoint, weights, first = run / "checkpoint.pt", run / "weights.safetensors", 0
    if checkpoint.exists():
        state = torch.load(checkpoint, accelerator.device, weights_only=True)
        first = state["step"]
        if _shapes(state["network"]) != _shapes(network.state_dict()):
            raise InputError(
                f"{run} is a run of an earlier design of this network, so it cannot go on. "
                "Choose a new folder; --start takes its weights.safetensors as the first weights."
            )
        for name, part in parts.items():
            part.load_state_dict(state[name])  # type: ignore[attr-defined]
    prepared = accelerator.prepare(network)

    steps = range(first, schedule.steps)
    for step in tqdm(steps, "Training", schedule.steps, initial=first, disable=not accelerator.is_main_process):
        rng = np.random.default_rng([schedule.seed, step, accelerator.process_index])
        torch.manual_seed(int(rng.integers(1 << 62)))
        batch = train.batch(rng.integers(len(train), size=schedule.batch).tolist(), accelerator.device, rng)
        accelerator.backward(objective(prepared, batch)["loss"])
        accelerator.clip_grad_norm_(network.parameters(), 2.0)
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = schedule.rate(step)
            optimizer.step()
            optimizer.zero_grad()
        average.update_parameters(network)
        if accelerator.is_main_process and ((step + 1) % schedule.checkpoint_every == 0 or step + 1 == schedule.steps):
            with accelerator.autocast():
                scores = _evaluate(average.module, objective, held_out, accelerator.device)
            with (run / "log.jsonl").open("a") as log:
                print(json.dumps({"step": step + 1} | scores), file=log)
            tensors = {name: value.half().contiguous() for name, value in average.module.state_dict().items()}
            atomic_write(weights, safetensors.torch.save(tensors))
            states = {name: part.state_dict() for name, part in parts.items()}  # type: ignore[attr-defined]
            torch.save({"step": step + 1} | states, buffer := BytesIO())
            atomic_write(checkpoint, buffer.getvalue())
    return weights


def _shapes(tensors: dict[str, Tensor]) -> dict[str, torch.Size]:
    return {name: each.shape for name, each in tensors.items()}


def _optimizers(network: nn.Module) -> list[torch.optim.Optimizer]:
    """Muon for the hidden layers, where it learns several times faster; Adam for the rest."""
    hidden = {
        name: value for name, value in network.named_parameters() if value.dim() > 1 and min(value.shape[:2]) > 20
    }
    others = [value for name, value in network.named_parameters() if name not in hidden]
    return [Muon(list(hidden.values())), torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0, foreach=True)]


@torch.no_grad()
def _evaluate(network: nn.Module, objective: Objective, data: Shards, device: torch.device) -> dict[str, float]:
    network.eval()
    rows = [objective(network, batch) for batch in data.in_order(25, device)]
    return {name: round(float(np.mean([float(row[name]) for row in rows])), 4) for name in rows[0]}
