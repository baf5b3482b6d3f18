"""The public entry points against what the authors' code computed from the same tiny checkpoints."""

import json
import os
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from spotlight.backbones import latent_model
from spotlight.backbones.depth_alignment import align_by_footprint
from spotlight.backbones.large.frame import Frame, Maps
from spotlight.backbones.large.regions import space_around_object
from spotlight.backbones.large.rendering import near_shadow, to_display
from spotlight.backbones.latent_model import Sampling
from spotlight.backbones.zerocomp_variants import render_full_scene, render_sdedit
from spotlight.diffusion.guidance import guide
from spotlight.diffusion.pretrained.checkpoints import embed_prompts
from spotlight.diffusion.pretrained.model import LatentModel
from spotlight.diffusion.pretrained.network import ConditionedNetwork
from spotlight.estimators.rgb_to_x import PROMPTS, RgbToX

pytestmark = pytest.mark.oracle

VECTORS = Path(os.environ.get("SPOTLIGHT_ORACLE_VECTORS") or Path(__file__).parents[3] / "shared/oracle/vectors")
LOOSE, TIGHT, LEVEL, END_TO_END = 2e-3, 1e-4, 1, 0.02
BACKBONES = [
    ("zerocomp", "zerocomp", "stable-diffusion-2-1", TIGHT),
    ("x-to-rgb-inpainting", "rgbx_inpainting", "x-to-rgb-inpainting", LOOSE),
]


def read(name):
    with np.load(VECTORS / f"{name}.npz") as arrays:
        return {key: torch.from_numpy(array) for key, array in arrays.items()}


def chw(picture):
    return torch.atleast_3d(picture).permute(2, 0, 1)


def sub(picture):
    return picture[..., 1::5, 1::5]


def close(actual, expected, tolerance):
    torch.testing.assert_close(actual.float(), expected.float(), atol=tolerance, rtol=0)


@pytest.fixture(scope="module")
def checkpoints():
    """Those that the vectors were computed from, in place of the tests' own."""
    folder = Path(__file__).parents[3] / "shared/oracle/checkpoints"
    if not folder.is_dir():
        pytest.skip("the checkpoints in ../shared/oracle are absent")
    return folder


@pytest.fixture(scope="module")
def sampling():
    if not VECTORS.is_dir() and "SPOTLIGHT_ORACLE_VECTORS" not in os.environ:
        pytest.skip("the vectors in ../shared/oracle are absent")
    params = json.loads((VECTORS / "params.json").read_text())
    return Sampling(**{name: params[name] for name in ("steps", "beta", "gamma", "seed")})


@pytest.fixture(scope="module")
def scene(sampling):
    arrays = {key: chw(array) for key, array in read("scene").items()}
    names = ("depth", "normal", "albedo", "roughness", "metallic")
    behind, own = (Maps(*(arrays[f"{owner}_{name}"] for name in names)) for owner in ("background", "object"))
    depth = align_by_footprint(own.depth, arrays["footprint_depth"], arrays["footprint_mask"], behind.depth)
    frame = Frame(arrays["background"], behind, replace(own, depth=depth), arrays["object_alpha"])
    return frame, torch.stack([arrays["shadow_positive"], arrays["shadow_negative"]])[None]


@pytest.fixture
def seen(monkeypatch):
    """Every call of the networks, in order, as (arguments, result)."""

    def record(owner, name):
        calls, original = [], getattr(owner, name)

        def recorded(self, *args):
            calls.append((args, original(self, *args)))
            return calls[-1][1]

        monkeypatch.setattr(owner, name, recorded)
        return calls

    return SimpleNamespace(
        conditioned=record(LatentModel, "denoiser"),
        steps=record(ConditionedNetwork, "predict_v"),
        decoded=record(LatentModel, "decode"),
        guidance=record(latent_model.LatentBackbone, "guidance"),
        finished=record(latent_model.LatentBackbone, "finish"),
    )


@pytest.fixture
def inject_noise(monkeypatch):
    """The authors drew the blend target's noise from the global generator, so no seed gives it."""
    return lambda name: monkeypatch.setattr(latent_model, "posterior_noise", lambda *_: read(name)["noise_posterior"])


def inputs(calls, position=0):
    return [args[position] for args, _ in calls]


