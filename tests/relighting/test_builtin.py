"""The built-in backbone on a 3D model."""

from itertools import pairwise

import numpy as np
import pytest
import torch

from shadows.primitives import sphere
from spotlight import Light, relight
from spotlight.backbones.builtin.backbone import Builtin
from spotlight.backbones.builtin.conditioning import latent_window
from spotlight.imaging.color import luminance, to_linear
from spotlight.networks.weights import FOLDER


def brightness(result):
    return luminance(to_linear(result.image[..., :3]))


def sides(result):
    """The mean brightness of the object's left and right halves."""
    rows, columns = np.nonzero(result.mask == 1)
    values = brightness(result)[rows, columns]
    return values[columns < columns.mean()].mean(), values[columns > columns.mean()].mean()


@pytest.mark.parametrize("azimuth", [-80, 80])
def test_the_object_is_lit_from_the_side_opposite_its_shadow(ball_scene, azimuth):
    result = relight(ball_scene, (azimuth, 35))
    left, right = sides(result)
    assert (right / left) ** np.sign(azimuth) > 1.5
    middle = np.nonzero(result.mask)[1].mean()
    assert (np.nonzero(result.shadow > 0.5)[1].mean() - middle) * azimuth < 0
    assert (np.nonzero(result.negative_shadow > 0.5)[1].mean() - middle) * azimuth > 0


@pytest.mark.parametrize("strength", [0.4, 0.8])
def test_strength_is_how_dark_a_full_shadow_is(ball_scene, room, strength):
    result = relight(ball_scene, (90, 25), strength=strength, softness=1)
    far = (result.shadow > 0.99) & (np.arange(256) < np.nonzero(result.mask)[1].min() - 15)
    left = brightness(result)[far] / luminance(to_linear(room.image))[far]
    assert np.median(left) == pytest.approx(1 - strength, abs=0.05)


def test_the_default_really_runs_the_sampler(ball_scene):
    result = relight(ball_scene, (60, 35))
    assert result.steps > 1 and result.beta > 0 and result.gamma > 1
    assert np.array_equal(result.image, relight(ball_scene, (60, 35)).image)
    touched = (result.mask > 0.5) | (result.shadow > 0.1)

    def levels_moved(**options):
        return 255 * np.abs(relight(ball_scene, (60, 35), **options).image - result.image)[touched].mean()

    assert 0.1 < levels_moved(seed=1) < 2  # other noise, but the same picture
    assert min(levels_moved(steps=1), levels_moved(beta=0), levels_moved(gamma=1)) > 0.2
    assert levels_moved(backbone=Builtin(correction=False)) > 1.5


def test_gamma_raises_contrast_steadily_without_blowing_out(ball_scene):
    results = [relight(ball_scene, (80, 30), gamma=gamma) for gamma in (1, 2, 3, 5, 7)]
    contrast = [right / left for left, right in map(sides, results)]
    assert all(later > 1.02 * earlier for earlier, later in pairwise(contrast))
    assert contrast[-1] > 1.3 * contrast[0]
    assert (results[-1].image[results[-1].mask == 1] >= 1).mean() < 0.02


def test_beta_pulls_the_shadow_toward_the_guide(ball_scene, room):
    gaps = []
    for beta in (0, 0.05, 0.2, 0.5):
        result = relight(ball_scene, (80, 30), beta=beta)
        darkening = 1 - brightness(result) / luminance(to_linear(room.image))
        gaps.append(np.abs(darkening - result.shadow)[result.shadow > 0.5].mean())
    assert all(later < earlier - 0.01 for earlier, later in pairwise(gaps))


@pytest.mark.parametrize("beta", [None, 0.2])
def test_more_steps_give_the_same_picture(ball_scene, beta):
    few, many = (relight(ball_scene, (80, 30), beta=beta, steps=steps) for steps in (None, 20))
    for region in (few.mask > 0.5, few.shadow > 0.5):
        assert 255 * np.abs(many.image - few.image)[region].mean() < (3 if beta else 1)


def test_the_network_darkens_the_ground_at_contact(ball_scene):
    light = Light(0, 60, strength=0.1)
    ours, formula = (brightness(relight(ball_scene, light, backbone=b)) for b in (Builtin(), Builtin(correction=False)))
    mask = relight(ball_scene, light).mask
    bottom, middle = np.nonzero(mask)[0].max(), round(np.nonzero(mask)[1].mean())
    assert ours[bottom + 1, middle] < 0.93 * formula[bottom + 1, middle]


@pytest.mark.parametrize("direction", [(0, 90), (0, 5), (180, 1), (90, 0), (30, -40), (0, -90)])
def test_extreme_lights_stay_finite_and_moderate(ball_scene, direction):
    result = relight(ball_scene, direction)
    assert np.isfinite(result.image).all()
    assert 0.01 < brightness(result)[result.mask == 1].mean() < 0.8


def test_a_dim_warm_room_gives_a_dim_warm_object(grey):
    def color(room):
        result = relight(room, (30, 40), insert=sphere(), flat_ground=True)
        return to_linear(result.image)[result.mask == 1].mean(0)

    bright, dim = color(grey), color((grey * [0.5, 0.42, 0.32]).astype(np.uint8))
    assert dim.mean() < 0.5 * bright.mean()
    assert dim[0] / dim[2] > 1.3 * bright[0] / bright[2]


def test_at_and_size_place_the_model(grey):
    rows, columns = np.nonzero(
        relight(grey, (0, 40), insert=sphere(), at=(0.3, 0.8), size=0.25, flat_ground=True).mask > 0.5
    )
    assert np.ptp(rows) + 1 == pytest.approx(0.25 * 150, abs=1.5)
    assert rows.max() == pytest.approx(0.8 * 150, abs=3)
    assert columns.mean() == pytest.approx(0.3 * 200, abs=3)


def test_nearer_things_hide_the_object_and_its_shadow(room):
    depth = room.depth.copy()
    depth[:, 128:170] = 0.4 * depth.min()
    result = relight(room.image, (-80, 30), insert=sphere(), at=(0.47, 0.8), size=0.3, **room.maps | {"depth": depth})
    assert result.mask[:, :127].sum() > 500
    assert np.array_equal(result.image[:, 130:168], room.image[:, 130:168].astype(np.float32) / 255)


def test_the_layers_recombine(ball_scene):
    layers = relight(ball_scene, (60, 35)).layers()
    alpha = layers["object"][..., 3:]
    mixed = layers["background"] * layers["shadow_multiply"] * (1 - alpha) + layers["object"][..., :3] * alpha
    assert mixed == pytest.approx(layers["result"], abs=1e-4)


def test_the_window_maps_back_onto_itself():
    window = latent_window((100, 50, 180, 200))
    assert window.grid(*window.positions())[:, 0] == pytest.approx(np.linspace(-63 / 64, 63 / 64, 64), abs=1e-3)


def test_the_weights_fit_the_budget():
    assert 1e6 < sum(path.stat().st_size for path in FOLDER.glob("*.safetensors")) < 60e6


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
def test_cuda_gives_the_cpus_picture(room, cutout):
    for insert in (sphere(), cutout):
        on_cpu, on_gpu = (
            relight(room.image, (60, 35), insert=insert, flat_ground=True, device=device).image
            for device in ("cpu", "cuda")
        )
        assert np.abs(on_cpu - on_gpu).mean() < 2e-3
