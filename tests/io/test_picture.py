import imagecodecs
import numpy as np
import pytest
from PIL import Image

from spotlight.imaging.color import to_srgb
from spotlight.io import Picture, read_picture


def test_a_patch_keeps_float_precision_and_leaves_the_rest_alone(noise):
    picture = read_picture(noise(9, 11, 3))
    before, changed = picture.srgb(), np.eye(3, 4, dtype=bool)
    patched = picture.patched((2, 1, 6, 4), np.full((3, 4, 3), 0.123456), changed)
    expected = before.copy()
    expected[1:4, 2:6][changed] = to_srgb(0.123456)
    assert np.array_equal(patched.srgb(), expected)
    assert np.array_equal(picture.srgb(), before)


def test_any_box_sees_overlapping_patches_in_order(noise):
    picture = read_picture(noise(9, 11, 3))
    expected = picture.linear()
    for value, (left, top, right, bottom) in [(2, (0, 0, 5, 5)), (3, (3, 3, 8, 8))]:
        picture = picture.patched((left, top, right, bottom), np.full((5, 5, 3), value), np.ones((5, 5), bool))
        expected[top:bottom, left:right] = value
    assert np.array_equal(picture.linear((4, 2, 11, 7)), expected[2:7, 4:])
    assert picture.srgb().max() == 1


def test_a_patch_can_change_alpha():
    picture = read_picture(np.zeros((1, 3, 3), np.uint8))
    patched = picture.patched((1, 0, 3, 1), np.ones((1, 2, 3)), np.array([[True, False]]), np.full((1, 2), 0.25))
    assert patched.alpha.tolist() == [[1, 0.25, 1]]
    assert picture.alpha is None


def test_a_box_outside_the_picture_is_refused():
    with pytest.raises(ValueError, match="leaves"):
        Picture.from_linear(np.ones((4, 4, 3))).linear((-1, 0, 2, 2))


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_a_preview_averages_light_across_strips(noise, dtype):
    picture = read_picture(noise(1200, 1000, 3, dtype=dtype))
    expected = picture.linear().reshape(12, 100, 10, 100, 3).mean((1, 3), dtype=np.float64)
    assert picture.preview(10, 12) == pytest.approx(expected, abs=1e-5)


def test_a_preview_ignores_colours_hidden_by_alpha():
    picture = read_picture(np.array([[[255, 0, 0, 255], [0, 255, 0, 0]]], np.uint8))
    assert picture.preview(1, 1)[0, 0] == pytest.approx([1, 0, 0], abs=1e-4)


def test_a_preview_applies_the_profile():
    image = Image.new("RGB", (8, 8), (10, 250, 30))
    image.info["icc_profile"] = imagecodecs.cms_profile("adobergb")
    picture = read_picture(image)
    assert picture.preview(3, 20) == pytest.approx(np.tile(picture.linear()[0, 0], (20, 3, 1)), abs=1e-4)
