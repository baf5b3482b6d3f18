"""glTF's further materials, as the built-in backbone draws them."""

from dataclasses import replace

import numpy as np
import pytest

from shadows import Material
from shadows.primitives import sphere
from spotlight import Insert, Light, relight
from spotlight.imaging.color import to_linear, to_srgb

SUN = Light(-70, 35, softness=2, strength=0.7, color=(1, 1, 1))
GREY = (0.3, 0.3, 0.3, 1)


@pytest.fixture(scope="module")
def lit(bare, room):
    def lit(color=GREY, roughness=0.9, **material):
        ball = replace(sphere(), materials=(Material(color, roughness, **material),))
        return relight(room, SUN, insert=Insert(ball, at=bare.at(0, 0, -3), height=0.9))

    return lit


@pytest.fixture(scope="module")
def plain(lit):
    return lit()


def test_unlit_shows_its_own_colour(lit, plain):
    image = lit((0.8, 0.2, 0.1, 1), unlit=True).image[plain.mask == 1]
    assert np.abs(image - to_srgb(np.float32([0.8, 0.2, 0.1]))).max() < 0.005


def test_emission_is_added(lit, plain):
    added = to_linear(lit(emission=(0, 0, 0.3)).image) - to_linear(plain.image)
    assert np.abs(added[plain.mask == 1] - (0, 0, 0.3)).max() < 0.005


def test_an_occlusion_map_darkens_only_ambient_light(lit, plain):
    left = (to_linear(lit(occlusion_texture=np.full((2, 2, 1), 64, np.uint8)).image) / to_linear(plain.image))[..., 1]
    assert left[plain.mask == 1].min() < 0.35 and left[plain.mask == 1].max() > 0.7


def test_clearcoat_adds_a_glint_and_sheen_a_rim(lit, plain):
    inside = plain.mask == 1
    assert lit(clearcoat=1, clearcoat_roughness=0.2).image[inside].max() > plain.image[inside].max() + 0.25
    glow = (lit(sheen=(1, 0, 0), sheen_roughness=0.4).image - plain.image)[..., 0]
    rows, columns = np.nonzero(inside)
    middle = round(rows.mean())
    assert glow[middle, columns.max() - 1] > 2 * glow[middle, round(columns.mean())] > 0


def test_glass_shows_what_is_behind_it_and_casts_a_lighter_shadow(bare, lit, plain):
    glass, background = lit((1, 1, 1, 1), 0.15, transmission=1), to_srgb(bare.linear)
    assert np.median(np.abs(glass.image - background)[plain.mask == 1]) < 0.05
    assert glass.image[plain.mask == 1].max() > 0.95  # its highlight
    assert 0.1 < glass.shadow[plain.shadow > 0.99].mean() < 0.4
    red, green, _ = np.median(lit((0.1, 0.9, 0.1, 1), 0.15, transmission=1).image[plain.mask == 1], 0)
    assert green > red + 0.15
