"""What we train on is physical, and what we score on is unseen."""

from dataclasses import replace

import numpy as np
import pytest
import trimesh
from PIL import Image

from shadows import InputError, Light, Material
from shadows.primitives import placed, sphere
from spotlight.training.photographs.assets import Assets
from spotlight.training.photographs.radiosity import Radiosity, gathered, sky_directions
from spotlight.training.photographs.shoot import shoot
from spotlight.training.synthetic.scenes import Sky
from spotlight.training.synthetic.tracer import Hits, Tracer

UP = np.tile(np.float32([0, 1, 0]), (200, 1))


def ball(albedo):
    return replace(placed(sphere(), (0, 2, 0)), materials=(Material((albedo,) * 3 + (1,)),))


@pytest.mark.parametrize(("albedo", "expected"), [(0, 0.75), (1, 1)])
def test_a_ball_hides_its_solid_angle_and_a_white_one_gives_it_back(albedo, expected):
    even, hits = Sky(UP[:1], np.zeros(1), np.ones((1, 3))), Hits(None, 0 * UP, UP, UP)
    shading, direct = Tracer(ball(albedo)).shade(np.random.default_rng(0), hits, even, [Light(0, 30)], 32, 4)
    assert shading.ambient.mean() == pytest.approx(expected, abs=0.015)
    assert direct.mean() == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize(("albedo", "expected"), [(0, 1 - 5**-1.5), (1, 1)])
def test_radiosity_agrees_for_a_ball_on_a_white_floor(albedo, expected):
    radiosity = Radiosity(np.random.default_rng(0), ball(albedo))
    radiance = radiosity.radiance(Light(0, 30), np.zeros(3), np.ones_like(sky_directions()), np.ones(3, np.float32))
    beside = UP * 1.001 + np.float32([2, 0, 0])
    assert gathered(radiance, radiosity.around(beside, UP, 32)).mean() == pytest.approx(expected, abs=0.02)


def test_a_shoot_of_ones_own_assets_casts_its_shadow_away_from_the_light(tmp_path):
    for kind in ("models", "textures"):
        (tmp_path / kind).mkdir()
    trimesh.creation.box().export(tmp_path / "models/box.glb")
    Image.new("RGB", (8, 8), "tan").save(tmp_path / "textures/tan.png")
    sides = []
    for each in (s for seed in range(5) for s in shoot(Assets.in_folder(tmp_path), np.random.default_rng(seed))):
        across = np.arange(each["alpha"].shape[1]) - each["crop"][::2].mean()
        for picture, (azimuth, elevation, _, strength) in zip(each["pictures"], each["lights"], strict=False):
            lost = (each["pictures"][-1].astype(float) - picture).mean(2).clip(0) * (each["alpha"] == 0)
            if 40 < abs(azimuth) < 140 and elevation < 60 and 0.3 < strength < 0.93:
                sides.append((lost * across).sum() * azimuth < 0)
    assert len(sides) > 3 and all(sides)


def test_held_out_models_are_never_trained_on(tmp_path):
    with pytest.raises(InputError, match="holds no assets"):
        Assets.in_folder(tmp_path)
    assets = Assets(tuple(tmp_path / f"{index}.glb" for index in range(40)))
    unseen, seen = (set(assets.split(held_out).models) for held_out in (True, False))
    assert unseen and not unseen & seen and unseen | seen == set(assets.models)
