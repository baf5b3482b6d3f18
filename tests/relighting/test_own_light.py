"""With only a direction, a photograph's own light moves."""

from dataclasses import replace

import numpy as np
import pytest

from spotlight import Light, prepare, relight, sample
from spotlight.imaging.color import luminance, to_linear, to_srgb
from spotlight.imaging.planes import distance_from

SUN, SOFTBOX = Light(-50, 42, softness=0.5, strength=0.85), Light(-50, 42, softness=18, strength=0.5)


def photographed(light, fill=(1, 1, 1)):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sample, "PHOTO_LIGHT", light)
        photo, mask = sample.sample_photo(320)
    linear = to_linear(photo)
    lost = 1 - luminance(linear) / luminance(to_linear(sample.sample_room(320).image))
    shadow = (lost / light.strength).clip(0, 1) * (mask == 0)
    tinted = to_srgb(linear * (1 + shadow[..., None] * np.subtract(fill, 1))).astype(np.float32)
    return prepare(tinted, mask=mask, flat_ground=True)


@pytest.fixture(scope="module")
def sunny():
    return photographed(SUN, fill=(0.75, 1, 1.5))


@pytest.fixture(scope="module")
def soft():
    return photographed(SOFTBOX)


def test_softness_and_strength_come_from_the_picture(sunny, soft):
    (hard,), (gentle,) = (relight(scene, (60, 35)).lights for scene in (sunny, soft))
    assert (hard.azimuth, hard.elevation) == (60, 35)
    assert hard.softness < 2 and gentle.softness > 8
    assert (hard.strength, gentle.strength) == pytest.approx((SUN.strength, SOFTBOX.strength), abs=0.12)


def test_a_blue_shadow_stays_blue(sunny, soft):
    def blueness(scene):
        result = relight(scene, (60, 35), softness=1)
        core = (result.shadow > 0.95) & (distance_from(result.mask > 0) > 8)
        red, _, blue = to_linear(result.image)[core].mean(0) / scene.background.linear()[core].mean(0)
        return blue / red

    assert blueness(sunny) > 1.3 and blueness(soft) < 1.15


def test_given_values_win_even_when_they_are_the_usual_ones(sunny):
    usual = Light(60, 35, softness=5.7, strength=0.72, color=(1, 1, 1))
    assert relight(sunny, usual).lights[0] == usual
    (partly,) = relight(sunny, replace(Light(60, 35), softness=5.7)).lights
    assert (partly.softness, partly.strength) == (5.7, sunny.own_light.strength)


def test_a_picture_with_no_shadow_gets_the_usual_light():
    (light,) = relight(photographed(replace(SUN, strength=1e-3)), (60, 35)).lights
    assert (light.softness, light.strength) == (5.7, 0.72)


@pytest.mark.parametrize("light", [Light(0, 20), Light(90, 30, softness=30, strength=0.3), Light(180, 89)])
def test_the_foot_keeps_a_dark_line_under_any_light(soft, light):
    result = relight(soft, light)
    rows, columns = np.nonzero(result.mask > 0.5)
    foot, middle = rows.max(), int(np.median(columns[rows == rows.max()]))
    ratio = luminance(to_linear(result.image)) / luminance(soft.background.linear())
    assert ratio[foot + 1 : foot + 3, middle - 3 : middle + 4].min(0).mean() < 0.7
