"""`spotlight shader-study`: train every experiment on the same frames, and write the table and the figures."""

import json
import logging
from dataclasses import asdict
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file

from shadows.errors import InputError
from spotlight.io import atomic_write, cells
from spotlight.io.tables import read_config, write_csv
from spotlight.networks.runtime import choose_device
from spotlight.training.datasets import SCENES_PER_SHARD, Shards, generate
from spotlight.training.loop import Schedule, fit
from spotlight.training.runs import claim
from spotlight.training.shader import figures, hypersim
from spotlight.training.shader.experiment import Experiment, errors
from spotlight.training.shader.room_samples import room_samples


def _names(value: Any) -> list[str]:
    return [cells.text(item) for item in (value if isinstance(value, list) else [value])]


_COUNTS = ("size", "scenes", "steps", "batch", "checkpoint_every")
_KEYS = {"experiments": _names, "learning_rate": cells.number, **dict.fromkeys((*_COUNTS, "seed"), cells.integer)}


def run_study(config: Path, run: Path, workers: int, hypersim_root: Path | None = None) -> list[dict[str, Any]]:
    """Returns the table's rows. Finished experiments are kept, and an interrupted one resumes."""
    settings = _read(config)
    experiments = [Experiment.read(config.parent / name) for name in settings.pop("experiments")]
    if len({each.name for each in experiments}) < len(experiments):
        raise InputError(f"{config}: two experiments have one name, so they would share a folder. Rename one.")
    size, scenes, schedule = settings.pop("size"), settings.pop("scenes"), Schedule(**settings)
    if hypersim_root is None:
        shards = generate(partial(room_samples, size), run / f"rooms-{size}", scenes, schedule.seed, workers)
        count = max(round(hypersim.HELD_OUT * len(shards)), 1)
        train, held_out = Shards(shards[count:]), Shards(shards[:count])
    else:
        if lit := [each.name for each in experiments if each.light]:
            logging.getLogger(__name__).warning("Hypersim gives no lights, so this is left out: %s.", ", ".join(lit))
        if not (experiments := [each for each in experiments if not each.light]):
            raise InputError(f"{config}: every experiment needs the light, which Hypersim lacks. Use the rooms.")
        sides = hypersim.split_scenes(hypersim_root, schedule.seed)
        train, held_out = (
            Shards([hypersim.cached_scene(each, run / "hypersim", size) for each in side]) for side in sides
        )

    device, rows, curves, predictions = choose_device(None), [], {}, {}
    made_with = {"size": size, "scenes": scenes, "hypersim": hypersim_root is not None, **schedule.decisive}
    shown = held_out.batch([0], device)
    for experiment in experiments:
        folder = run / experiment.name
        claim(folder, made_with | asdict(experiment))
        torch.manual_seed(schedule.seed)
        weights = fit(experiment.network(), experiment.objective, train, held_out, schedule, folder)
        network = experiment.network().requires_grad_(False).to(device)
        network.load_state_dict(load_file(weights))
        predict = partial(experiment.predict, network)
        rows.append({"experiment": experiment.name} | errors(predict, held_out, device))
        curves[experiment.name] = [json.loads(line) for line in (folder / "log.jsonl").read_text().splitlines()]
        predictions[experiment.name] = predict(shown)[0]
    if "lambert" in shown:  # what the light-aware shader starts from, so that the network gets no credit for it
        rows.append({"experiment": "lambert (no network)"} | errors(itemgetter("lambert"), held_out, device))
    write_csv(run / "table.csv", rows)
    atomic_write(run / "curves.png", figures.loss_curves(curves))
    atomic_write(run / "panels.png", figures.panels({name: maps[0] for name, maps in shown.items()}, predictions))
    return rows


def _read(config: Path) -> dict[str, Any]:
    settings = read_config(config, _KEYS)
    if missing := _KEYS.keys() - settings.keys():
        raise InputError(f"{config} lacks {', '.join(sorted(missing))}. See configs/shader for complete examples.")
    if min(settings[name] for name in _COUNTS) < 1 or settings["seed"] < 0 or not settings["experiments"]:
        raise InputError(
            f"{config}: {', '.join(_COUNTS)} must be 1 or more, seed 0 or more, and experiments not empty."
        )
    if settings["size"] % 8:
        raise InputError(f"{config}: size is {settings['size']}. The U-Net halves it three times; use a multiple of 8.")
    if settings["scenes"] <= SCENES_PER_SHARD:
        raise InputError(f"{config}: {SCENES_PER_SHARD} scenes at least are held out. Raise scenes above that.")
    return settings
