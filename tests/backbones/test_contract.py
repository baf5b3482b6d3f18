"""What every backbone promises, through `relight`. The large ones run their tiny checkpoints on a small crop."""

import subprocess
import sys

import numpy as np
import pytest
import torch

from spotlight import InputError, Light, prepare, relight, relight_frames
from spotlight.backbones.large import crop
from spotlight.backbones.registry import BACKBONES
from spotlight.sample import sample_cutout, sample_model, sample_photo, sample_room

FOLDERS = {"zerocomp-plain": "zerocomp", "zerocomp-sdedit": "zerocomp", "rgbx": "x-to-rgb-inpainting"}
LEFT, RIGHT = Light(-70, 35), Light(70, 35)
STEERED = [name for name in BACKBONES if name != "zerocomp-plain"]


@pytest.fixture(autouse=True)
def small_crop(monkeypatch):
    monkeypatch.setattr(crop, "SIDE", 96)


@pytest.fixture(scope="module")
def scene():
    room = sample_room(240)
    return prepare(room.image, insert=sample_model(), at=(0.3, 0.8), size=0.15, **room.maps)


@pytest.fixture(params=BACKBONES)
def options(request):
    name = request.param
    if not name.startswith(("zerocomp", "rgbx")):
        return {"backbone": name}
    checkpoints = request.getfixturevalue("checkpoints")
    named = {"backbone": name, "weights": checkpoints / FOLDERS.get(name, name), "steps": 2}
    return named if name == "rgbx" else named | {"base_model": checkpoints / "stable-diffusion-2-1"}


def test_only_the_object_and_its_surroundings_change(scene, options):
    result, background = relight(scene, LEFT, **options), scene.background.srgb()
    assert result.image.shape == background.shape
    assert result.image.dtype == np.float32
    assert 0 <= result.image.min() <= result.image.max() <= 1
    np.testing.assert_array_equal(result.image[:, 200:], background[:, 200:])
    assert np.abs(result.image - background)[result.mask == 1].mean() > 0.05


def test_a_light_gives_the_same_picture_alone_or_among_others(scene, options):
    alone = relight(scene, RIGHT, **options).image
    if "weights" in options:
        options["backbone_options"] = {"lights_per_batch": 3}
    frames = list(relight_frames(scene, [LEFT, RIGHT, [RIGHT, RIGHT]], **options))
    for frame in frames[1:]:
        np.testing.assert_allclose(frame.image, alone, atol=1e-3)


def test_a_seed_repeats_and_the_callers_random_state_is_left_alone(scene, options):
    first, state = relight(scene, LEFT, seed=1, **options), torch.get_rng_state()
    again, other = (relight(scene, LEFT, seed=seed, **options) for seed in (1, 2))
    np.testing.assert_array_equal(first.image, again.image)
    assert np.abs(first.image - other.image).max() > 1 / 255
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.parametrize("options", STEERED, indirect=True)
def test_direction_strength_and_colour_reach_the_picture(scene, options):
    lights = [LEFT, RIGHT, Light(-70, 35, strength=0.2), Light(-70, 35, color=(1, 1, 0.2))]
    left, right, weak, yellow = relight_frames(scene, lights, **options)
    inside = left.mask == 1
    assert np.abs(left.image - right.image)[inside].max() > 1e-3
    faint, usual = (1 - each.layers()["shadow_multiply"][left.shadow > 0.9].mean() for each in (weak, left))
    assert faint < 0.8 * usual
    assert yellow.image[inside, 2].mean() < 0.95 * left.image[inside, 2].mean()


@pytest.mark.parametrize("options", STEERED, indirect=True)
def test_drawn_shadows_and_the_full_scene(scene, options):
    assert relight(scene, shadow=relight(scene, LEFT).shadow, **options).lights[0].azimuth == pytest.approx(-70, abs=5)
    if options["backbone"] == "zerocomp":
        options["backbone_options"] = {"full_scene_weights": options["weights"]}
    left, right = (each.image for each in relight_frames(scene, [LEFT, (170, 35)], full_scene=True, **options))
    assert np.isfinite(left).all()
    assert np.abs(left - right)[:30, 200:].max() > 1e-3


@pytest.fixture(scope="module")
def inputs():
    room, cutout, (photo, mask) = sample_room(128).image, sample_cutout(128), sample_photo(128)
    return {
        "model": prepare(room, insert=sample_model(), flat_ground=True),
        "cutout": prepare(room, insert=cutout, at=(0.9, 0.9), flat_ground=True),
        "photo": prepare(photo, mask=mask, flat_ground=True),
        "alone": prepare(cutout, flat_ground=True),
        "sliver": prepare(room[:, 50:81], insert=sample_model(), size=0.4, flat_ground=True),
    }


@pytest.mark.parametrize("kind", ["model", "cutout", "photo", "alone", "sliver"])
def test_every_kind_of_input(inputs, kind, options):
    result = relight(inputs[kind], LEFT, **options)
    assert result.image.shape == inputs[kind].background.srgb().shape
    assert np.isfinite(result.image).all()
    assert result.image[result.mask > 0.9].std() > 0.01


@pytest.mark.parametrize("name", ["zerocomp-no-depth", "zerocomp-materials", "x-to-rgb-inpainting"])
def test_a_loaded_model_is_a_backbone_with_its_own_defaults(scene, load, name):
    model = load(name)
    result = relight(scene, LEFT, backbone=model, steps=1)
    assert (result.beta, result.gamma, result.steps) == (model.defaults.beta, model.defaults.gamma, 1)
    assert np.isfinite(result.image).all()


@pytest.mark.parametrize("options", ["zerocomp"], indirect=True)
def test_weights_load_once(scene, options, monkeypatch):
    first = relight(scene, LEFT, **options)
    monkeypatch.setattr("spotlight.backbones.zerocomp.load_controlnet", lambda _: pytest.fail("loaded again"))
    np.testing.assert_array_equal(relight(scene, LEFT, **options).image, first.image)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"backbone": "zero"}, "backbone is 'zero'"),
        ({"backbone": 3}, "backbone is 3"),
        ({"weights": "a/b"}, "weights is not an option of the built-in"),
        ({"backbone": "zerocomp", "weights": "/absent/folder"}, "weights: .* neither a folder nor a hub id"),
        ({"backbone": "zerocomp", "weights": 3}, "weights is 3"),
        ({"backbone": "zerocomp", "base_model": "/absent/folder"}, "base_model: "),
        ({"backbone": "rgbx", "base_model": "a/b"}, "base_model is not an option"),
        ({"backbone": "rgbx", "backbone_options": {"exposure": -1}}, "exposure is -1"),
        ({"backbone": "rgbx", "backbone_options": {"precision": "half"}}, "precision is 'half'"),
        ({"backbone": "rgbx", "backbone_options": "denoise"}, "Give a mapping"),
        ({"backbone": "zerocomp-sdedit", "backbone_options": {"sdedit_strength": 2}}, "sdedit_strength is 2"),
        ({"negative": "same"}, "negative is 'same'"),
        ({"full_scene": "no"}, "full_scene is 'no'"),
    ],
)
def test_bad_options_fail_before_the_picture_is_read(given, message):
    with pytest.raises(InputError, match=message):
        relight("absent.png", LEFT, **given)


def test_the_default_backbone_does_not_import_the_large_ones():
    program = (
        "import sys, spotlight, spotlight.sample as sample; spotlight.relight(sample.sample_scene(64), (40, 40));"
        "print([name for name in sys.modules if name.endswith(('.latent_model', '.zerocomp', '.rgbx'))])"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "[]\n"
