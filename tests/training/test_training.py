"""The loop learns and resumes, and a run folder is never taken for another."""

import json
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from spotlight import InputError
from spotlight.io.tables import read_config
from spotlight.networks import dino
from spotlight.networks.weights import FOLDER
from spotlight.training import datasets, loop, recipes
from spotlight.training.muon import orthogonalised
from spotlight.training.photographs.assets import Assets
from spotlight.training.photographs.shoot import shoot
from spotlight.training.recipes import KEYS, RECIPES, REQUIRED_KEYS
from spotlight.training.runs import claim
from spotlight.training.synthetic.denoiser_samples import denoiser_samples

CONFIGS = Path(__file__).parents[2] / "configs/train"


@pytest.fixture(scope="module", autouse=True)
def no_download():
    def zeros(pictures, layers, patches):
        return torch.zeros(len(pictures), dino.MIDDLE_CHANNELS, patches, patches)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(dino, "dino_features", zeros)
        yield


def twice_derived(*arguments):
    return [sample for _ in range(2) for sample in RECIPES["photo_denoiser"].derived(*arguments)]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """For a recipe's name: what it trains on, and other scenes to score it on."""
    folder = tmp_path_factory.mktemp("shards")
    with pytest.MonkeyPatch.context() as patch:
        for index, scenes in enumerate((6, 3)):
            patch.setattr(datasets, "SCENES_PER_SHARD", scenes)
            datasets._write_shard(partial(shoot, Assets()), 0, index, folder / f"shoots{index}")
            datasets._write_shard(partial(RECIPES["steered"].render, Assets()), 0, index, folder / f"steered{index}")
            datasets._derive_shard(twice_derived, folder / f"shoots{index}", folder / f"made{index}")
            datasets._write_shard(denoiser_samples, 0, index, folder / f"known{index}")

    def of(name):
        kind = "made" if RECIPES[name].derived else "shoots" if RECIPES[name].photographs else "known"
        kind = "steered" if name == "steered" else kind
        return [datasets.Shards([folder / f"{kind}{index}"], RECIPES[name].example) for index in (0, 1)]

    return of


def untrained(name):
    torch.manual_seed(0)
    return RECIPES[name].network()


def spoilt(name):
    """Untrained, a network that corrects something leaves it alone, and a few steps cannot do better than that."""
    network = untrained(name)
    for values in network.parameters():
        if not values.any():
            torch.nn.init.normal_(values, std=0.3 if values.dim() == 1 else 0.02)
    return network


