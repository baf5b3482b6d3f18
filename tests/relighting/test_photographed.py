"""Cutouts and objects already in a photograph."""

import numpy as np
import pytest

from spotlight import InputError, prepare, relight
from spotlight.imaging.color import luminance, to_linear
from spotlight.imaging.planes import distance_from
from spotlight.sample import PHOTO_LIGHT, sample_room


@pytest.fixture(scope="module")
def alone(cutout):
    return prepare(cutout, flat_ground=True)


@pytest.fixture(scope="module")
def in_photo(photo):
    return prepare(photo[0], mask=photo[1], flat_ground=True)


def test_a_cutout_alone_carries_its_shadow_in_alpha(alone, cutout):
    result = relight(alone, (80, 35))
    assert result.image.shape == cutout.shape
    shadow = (result.shadow > 0.9) & (cutout[..., 3] == 0)
    assert shadow.sum() > 0.1 * (cutout[..., 3] > 0).sum(), "side light must cast a full shadow, not a sliver"
    assert result.image[shadow][:, 3].min() > 0.25
    assert result.image[shadow][:, :3].max() == 0


def test_the_rgba_over_white_is_the_white_backdrop(alone, cutout):
    rgba = relight(alone, (80, 35)).image
    on_white = relight(cutout, (80, 35), backdrop="white", flat_ground=True).image
    assert np.abs(rgba[..., :3] * rgba[..., 3:] + 1 - rgba[..., 3:] - on_white).mean() < 0.004
    assert on_white[0, 0].tolist() == pytest.approx([1, 1, 1], abs=1e-6)


def test_a_long_shadow_fades_at_the_canvas_and_pad_makes_room(alone, cutout):
    alpha = relight(alone, (90, 10)).image[..., 3]
    assert alpha[:, 0].max() < 0.01 and alpha[:, 35].max() > 0.2
    padded = relight(cutout, (90, 10), pad=0.25, flat_ground=True).image
    assert padded.shape == (240 + 160, 320 + 160, 4)
    assert padded[:, 80, 3].max() > 0.2


def test_colour_under_zero_alpha_has_no_effect(alone, cutout):
    dirty = cutout.copy()
    dirty[cutout[..., 3] == 0, :3] = (255, 0, 255)
    assert np.array_equal(relight(dirty, (60, 35), flat_ground=True).image, relight(alone, (60, 35)).image)


def test_the_light_moves_across_the_object_and_its_hue_stays(alone, cutout):
    solid = distance_from(cutout[..., 3] < 255) > 2
    left, right = (to_linear(relight(alone, (azimuth, 30)).image[..., :3]) for azimuth in (-80, 80))
    change = np.log(luminance(right)[solid] / luminance(left)[solid])
    assert np.corrcoef(change, np.nonzero(solid)[1])[0, 1] > 0.6

    def hue(colors):
        red, green, blue = colors[solid].T
        return np.exp(1j * np.arctan2(3**0.5 * (green - blue), 2 * red - green - blue))

    assert np.degrees(np.median(np.abs(np.angle(hue(right) / hue(to_linear(cutout[..., :3])))))) < 3


def test_relighting_to_the_old_light_changes_little(in_photo, photo):
    same, other = (
        np.abs(relight(in_photo, light).image - photo[0] / 255)[photo[1] > 0.5].mean()
        for light in (PHOTO_LIGHT, PHOTO_LIGHT.opposite())
    )
    assert same < 0.05 and same < 0.5 * other


def test_the_old_shadow_goes_and_the_floor_keeps_its_grain(in_photo, photo):
    empty, before = (luminance(to_linear(image)) for image in (sample_room(384).image, photo[0]))
    after = luminance(in_photo.background.linear())
    old = (before < 0.7 * empty) & (distance_from(photo[1] > 0) > 3)
    assert old.sum() > 500
    assert np.abs(np.log(after / empty))[old].mean() < 0.25 * np.abs(np.log(before / empty))[old].mean()
    assert np.corrcoef(np.diff(after)[old[:, 1:]], np.diff(empty)[old[:, 1:]])[0, 1] > 0.7


def test_a_dark_patch_elsewhere_on_the_floor_is_left_alone(photo):
    marked = photo[0].copy()
    marked[262:280, 20:70] //= 2
    cleaned = prepare(marked, mask=photo[1], flat_ground=True).background.srgb()
    assert np.abs(cleaned - marked / 255)[262:280, 20:70].max() < 0.01


def test_an_inserted_cutout_is_placed_or_stays(cutout, grey):
    rows, columns = np.nonzero(
        relight(grey, (60, 35), insert=cutout, at=(0.3, 0.9), size=0.3, flat_ground=True).mask > 0.5
    )
    assert (rows.max() + 1, np.ptp(rows) + 1, (columns.min() + columns.max()) / 2) == pytest.approx(
        (135, 45, 60), abs=2
    )
    same_size = np.full((*cutout.shape[:2], 3), 170, np.uint8)
    stayed = relight(same_size, (60, 35), insert=cutout, flat_ground=True).mask
    assert np.abs(stayed - cutout[..., 3] / 255).max() < 0.03


def test_a_pixel_height_map_decides_the_shadow(cutout):
    solid = cutout[..., 3] > 0
    foot = np.nonzero(solid)[0].max()
    upright = np.broadcast_to((foot - np.arange(len(cutout), dtype=np.float32)).clip(0)[:, None], solid.shape)
    standing, lying = (
        relight(cutout, (90, 30), pixel_height=upright * share, flat_ground=True).shadow for share in (1, 0.05)
    )
    assert np.nonzero(standing > 0.5)[1].min() < np.nonzero(lying > 0.5)[1].min() - 25
    with pytest.raises(InputError, match="pixel_height"):
        prepare(cutout, pixel_height=-1 - upright, flat_ground=True)
