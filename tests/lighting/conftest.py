import numpy as np
import pytest

from spotlight.imaging.color import LUMA, to_linear
from spotlight.sample import sample_scene


@pytest.fixture(scope="package")
def scene():
    return sample_scene(192)


@pytest.fixture(scope="package")
def lean():
    """How much brighter the object's right half is than its left, as a log ratio."""

    def lean(result):
        inside, level = result.mask > 0.9, to_linear(result.image[..., :3]) @ LUMA
        right = np.arange(inside.shape[1]) > np.nonzero(inside)[1].mean()
        return np.log(level[inside & right].mean() / level[inside & ~right].mean())

    return lean


@pytest.fixture(scope="package")
def apart():
    """The angle between two lights, in degrees."""
    return lambda one, other: np.degrees(np.arccos(min(np.dot(one.direction, other.direction), 1)))
