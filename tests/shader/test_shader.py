"""The shader's network, losses, rooms and experiments, and the preview that ships."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from spotlight import InputError, Light, relight
from spotlight.backbones.shader.backbone import Shader
from spotlight.networks.shader import ShaderNet
from spotlight.sample import sample_scene
from spotlight.training.shader.experiment import Experiment
from spotlight.training.shader.losses import Losses
from spotlight.training.shader.room_samples import room_samples, shadow_edges
from spotlight.training.shader.study import run_study

CONFIGS = Path(__file__).parents[2] / "configs/shader"


@pytest.fixture(scope="module")
def batch():
    samples = room_samples(32, np.random.default_rng(1))
    return {name: torch.tensor(np.stack([sample[name] for sample in samples])).float() for name in samples[0]}


def test_the_network_has_the_papers_channels_and_bottleneck():
    with torch.device("meta"):
        network, shapes = ShaderNet(light_aware=False), []
        for encoder in network.encoders:
            encoder.register_forward_hook(lambda module, inputs, output: shapes.append(output.shape[1:3]))
        assert network(torch.empty(1, 7, 256, 256)).shape == (1, 3, 256, 256)
    assert shapes == [(32, 256), (64, 128), (128, 64), (256, 32)]


def test_losses_are_tone_mapped_and_ignore_invalid_pixels():
    truth, valid = torch.ones(1, 3, 8, 8), torch.ones(1, 1, 8, 8)
    predicted = 3 * truth
    predicted[..., 0, 0], valid[..., 0, 0] = 99, 0
    terms = {name: float(value) for name, value in Losses(2, 1)(predicted, truth, truth / 3, valid).items()}
    assert terms == pytest.approx({"illumination": 0.25, "reconstruction": 0.25, "gradient": 0, "loss": 0.75})


@pytest.mark.download
def test_the_perceptual_loss_minds_lost_edges_more_than_an_equal_offset():
    truth = (0.9 + 0.2 * (torch.arange(16) // 4 % 2)).expand(1, 3, 16, 16)
    flat, offset = torch.ones_like(truth, requires_grad=True), truth + 0.1
    lost, kept = (Losses(perceptual=1)(each, truth, truth, torch.ones(1, 1, 16, 16)) for each in (flat, offset))
    assert lost["perceptual"] > 2 * kept["perceptual"]
    assert torch.autograd.grad(lost["perceptual"], flat)[0].any()


def test_a_rooms_axes_agree_and_its_guide_matches_the_traced_light(batch):
    camera, world = (
        torch.einsum("bchw,bc->bhw", batch[f"normals_{x}"], batch[f"toward_{x}"]) for x in ("camera", "world")
    )
    torch.testing.assert_close(camera, world, atol=3e-3, rtol=0)
    shell = (batch["valid"] - batch["casters"])[:, 0] > 0
    assert batch["normals_world"].abs().amax(1)[shell].min() > 0.999
    assert np.corrcoef(batch["lambert"].flatten(), batch["illumination"].flatten())[0, 1] > 0.8


def test_shadow_edges_are_where_visibility_changes_not_where_surfaces_turn():
    facing = np.float32([[1, 1, 1, 1, 0.3, 0.3, -1, -1]])
    assert shadow_edges(facing.clip(0) * [0, 0, 1, 1, 1, 1, 1, 1], facing).tolist() == [[0, 1, 1, 0, 0, 0, 0, 0]]


def test_each_experiment_changes_one_thing_from_the_baseline():
    experiments = {path.stem: Experiment.read(path) for path in (CONFIGS / "experiments").glob("*.yaml")}
    baseline = experiments.pop("baseline")
    assert baseline == Experiment("baseline") and len(experiments) == 6
    for each in experiments.values():
        assert sum(value != vars(baseline)[name] for name, value in vars(replace(each, name="baseline")).items()) == 1


@pytest.mark.parametrize("light", [False, True])
def test_only_the_light_aware_shader_tells_lights_apart(batch, light):
    experiment = Experiment("any", width=4, light=light)
    predicted = experiment.predict(experiment.network(), batch)
    assert torch.equal(predicted[0], predicted[1]) != light


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("size: 48", "size: 50", "multiple of 8"),
        ("seed: 0", "", "lacks seed"),
        ("scenes: 250", "scenes: 9", "held out"),
    ],
)
def test_a_bad_study_is_refused(tmp_path, old, new, message):
    (tmp_path / "bad.yaml").write_text((CONFIGS / "small.yaml").read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        run_study(tmp_path / "bad.yaml", tmp_path, 1)


def test_the_preview_is_near_the_default_and_its_network_brings_the_ground_nearer():
    scene, light = sample_scene(192), Light(-60, 40)
    full, preview, bare = (relight(scene, light, backbone=each) for each in ("builtin", "shader", Shader(False)))
    assert "maps" not in vars(preview.guides[0]) and "shadow" not in vars(preview.guides[0])
    assert np.abs(preview.image - full.image)[full.mask == 1].mean() < 0.04
    with_network, without = (((each.image - full.image)[full.mask == 0] ** 2).sum() for each in (preview, bare))
    assert with_network < without


def test_the_default_backbone_imports_neither_the_shader_nor_evaluation():
    program = (
        "import sys, spotlight, spotlight.sample as sample; spotlight.relight(sample.sample_scene(64), (40, 40));"
        "parts = {'shader', 'vgg', 'evaluation', 'training'};"
        "print([name for name in sys.modules if name.startswith('spotlight.') and parts & set(name.split('.'))])"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"
