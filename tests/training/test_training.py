"""The ground truth is physical, and the loop learns and resumes."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from shadows import Light, Material
from shadows.primitives import placed, sphere
from spotlight.io.tables import read_config
from spotlight.training import datasets, loop
from spotlight.training.recipes import _KEYS, RECIPES
from spotlight.training.synthetic.scenes import Sky
from spotlight.training.synthetic.tracer import Hits, Tracer


@pytest.mark.parametrize(("albedo", "expected"), [(0, 0.75), (1, 1)])
def test_a_ball_hides_its_solid_angle_and_a_white_one_gives_it_back(albedo, expected):
    ball = replace(placed(sphere(), (0, 2, 0)), materials=(Material((albedo,) * 3 + (1,)),))
    up = np.tile(np.float32([0, 1, 0]), (200, 1))
    even = Sky(up[:1], np.zeros(1), np.ones((1, 3)))
    shading, direct = Tracer(ball).shade(
        np.random.default_rng(0), Hits(None, 0 * up, up, up), even, [Light(0, 30)], 32, 4
    )
    assert shading.ambient.mean() == pytest.approx(expected, abs=0.015)
    assert direct.mean() == pytest.approx(0.5, abs=0.01)


@pytest.fixture
def shards(request, tmp_path, monkeypatch):
    monkeypatch.setattr(datasets, "SCENES_PER_SHARD", 1)
    monkeypatch.setattr(
        "spotlight.training.synthetic.shape_samples.dino_features", lambda p: torch.zeros(len(p), 384, 16, 16)
    )
    datasets._write_shard(RECIPES[request.param].samples, 0, 0, tmp_path / "shard")
    return RECIPES[request.param], datasets.Shards([tmp_path / "shard"])


def run(recipe, data, folder, steps, objective=None):
    folder.mkdir(exist_ok=True)
    torch.manual_seed(0)
    schedule = loop.Schedule(steps, batch=2, learning_rate=0.03, checkpoint_every=steps // 2, seed=0)
    return loop.fit(recipe.network(), objective or recipe.objective, data, data, schedule, folder)


@pytest.mark.parametrize("shards", list(RECIPES), indirect=True)
def test_each_recipe_learns(shards, tmp_path):
    run(*shards, tmp_path / "run", 16)
    first, last = (json.loads(line)["loss"] for line in (tmp_path / "run/log.jsonl").read_text().splitlines())
    assert last < first


@pytest.mark.parametrize("shards", ["denoiser"], indirect=True)
def test_a_resumed_run_equals_an_unbroken_one(shards, tmp_path):
    def crash_after_the_checkpoint(network, batch):
        if (tmp_path / "broken/checkpoint.pt").exists():
            raise KeyboardInterrupt
        return shards[0].objective(network, batch)

    with pytest.raises(KeyboardInterrupt):
        run(*shards, tmp_path / "broken", 6, crash_after_the_checkpoint)
    resumed, unbroken = (load_file(run(*shards, tmp_path / name, 6)) for name in ("broken", "unbroken"))
    assert all(torch.equal(resumed[name], unbroken[name]) for name in unbroken)


@pytest.mark.parametrize("name", RECIPES)
def test_each_shipped_network_has_a_complete_config(name):
    config = read_config(Path(__file__).parents[2] / f"configs/train/{name}.yaml", _KEYS)
    assert config.keys() == _KEYS.keys() and config["network"] == name
