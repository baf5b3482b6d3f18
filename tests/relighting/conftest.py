from dataclasses import replace

import numpy as np
import pytest

from shadows import Material
from shadows.primitives import sphere
from spotlight import prepare
from spotlight.sample import sample_cutout, sample_photo, sample_room


@pytest.fixture(scope="session")
def room():
    return sample_room(256)


@pytest.fixture(scope="session")
def ball_scene(room):
    ball = replace(sphere(), materials=(Material((0.5, 0.5, 0.5, 1), roughness=0.8),))
    return prepare(room.image, insert=ball, at=(0.5, 0.8), size=0.3, **room.maps)


@pytest.fixture(scope="session")
def cutout():
    picture = sample_cutout(320)
    picture.flags.writeable = False
    return picture


@pytest.fixture(scope="session")
def photo():
    return sample_photo(384)


@pytest.fixture(scope="session")
def grey():
    return np.full((150, 200, 3), 170, np.uint8)
