"""The way to a large backbone's crop and back, with a renderer whose answer is known."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import torch

from spotlight import Light, prepare, relight
from spotlight.backbones.large.crop import Crop
from spotlight.backbones.large.frames import overlay
from spotlight.backbones.large.rendering import Rendering
from spotlight.backbones.large.scenes import Large
from spotlight.backbones.latent_model import Sampling
from spotlight.backbones.registry import choose_backbone
from spotlight.imaging.color import to_linear, to_srgb
from spotlight.sample import sample_model, sample_room
from spotlight.text.options import CONVERTERS, load_config, preset_names


class Flat:
    """Lights everything at one half, and darkens by half of the guiding shadow."""

    defaults = Sampling(steps=1)

    def render(self, frame, shadows, sampling):
        picture = 0.5 * overlay(frame).albedo.expand(len(shadows), -1, -1, -1)
        return Rendering(picture, 1 - 0.5 * shadows[:, 0], frame.alpha)


@cache
def scene_of(width, at=(0.5, 0.8), size=0.2):
    room = sample_room(width)
    return prepare(room.image, insert=sample_model(), at=at, size=size, **room.maps)


@pytest.mark.parametrize(("at", "size"), [((0.5, 0.8), 0.2), ((0.05, 0.98), 0.2), ((0.5, 0.9), 0.8)])
def test_the_crop_is_a_512_square_that_holds_the_object(at, size):
    scene = scene_of(200, at, size)
    crop = Crop.around_object(scene)
    left, top, right, bottom = crop.box
    assert crop.frame.alpha.shape == (1, 512, 512)
    assert right - left == bottom - top
    assert float(crop.frame.alpha.sum()) * ((right - left) / 512) ** 2 == pytest.approx(scene.subject.alpha.sum(), 0.02)


def test_maps_are_in_metres_and_camera_axes():
    scene = scene_of(200)
    frame = Crop.around_object(scene).frame
    np.testing.assert_allclose(frame.background_maps.normals[:, -1, 256], scene.camera.to_level[1], atol=1e-3)
    on_object = frame.alpha > 0.9
    true_depth = float(scene.subject.surface.depth[scene.subject.surface.coverage > 0.9].median())
    assert float(frame.object_maps.depth[on_object].median()) == pytest.approx(true_depth, rel=0.02)
    unscaled = Crop.around_object(replace(scene, layout=replace(scene.layout, measured=False))).frame
    assert float(unscaled.object_maps.depth[on_object].median()) == pytest.approx(3, rel=0.1)


def test_the_object_keeps_detail_that_the_crop_lacks(monkeypatch):
    monkeypatch.setattr("spotlight.backbones.large.crop.SIDE", 64)
    scene = scene_of(400, size=0.4)
    layers = relight(scene, (60, 40), backbone=Large(Flat(), denoise=False)).layers()
    inside = layers["mask"] == 1
    assert np.abs(layers["object"][..., :3] - 0.5 * layers["albedo"])[inside].mean() < 0.003
    assert layers["albedo"][inside].std(0).min() > 0.05


def test_the_shadow_lands_on_its_guide_and_runs_on_beyond_the_crop():
    scene = scene_of(200)
    result = relight(scene, Light(100, 12), backbone=Large(Flat(), denoise=False))
    kept, left = result.layers()["shadow_multiply"][..., 0], Crop.around_object(scene).box[0]
    within = np.s_[:, left + 12 :]
    assert np.abs(kept - 1 + 0.5 * result.shadow)[within][result.mask[within] == 0].mean() < 0.002
    assert kept[:, : left - 2].min() < 0.6
    assert torch.equal(result.relits[0].ratio[:, :, -20:], torch.ones(3, 150, 20))


@pytest.mark.parametrize("name", preset_names())
def test_presets_hold_valid_options(name, monkeypatch):
    monkeypatch.setattr("spotlight.backbones.large.loading.import_oidn", lambda: None)
    values = load_config(name, CONVERTERS)
    chosen = {key: values[key] for key in ("weights", "backbone_options") if key in values}
    assert values
    assert callable(choose_backbone(values.get("backbone", "builtin"), **chosen))


def test_a_shadow_in_the_background_goes_to_its_shading_and_the_planks_stay_in_its_albedo():
    room = sample_room(256)
    picture = to_linear(room.image)
    picture[150:180, 70:105] *= 0.4
    maps = {name: values for name, values in room.maps.items() if name != "albedo"}
    crop = Crop.around_object(prepare(to_srgb(picture), insert=sample_model(), at=(0.55, 0.8), size=0.3, **maps))
    marks = np.zeros((2, *picture.shape[:2]), np.float32)
    marks[0, 156:174, 76:99] = marks[1, 156:174, 150:190] = 1
    shaded, lit = (torch.from_numpy(crop.of(each, (0, 0, 256, 192)) > 0.5) for each in marks)
    albedo = crop.frame.background_maps.albedo[1]
    shading = crop.frame.background[1] / albedo
    assert shading[shaded].mean() < 0.7 * shading[lit].mean()
    assert shading[lit].log().std() < 0.3 * albedo[lit].log().std()
