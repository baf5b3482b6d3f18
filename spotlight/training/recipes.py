"""`spotlight train`: from a config to generated data and trained weights."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import torch
from accelerate import PartialState
from numpy.random import Generator
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import nn

from shadows.errors import InputError
from spotlight.io import cells
from spotlight.io.tables import read_config
from spotlight.networks.denoiser import DenoiserNet, PhotoDenoiserNet
from spotlight.networks.old_shadow import MenderNet, OldShadowNet
from spotlight.networks.shader import ShaderNet
from spotlight.networks.shape import ShapeNet
from spotlight.networks.steered import SteeredNet
from spotlight.networks.weights import FOLDER
from spotlight.training import objectives
from spotlight.training.datasets import SCENES_PER_SHARD, Example, Sample, Shards, derive, generate
from spotlight.training.loop import Objective, Schedule, fit
from spotlight.training.photographs.assets import Assets
from spotlight.training.photographs.denoiser_lessons import denoiser_samples_of, photo_denoiser_loss
from spotlight.training.photographs.shadow_lessons import finder_example, finder_loss, mender_example, mender_loss
from spotlight.training.photographs.shape_lessons import shape_example, shape_loss
from spotlight.training.photographs.shoot import shoot
from spotlight.training.runs import claim, digest, is_unrecorded
from spotlight.training.shader.preview import preview_loss
from spotlight.training.steering_lessons import steering_example, steering_loss, steering_scene
from spotlight.training.synthetic.denoiser_samples import denoiser_samples


@dataclass(frozen=True)
class Recipe:
    network: Callable[[], nn.Module]
    objective: Objective
    photographs: bool = True  # it learns from shoots; otherwise from procedural scenes with known geometry
    example: Example | None = None
    derived: Callable[[Sample, Generator], list[Sample]] | None = None  # too slow to draw anew for each batch
    render: Callable[[Assets, Generator], list[Sample]] = shoot


RECIPES = {
    "denoiser": Recipe(DenoiserNet, objectives.denoiser_loss, photographs=False),
    "shader": Recipe(ShaderNet, preview_loss, photographs=False),
    "shape": Recipe(ShapeNet, shape_loss, example=shape_example),
    "old_shadow": Recipe(OldShadowNet, finder_loss, example=finder_example),
    "mender": Recipe(MenderNet, mender_loss, example=mender_example),
    "photo_denoiser": Recipe(PhotoDenoiserNet, photo_denoiser_loss, derived=denoiser_samples_of),
    "steered": Recipe(SteeredNet, steering_loss, example=steering_example, render=steering_scene),
}
REQUIRED_KEYS = {
    "network": cells.text,
    "learning_rate": cells.number,
    **dict.fromkeys(("scenes", "steps", "batch", "checkpoint_every", "seed"), cells.integer),
}
KEYS = REQUIRED_KEYS | {"favour": cells.text}


def train(
    config: Path,
    run: Path,
    workers: int,
    assets: Path | None = None,
    data: Path | None = None,
    start: Path | None = None,
) -> Path:
    """Generate what is missing under `data`, train or resume in `run`, and return the weights' path."""
    settings = read_config(config, KEYS)
    if missing := REQUIRED_KEYS.keys() - settings.keys():
        raise InputError(f"{config} lacks {', '.join(sorted(missing))}; see configs/train for complete examples.")
    name, scenes, favoured = settings.pop("network"), settings.pop("scenes"), tuple(settings.pop("favour", "").split())
    if name not in RECIPES:
        raise InputError(f"{config}: network is {name!r}; choose from {', '.join(RECIPES)}.")
    recipe, schedule = RECIPES[name], Schedule(**settings)
    if min(scenes, schedule.steps, schedule.batch, schedule.checkpoint_every, workers) < 1 or schedule.seed < 0:
        raise InputError(
            f"{config}: scenes, steps, batch, checkpoint_every and workers must be 1 or more, seed 0 or more."
        )
    if assets and not recipe.photographs:
        raise InputError(f"{name} learns from procedural scenes alone. Leave out --assets.")
    if recipe.photographs and is_unrecorded(run):
        raise InputError(
            f"{run} is a run of version 0.1, whose networks for photographs and their data have been replaced, so it "
            "cannot go on. Choose a new folder; --start takes its weights.safetensors as the first weights."
        )
    pool, data = Assets.in_folder(assets, favoured) if assets else Assets(), data or run / "data"
    torch.manual_seed(schedule.seed)
    network = recipe.network()
    if start:
        _start_from(start, network)

    source = {"shoots": recipe.photographs, "assets": pool.digest(), "favour": pool.favoured}
    if recipe.render is not shoot:  # so that neither kind of data is taken for the other
        source["shoots"] = recipe.render.__name__
    learning = {"network": name, "scenes": scenes, "start": start and digest(start), **schedule.decisive}
    if recipe.derived:  # its data is the shape network's output
        learning["shape weights"] = digest(FOLDER / "shape.safetensors")
    with PartialState().main_process_first():
        claim(run, learning | source)
        claim(data, source)
        unseen, seen = (partial(recipe.render, pool.split(held_out)) for held_out in (True, False))
        if not recipe.photographs:
            unseen = seen = denoiser_samples  # type: ignore[assignment]
        generate(unseen, data, SCENES_PER_SHARD, schedule.seed, workers)
        shards = generate(seen, data, scenes + SCENES_PER_SHARD, schedule.seed, workers)
        if recipe.derived:
            shards = derive(recipe.derived, shards, run / "derived", workers)
    held_out, rest = Shards(shards[:1], recipe.example), Shards(shards[1:], recipe.example)
    return fit(network, recipe.objective, rest, held_out, schedule, run)


def _start_from(weights: Path, network: nn.Module) -> None:
    """Layers that the file lacks keep their first values, and inputs that it lacks start with no effect."""
    try:
        tensors = load_file(weights)
    except SafetensorError as error:
        raise InputError(f"{weights} cannot be read ({error}). Give a run's weights.safetensors.") from None
    own = network.state_dict()
    for name, values in tensors.items():
        if name not in own or values.dim() != own[name].dim() or any(map(int.__gt__, values.shape, own[name].shape)):
            raise InputError(f"{weights} is of another network: its {name} does not fit. Give this one's weights.")
        own[name].zero_()[tuple(map(slice, values.shape))] = values