@pytest.mark.parametrize(("name", "vectors", "text", "conditioning_tolerance"), BACKBONES, ids=["zerocomp", "rgbx"])
def test_render(load, checkpoints, scene, sampling, seen, inject_noise, name, vectors, text, conditioning_tolerance):
    expected, backbone, (frame, shadows) = read(vectors), load(name), scene
    inject_noise(vectors)
    blend_image = backbone.blend_image(frame, shadows)[0]
    flipped = ((blend_image - expected["blend_image"]).abs() - 1 / 255).abs() < TIGHT
    if vectors == "rgbx_inpainting" and 0 < flipped.sum() <= 20:
        # Truncation may flip a level in a few pixels; the vectors' README says to go on from the stored image.
        blend_image = torch.where(flipped, expected["blend_image"], blend_image)
        backbone.blend_image = lambda *_: blend_image[None]
    close(blend_image, expected["blend_image"], TIGHT)
    rendering = backbone.render(frame, shadows, sampling)

    close(embed_prompts(checkpoints / text, [""]), expected["prompt_embedding"], TIGHT)
    guided_steps = seen.steps[: sampling.steps]
    assert [int(timesteps[0]) for timesteps in inputs(guided_steps, 1)] == expected["timesteps"].tolist()
    for actual, key in zip(inputs(seen.conditioned), ("conditioning", "no_shadow_conditioning"), strict=True):
        close(actual, expected[key], conditioning_tolerance)

    guidance = seen.guidance[0][1]
    assert torch.equal(guidance.shadow_mask[0], expected["latent_shadow_mask"])
    close(guidance.guidance_mask, expected["guidance_mask"][0], TIGHT)
    close(guidance.blend_target[0], expected["blend_latents"], LOOSE)

    latents, first = inputs(guided_steps), guided_steps[0][1]
    assert torch.equal(latents[0][:1], expected["noise_initial"])
    close(first, expected["prediction_first"], LOOSE)
    close(guide(first[:1], first[1:], guidance.guidance_mask, sampling.gamma), expected["guided_first"], LOOSE)
    close(torch.stack(latents[1:]), expected["latents_steps"], LOOSE)

    pictures = seen.finished[0][0][2:4]
    for prefix, final, picture in zip(("", "no_shadow_"), inputs(seen.decoded), pictures, strict=True):
        close(final, expected[f"{prefix}latents_final"], LOOSE)
        close(sub(picture[0]), chw(expected[f"{prefix}image_sub"]), LOOSE)
        close((255 * picture[0]).floor(), chw(expected[f"{prefix}image_u8"]), LEVEL)

    # The authors apply the ratio to the whole frame, and we only near the shadow.
    near = sub(near_shadow(shadows[:, 0], frame.alpha))[0, 0] > 0.999
    close(sub(rendering.composite(frame.background))[0][:, near], chw(expected["composite_sub"])[:, near], END_TO_END)


@pytest.mark.parametrize(("name", "vectors"), [backbone[:2] for backbone in BACKBONES])
def test_post_processing(load, scene, sampling, name, vectors):
    expected, (frame, shadows) = read(vectors), scene
    pictures = [chw(expected[key])[None] / 255 for key in ("image_u8", "no_shadow_image_u8")]
    frame = replace(frame, alpha=(255 * frame.alpha).floor() / 255)
    everywhere = torch.ones_like(shadows)
    composite = load(name).finish(frame, everywhere, *pictures, sampling).composite(frame.background)[0]
    close(sub(composite), chw(expected["composite_sub"]), LOOSE)
    close((255 * composite).floor(), chw(expected["composite_u8"]), LEVEL)


def test_schedule(load, sampling):
    close(load("zerocomp").model.scheduler.alphas_cumprod, read("zerocomp")["alphas_cumprod"], 1e-6)


@pytest.mark.parametrize(
    ("variant", "name", "change"),
    [
        ("steps_20", "zerocomp", {"steps": 20}),
        ("beta_0", "zerocomp", {"beta": 0.0}),
        ("gamma_1", "zerocomp", {"gamma": 1.0}),
        ("shadowless_negative", "zerocomp", {}),
        ("no_depth", "zerocomp-no-depth", {}),
        ("materials", "zerocomp-materials", {}),
    ],
)
def test_zerocomp_variant(load, scene, sampling, seen, inject_noise, variant, name, change):
    frame, shadows = scene
    if variant == "shadowless_negative":
        shadows = torch.stack([shadows[:, 0], torch.zeros_like(shadows[:, 1])], dim=1)
    inject_noise("zerocomp")
    load(name).render(frame, shadows, replace(sampling, **change))
    close(inputs(seen.decoded)[0], read("zerocomp_variants")[variant], LOOSE)


def test_sdedit(load, scene, sampling, seen):
    render_sdedit(load("zerocomp"), *scene, replace(sampling, beta=0.0, gamma=1.0), strength=0.5)
    close(inputs(seen.decoded)[1], read("zerocomp_variants")["sdedit"], LOOSE)


def test_full_scene(load, scene, sampling, seen, inject_noise):
    backbone, (frame, shadows) = load("zerocomp"), scene
    inject_noise("zerocomp")
    render_full_scene(backbone, backbone, frame, shadows, shadows, sampling)
    close(inputs(seen.decoded)[1], read("zerocomp_variants")["full_scene"], LOOSE)


def test_automatic_mask(scene):
    assert (space_around_object(scene[0], 50)[0] != read("zerocomp_variants")["automatic_unknown"]).sum() <= 20


def test_rgb_to_x(checkpoints, scene, sampling, seen):
    expected, estimator = read("rgb_to_x"), RgbToX.load(checkpoints / "rgb-to-x")
    maps = estimator.estimate(scene[0].background, list(PROMPTS), steps=sampling.steps, seed=sampling.seed)
    close(inputs(seen.conditioned)[0], expected["conditioning"], LOOSE)
    close(torch.stack(inputs(seen.steps)[1 : sampling.steps]), expected["albedo_latents_steps"], LOOSE)
    pictures = {
        "albedo": to_display(maps["albedo"]),
        "normal": (maps["normals"] + 1) / 2,
        "roughness": maps["roughness"],
        "metallic": maps["metallic"],
        "irradiance": to_display(maps["irradiance"]),
    }
    for (name, picture), final in zip(pictures.items(), inputs(seen.decoded), strict=True):
        close(final, expected[f"{name}_latents_final"], LOOSE)
        close(sub(picture), chw(expected[f"{name}_sub"])[: len(picture)], LOOSE)
    close((255 * pictures["albedo"]).round(), chw(expected["albedo_u8"]), LEVEL)
