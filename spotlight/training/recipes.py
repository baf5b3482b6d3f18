"""`spotlight train`: from a config to generated data and trained weights."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch
from accelerate import PartialState
from torch import nn

from shadows.errors import InputError
from spotlight.io import cells
from spotlight.io.tables import read_config
from spotlight.networks.denoiser import DenoiserNet
from spotlight.networks.old_shadow import OldShadowNet
from spotlight.networks.shader import ShaderNet
from spotlight.networks.shape import ShapeNet
from spotlight.training import objectives
from spotlight.training.datasets import SCENES_PER_SHARD, MakeSamples, Shards, generate
from spotlight.training.loop import Objective, Schedule, fit
from spotlight.training.shader.preview import preview_loss
from spotlight.training.synthetic.denoiser_samples import denoiser_samples
from spotlight.training.synthetic.old_shadow_samples import old_shadow_samples
from spotlight.training.synthetic.shape_samples import shape_samples


@dataclass(frozen=True)
class Recipe:
    network: Callable[[], nn.Module]
    samples: MakeSamples
    objective: Objective


RECIPES = {
    "denoiser": Recipe(DenoiserNet, denoiser_samples, objectives.denoiser_loss),
    "shape": Recipe(ShapeNet, shape_samples, objectives.shape_loss),
    "old_shadow": Recipe(OldShadowNet, old_shadow_samples, objectives.old_shadow_loss),
    "shader": Recipe(ShaderNet, denoiser_samples, preview_loss),
}
_KEYS = {
    "network": cells.text,
    "learning_rate": cells.number,
    **dict.fromkeys(("scenes", "steps", "batch", "checkpoint_every", "seed"), cells.integer),
}


def train(config: Path, run: Path, workers: int) -> Path:
    """Generate what is missing under `run`, train or resume there, and return the weights' path."""
    settings = read_config(config, _KEYS)
    if missing := _KEYS.keys() - settings.keys():
        raise InputError(f"{config} lacks {', '.join(sorted(missing))}; see configs/train for complete examples.")
    name, scenes = settings.pop("network"), settings.pop("scenes")
    if name not in RECIPES:
        raise InputError(f"{config}: network is {name!r}; choose from {', '.join(RECIPES)}.")
    recipe, schedule = RECIPES[name], Schedule(**settings)
    if min(scenes, schedule.steps, schedule.batch, schedule.checkpoint_every, workers) < 1 or schedule.seed < 0:
        raise InputError(
            f"{config}: scenes, steps, batch, checkpoint_every and workers must be 1 or more, seed 0 or more."
        )
    with PartialState().main_process_first():
        held_out, *shards = generate(recipe.samples, run / "data", scenes + SCENES_PER_SHARD, schedule.seed, workers)
    torch.manual_seed(schedule.seed)
    return fit(recipe.network(), recipe.objective, Shards(shards), Shards([held_out]), schedule, run)
