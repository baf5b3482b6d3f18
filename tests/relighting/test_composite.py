"""The compiled and banded operations against plain ones."""

import cv2
import numpy as np
import pytest
import torch

from spotlight import prepare, relight
from spotlight.composite import kernels
from spotlight.composite.stretched import Stretched
from spotlight.imaging.filling import filled
from spotlight.imaging.planes import as_array, blurred, nearest_marked
from spotlight.io import bands, encode_picture


def test_any_part_of_a_stretched_map_is_that_part_of_the_resized_one():
    planes = torch.rand(3, 7, 9, generator=torch.Generator().manual_seed(0))
    expected = cv2.resize(as_array(planes), (40, 30))[11:30, 0:23]
    assert Stretched(planes, (5, 10, 45, 40)).over((5, 21, 28, 40)) == pytest.approx(expected, abs=1e-5)
    assert (Stretched(torch.ones(3, 7, 9), (5, 10, 45, 40)).over((0, 0, 50, 50)) == 1).all()


def test_bright_colours_roll_off_and_keep_their_hue():
    level = np.linspace(0, 3, 301, dtype=np.float32)
    color = level[None, :, None] * np.float32([1, 0.5, 0.2])
    kernels.shade(np.ones_like(color), color, np.zeros_like(color), 0.88, 1.0)
    peak = np.where(level > 0.88, 0.88 + 0.12 * np.tanh((level - 0.88) / 0.12), level)
    assert color[0] == pytest.approx(peak[:, None] * [1, 0.5, 0.2], abs=3e-4)


@pytest.mark.parametrize("kind", ["photo", "cutout"])
def test_the_size_of_the_bands_changes_nothing(photo, cutout, kind, monkeypatch):
    scene = (
        prepare(cutout, flat_ground=True) if kind == "cutout" else prepare(photo[0], mask=photo[1], flat_ground=True)
    )
    whole = relight(scene, (60, 35))
    image, png = whole.image, encode_picture(whole.picture, ".png")
    monkeypatch.setattr(bands, "BAND_PIXELS", 2000)
    banded = relight(scene, (60, 35))
    assert banded.image == pytest.approx(image, abs=1e-6)
    saved, again = (
        cv2.imdecode(np.frombuffer(each, np.uint8), -1) for each in (png, encode_picture(banded.picture, ".png"))
    )
    assert cv2.absdiff(saved, again).max() <= 1
    assert np.abs(again[..., 2::-1] / 255 - image[..., :3]).max() < 0.52 / 255


def test_gaps_are_filled_from_their_surroundings_alone():
    values, known = np.full((37, 50), 99, np.float32), np.zeros((37, 50), bool)
    values[:, :10], values[:, 40:], known[:, :10], known[:, 40:] = 1, 3, True, True
    whole = filled(values, known)
    assert whole[known] == pytest.approx(values[known], abs=1e-6)
    assert (np.diff(whole[18]) > -1e-5).all() and 1.5 < whole[18, 25] < 2.5


def test_a_broad_blur_at_a_smaller_size_is_nearly_the_true_one():
    disc = cv2.circle(np.zeros((203, 301), np.float32), (140, 100), 40, 1, -1)
    assert np.abs(blurred(disc, 15) - cv2.GaussianBlur(disc, (0, 0), 15)).max() < 0.01


def test_the_nearest_marked_pixel_is_an_index_into_the_marked_ones():
    marked = np.random.default_rng(0).random((30, 40)) < 0.1
    nearest = nearest_marked(marked)
    assert np.array_equal(nearest[marked], np.arange(marked.sum()))
    gaps = np.linalg.norm(np.argwhere(marked)[nearest] - np.moveaxis(np.indices(marked.shape), 0, -1), axis=2)
    assert gaps == pytest.approx(cv2.distanceTransform(np.uint8(~marked), cv2.DIST_L2, 0), abs=0.2)