def run(name, data, folder, steps, objective=None):
    folder.mkdir(exist_ok=True)
    schedule = loop.Schedule(steps, batch=3, learning_rate=0.01, checkpoint_every=steps // 2, seed=0)
    return loop.fit(spoilt(name), objective or RECIPES[name].objective, *data(name), schedule, folder)


def score(name, network, scenes):
    torch.manual_seed(0)
    return loop._evaluate(network, RECIPES[name].objective, scenes, torch.device("cpu"))["loss"]


@pytest.mark.parametrize("name", RECIPES)
def test_each_recipe_learns_what_holds_for_other_scenes(name, data, tmp_path):
    run(name, data, tmp_path, steps := 64 if RECIPES[name].derived else 24)  # mending is slower to learn
    last = json.loads((tmp_path / "log.jsonl").read_text().splitlines()[-1])
    assert last["step"] == steps and last["loss"] < 0.98 * score(name, spoilt(name), data(name)[1])


@pytest.mark.parametrize("name", RECIPES)
def test_each_shipped_network_has_its_config_and_beats_an_untrained_one(name, data):
    config = read_config(CONFIGS / f"{name}.yaml", KEYS)
    assert config.keys() >= REQUIRED_KEYS.keys() and config["network"] == name
    shipped = untrained(name)
    recipes._start_from(FOLDER / f"{name}.safetensors", shipped)
    # What the estimators get wrong on things that they never saw can be mended only in part.
    share = 0.92 if RECIPES[name].derived else 0.85
    assert score(name, shipped, data(name)[0]) < share * score(name, untrained(name), data(name)[0])


def test_a_resumed_run_equals_an_unbroken_one(data, tmp_path):
    def crash_after_the_checkpoint(network, batch):
        if (tmp_path / "broken/checkpoint.pt").exists():
            raise KeyboardInterrupt
        return RECIPES["mender"].objective(network, batch)

    with pytest.raises(KeyboardInterrupt):
        run("mender", data, tmp_path / "broken", 6, crash_after_the_checkpoint)
    resumed, unbroken = (load_file(run("mender", data, tmp_path / name, 6)) for name in ("broken", "unbroken"))
    assert all(torch.equal(resumed[name], unbroken[name]) for name in unbroken)


def test_a_checkpoint_of_the_first_version_resumes(data, tmp_path):
    """It holds the state of PyTorch's own Muon, over flat views of the kernels."""
    run("denoiser", data, tmp_path, 2)
    state = torch.load(tmp_path / "checkpoint.pt")
    views = [torch.zeros_like(each["momentum_buffer"]) for each in state["muon"]["state"].values()]
    for view in views:
        view.grad = torch.ones_like(view)
    (first := torch.optim.Muon(views, momentum=0.9)).step()
    torch.save(state | {"muon": first.state_dict()}, tmp_path / "checkpoint.pt")
    run("denoiser", data, tmp_path, 4)
    assert [json.loads(line)["step"] for line in (tmp_path / "log.jsonl").read_text().splitlines()] == [1, 2, 4]


def test_muon_evens_out_singular_values():
    matrix = torch.randn(24, 200, generator=torch.Generator().manual_seed(0)) * torch.logspace(0, -1.5, 24)[:, None]
    values = torch.linalg.svdvals(orthogonalised(matrix.T))
    assert 0.6 < values.min() < values.max() < 1.3


def test_a_run_of_a_replaced_network_says_why_it_cannot_go_on_and_stays_untouched(tmp_path):
    (tmp_path / "checkpoint.pt").write_bytes(b"old")
    with pytest.raises(InputError, match=r"version 0\.1.*replaced"):
        recipes.train(CONFIGS / "shape.yaml", tmp_path, 1)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"checkpoint.pt": b"old"}


def test_a_checkpoint_of_another_design_says_why_it_cannot_go_on(data, tmp_path):
    torch.save({"step": 1, "network": untrained("denoiser").state_dict()}, checkpoint := tmp_path / "checkpoint.pt")
    before = checkpoint.read_bytes()
    with pytest.raises(InputError, match="earlier design"):
        run("mender", data, tmp_path, 2)
    assert checkpoint.read_bytes() == before


def test_a_changed_config_does_not_reuse_a_run(tmp_path):
    claim(tmp_path, {"steps": 10, "learning_rate": 0.1})
    claim(tmp_path, {"steps": 20, "learning_rate": 0.1})
    for changed, cause in (({"steps": 10}, "steps 20, not 10"), ({"learning_rate": 0.2}, "learning_rate 0.1, not 0.2")):
        with pytest.raises(InputError, match=cause):
            claim(tmp_path, {"steps": 20, "learning_rate": 0.1} | changed)


def test_a_wider_network_starts_as_the_weights_that_it_is_given():
    narrow, wide = untrained("denoiser"), untrained("photo_denoiser")
    for network in (narrow, wide):
        recipes._start_from(FOLDER / "denoiser.safetensors", network)
    noisy, signal, planes = torch.randn(1, 3, 64, 64), torch.ones(1, 1, 1, 1), torch.rand(1, wide.channels, 64, 64)
    with torch.no_grad():
        assert np.allclose(wide(noisy, signal, planes), narrow(noisy, signal, planes[:, : narrow.channels]), atol=1e-3)
    with pytest.raises(InputError, match="another network"):
        recipes._start_from(FOLDER / "shape.safetensors", narrow)
