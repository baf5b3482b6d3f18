import cv2
import numpy as np
import pytest

from spotlight import InputError, Light, relight
from spotlight.lighting.panorama import panorama_lights, read_panorama

ACROSS, DOWN = np.meshgrid((np.arange(512) + 0.5) / 512, (np.arange(256) + 0.5) / 256)
TURN, RISE = (ACROSS - 0.5) * 2 * np.pi, (0.5 - DOWN) * np.pi  # the centre is straight ahead, along -z
DIRECTIONS = np.dstack([np.sin(TURN) * np.cos(RISE), np.sin(RISE), -np.cos(TURN) * np.cos(RISE)])
TO_GROUND = np.cos(RISE) * np.sin(RISE).clip(0)


def panorama(*lights):
    """An even sky, and discs that each give the ground their strength's share."""
    radiance = np.full((256, 512, 3), (1 - sum(light.strength for light in lights)) / TO_GROUND.sum())
    for light in lights:
        disc = DIRECTIONS @ light.direction > np.cos(np.radians(light.softness))
        radiance[disc] += np.multiply(light.color, light.strength / TO_GROUND[disc].sum())
    return np.float32(radiance * 1e4)


def test_sources_come_back_with_their_size_share_and_colour(apart):
    sun, lamp = Light(-2, 50, softness=3, strength=0.5), Light(110, 25, 15, 0.2, (1.3, 0.95, 0.6))
    lights, weights = panorama_lights(read_panorama(panorama(sun, lamp)))
    for found, weight, true in zip(lights, weights, (sun, lamp), strict=True):
        assert apart(found, true) < 1
        assert found.softness == pytest.approx(true.softness, abs=1)
        assert found.strength * weight == pytest.approx(true.strength, abs=0.02)
    assert np.divide(lights[1].color, lights[0].color) == pytest.approx(lamp.color, abs=0.08)


def test_a_file_lights_the_object_as_its_sun_would(scene, tmp_path):
    sun = Light(75, 35, softness=6, strength=0.7)
    cv2.imwrite(str(tmp_path / "sky.hdr"), panorama(sun))
    found, direct, other = (relight(scene, each).image for each in (tmp_path / "sky.hdr", sun, sun.opposite()))
    assert np.abs(found - direct).mean() < 0.05 * np.abs(other - direct).mean()


def test_the_stronger_source_casts_the_darker_shadow(scene):
    result = relight(scene, panorama(Light(80, 25, strength=0.6), Light(-80, 25, strength=0.15)))
    assert result.weights == pytest.approx([0.8, 0.2], abs=0.02)
    kept = result.layers()["shadow_multiply"][..., 1]
    assert kept[:, :42].min() < 0.5 < 0.7 < kept[:, 150:].min() < 0.92


def test_an_even_sky_is_all_ambient():
    lights, _ = panorama_lights(read_panorama(panorama()))
    assert [light.strength for light in lights] == [0]


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.ones((64, 64, 3), np.float32), "equirectangular"),
        (np.zeros((32, 64, 3), np.float32), "black above the horizon"),
        (np.ones((32, 64, 3), np.uint8), "linear floats"),
        (np.full((32, 64, 3), np.nan), "NaN"),
    ],
)
def test_bad_panoramas_are_named(array, message):
    with pytest.raises(InputError, match=message):
        relight("absent.png", array)


def test_a_clipped_panorama_is_refused(tmp_path):
    cv2.imwrite(str(tmp_path / "sky.png"), np.full((32, 64, 3), 200, np.uint8))
    with pytest.raises(InputError, match="not HDR"):
        relight("absent.png", tmp_path / "sky.png")
