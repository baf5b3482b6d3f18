import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
import torch

from shadows.errors import InputError
from spotlight.backbones.large.oidn import open_image_denoise
from spotlight.backbones.latent_model import Sampling
from spotlight.backbones.zerocomp_variants import render_full_scene, render_plain, render_sdedit
from spotlight.diffusion.pretrained.model import Runtime
from spotlight.estimators.rgb_to_x import RgbToX

QUICK = Sampling(steps=2)
needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
each_backbone = pytest.mark.parametrize("name", ["zerocomp", "x-to-rgb-inpainting"])


def assert_same(actual, expected, tolerance=2e-3):
    torch.testing.assert_close(vars(actual), vars(expected), atol=tolerance, rtol=0, check_device=False)


@each_backbone
def test_batching_changes_nothing_and_far_pixels_are_untouched(load, name, small_frame, small_shadows):
    alone, together = (
        load(name, Runtime(lights_per_batch=n)).render(small_frame, small_shadows, QUICK) for n in (1, 3)
    )
    assert_same(together, alone)
    assert alone.picture.shape == (3, 3, 56, 136) and not torch.equal(alone.picture[0], alone.picture[1])
    assert 0 <= alone.shadow_ratio.min() < 1 and alone.shadow_ratio.max() == 1
    assert (alone.shadow_ratio[..., 96:] == 1).all()


@each_backbone
def test_the_seed_alone_decides_even_across_threads(load, name, small_frame, small_shadows):
    backbone = load(name)
    state = torch.get_rng_state()
    with ThreadPoolExecutor(2) as pool:
        first, other, again = pool.map(
            lambda seed: backbone.render(small_frame, small_shadows[:1], replace(QUICK, seed=seed)), [1, 2, 1]
        )
    assert_same(again, first, tolerance=0)
    assert not torch.equal(other.picture, first.picture)
    assert torch.equal(state, torch.get_rng_state())


def test_the_conditioning_is_embedded_once_a_pass(load, small_frame, small_shadows):
    backbone, rows = load("zerocomp", Runtime(lights_per_batch=3)), []
    backbone.model.network.embed.register_forward_hook(lambda _module, _input, output: rows.append(len(output)))
    backbone.render(small_frame, small_shadows, Sampling(steps=4))
    assert rows == [6, 1]


def test_the_network_traces_as_one_graph(load):
    model = load("zerocomp").model
    arguments = torch.ones(2, 4, 8, 8), torch.full((2,), 999), model.denoiser(torch.ones(2, 11, 64, 64)).embedded, 0
    traced = torch.compile(model.network, backend="eager", fullgraph=True)
    torch.testing.assert_close(traced(*arguments), model.network(*arguments))


def test_out_of_memory_shrinks_the_batch_then_says_what_to_do(load, small_frame, small_shadows):
    backbone = load("zerocomp", Runtime(lights_per_batch=3))
    expected = backbone.render(small_frame, small_shadows, QUICK)

    def refuse(_module, inputs):
        if len(inputs[0]) > room:
            raise torch.OutOfMemoryError

    backbone.model.network.register_forward_pre_hook(refuse)
    room = 2
    assert_same(backbone.render(small_frame, small_shadows, QUICK), expected)
    room = 1
    with pytest.raises(InputError, match="out of memory"):
        backbone.render(small_frame, small_shadows, QUICK)


def test_nan_output_is_an_error(load, small_frame, small_shadows):
    backbone = load("zerocomp")
    backbone.model.network.unet.conv_out.bias.fill_(torch.nan)
    with pytest.raises(InputError, match="gave NaN"):
        backbone.render(small_frame, small_shadows, QUICK)


