import numpy as np
import pytest

from spotlight.imaging.color import luminance, to_linear, to_srgb


def test_the_curve_passes_through_the_standards_values():
    assert to_linear(np.array([0, 0.04045, 0.5, 1])) == pytest.approx([0, 0.0031308, 0.2140411, 1], abs=1e-6)
    assert to_srgb(np.array([0, 1])).tolist() == [0, 1]
    assert to_srgb(0.18) == pytest.approx(0.4613561, abs=1e-6)


def test_the_curve_is_invertible_outside_the_unit_range():
    values = np.linspace(-2, 30, 1001, dtype=np.float32)
    assert to_linear(to_srgb(values)) == pytest.approx(values, rel=1e-5, abs=1e-7)
    assert np.array_equal(to_srgb(-values), -to_srgb(values))


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_every_integer_code_survives_a_round_trip(dtype):
    white = np.iinfo(dtype).max
    codes = np.arange(white + 1).astype(dtype)
    assert to_linear(codes).dtype == np.float32
    assert np.array_equal(np.rint(to_srgb(to_linear(codes)) * white), codes)


def test_luminance_of_white_and_green():
    assert luminance(np.array([[[1, 1, 1], [0, 1, 0]]], np.float32))[0] == pytest.approx([1, 0.7152])
