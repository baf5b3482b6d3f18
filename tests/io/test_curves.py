"""The tables that stand in for Little CMS and for the sRGB formula."""

import numpy as np
import pytest

from spotlight.io import spaces
from spotlight.io.spaces import ADOBE_RGB, DISPLAY_P3, REC709, REC2020, SRGB, ColorSpace, as_type, profile

WIDE = [profile(DISPLAY_P3, None), profile(ADOBE_RGB, 563 / 256), profile(REC2020, 1.8)]


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("icc", WIDE, ids=["p3", "adobe", "gamma 1.8"])
def test_a_matrix_profile_decodes_and_encodes_as_little_cms_does(noise, icc, dtype):
    space, codes = ColorSpace(icc, managed=True), noise(40, 50, 3, dtype=dtype)
    assert spaces._matrix_model(icc)
    linear = spaces._transform(as_type(codes, np.float32), icc, profile(REC709, 1.0))
    assert space.decode(codes) == pytest.approx(linear, abs=3e-5)
    space.encode_into(again := np.zeros_like(codes), 0, linear, np.ones((40, 50), bool))
    assert space.decode(again) == pytest.approx(linear, abs=1e-4)  # a profile's table may give two codes one light


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_every_srgb_code_survives_the_table(dtype):
    codes = np.arange(np.iinfo(dtype).max + 1).astype(dtype)[None, :, None].repeat(3, 2)
    SRGB.encode_into(again := np.zeros_like(codes), 0, SRGB.decode(codes), np.ones(codes.shape[:2], bool))
    assert np.array_equal(again, codes)


def test_only_changed_pixels_are_written_and_they_clip():
    codes, linear = np.full((1, 5, 3), 7, np.uint8), np.float32([-1, 0.5, np.inf])[None, :, None].repeat(3, 2)
    SRGB.encode_into(codes, 1, linear, np.array([[True, False, True]]))
    assert codes[0, :, 0].tolist() == [7, 0, 7, 255, 7]