def test_bad_input_is_named(load, small_frame, small_shadows):
    backbone = load("zerocomp")
    for frame, shadows, message in [
        (replace(small_frame, alpha=small_frame.alpha[..., 1:]), small_shadows, "multiples of 8"),
        (replace(small_frame, background=small_frame.background[:1]), small_shadows, "background has shape"),
        (replace(small_frame, background=small_frame.background / 0), small_shadows, "background holds NaN"),
        (small_frame, small_shadows[0], "shadows have shape"),
        (small_frame, small_shadows / 0, "shadows hold NaN"),
    ]:
        with pytest.raises(InputError, match=message):
            backbone.render(frame, shadows, QUICK)
    for name, value in [("beta", 2.0), ("gamma", torch.nan), ("steps", 0)]:
        with pytest.raises(InputError, match=f"{name} is"):
            backbone.render(small_frame, small_shadows, replace(QUICK, **{name: value}))
    with pytest.raises(InputError, match="SDEdit strength"):
        render_sdedit(backbone, small_frame, small_shadows, QUICK, strength=0.1)


@pytest.mark.parametrize("name", ["zerocomp", "zerocomp-no-depth"])
def test_plain_zerocomp_darkens_only_around_the_object(load, name, small_frame):
    rendering = render_plain(load(name), small_frame, QUICK)
    assert rendering.shadow_ratio.min() < 1 and (rendering.shadow_ratio[..., 106:] == 1).all()
    assert torch.equal(rendering.matte, small_frame.alpha)


def test_the_full_scene_ratio_averages_to_one_over_the_ring(load, small_frame, small_shadows):
    backbone = load("zerocomp")
    sweep = render_full_scene(backbone, backbone, small_frame, small_shadows, small_shadows, QUICK)
    mean = (sweep.shadow_ratio ** (1 / 2.2)).mean(0)
    torch.testing.assert_close(mean, torch.ones(3, 56, 136))
    single = render_full_scene(backbone, backbone, small_frame, small_shadows[1:2], small_shadows, QUICK)
    torch.testing.assert_close(single.shadow_ratio, sweep.shadow_ratio[1:2])
    assert sweep.shadow_ratio.max() > 1


def test_rgb_to_x_takes_any_size_and_any_choice_of_maps(checkpoints, small_frame):
    estimator, image = RgbToX.load(checkpoints / "rgb-to-x"), small_frame.background[:, :37, :61]
    maps = estimator.estimate(image, steps=2)
    assert {name: len(x) for name, x in maps.items()} == {"albedo": 3, "normals": 3, "roughness": 1, "metallic": 1}
    assert all(x.shape[1:] == (37, 61) for x in maps.values())
    assert torch.equal(estimator.estimate(image, ["roughness"], steps=2)["roughness"], maps["roughness"])
    with pytest.raises(InputError, match="no map called 'depth'"):
        estimator.estimate(image, ["depth"])


def test_denoising_without_the_extra_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "mitsuba_oidn", None)
    with pytest.raises(InputError, match=r"\[denoise\]"):
        Sampling(steps=2, denoise=True)


def test_denoising_removes_noise(load, small_frame, small_shadows):
    pytest.importorskip("mitsuba_oidn", reason="needs the denoise extra")
    grey = torch.full((3, 56, 136), 0.5)
    noisy = grey + 0.05 * torch.randn(2, 3, 56, 136, generator=torch.Generator().manual_seed(0))
    assert (open_image_denoise(noisy, grey, grey) - grey).std() < 0.02
    backbone = load("zerocomp")
    raw, clean = (backbone.render(small_frame, small_shadows[:1], replace(QUICK, denoise=on)) for on in (False, True))
    assert clean.picture.diff().abs().mean() < raw.picture.diff().abs().mean()


@pytest.mark.parametrize(
    "runtime",
    [
        pytest.param(Runtime(dtype=torch.float16), id="cpu"),
        pytest.param(Runtime("cuda"), id="cuda", marks=needs_cuda),
        pytest.param(Runtime("cuda", compile=True), id="cuda-compiled", marks=needs_cuda),
    ],
)
@each_backbone
def test_half_precision_follows_float32(load, name, runtime, small_frame, small_shadows):
    expected, actual = (load(name, x).render(small_frame, small_shadows[:2], QUICK) for x in (Runtime(), runtime))
    assert actual.picture.dtype == torch.float32
    assert (actual.picture.cpu() - expected.picture).abs().mean() < 0.02
