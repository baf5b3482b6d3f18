"""A plain backdrop is told from a scene, and gets a level ground with no depth model."""

import cv2
import numpy as np
import pytest

from spotlight import prepare
from spotlight.estimators.backdrop import plain_backdrop
from spotlight.io import read_picture
from spotlight.preparation import survey
from spotlight.sample import sample_cutout, sample_photo

X, Y = np.meshgrid(np.linspace(-1, 1, 320), np.linspace(-1, 1, 240))
PRODUCT = np.hypot(X, 0.75 * Y) < 0.3
OLD_SHADOW = 1 - 0.5 * np.exp(-(((X - 0.4) / 0.4) ** 2) - ((Y - 0.35) / 0.12) ** 2)
PLAIN = {
    "white": np.ones_like(X),
    "gradient": 0.7 + 0.2 * Y,
    "vignette": 0.9 - 0.15 * (X**2 + Y**2),
    "old shadow": 0.9 * OLD_SHADOW,
    "noisy": 0.8 + np.random.default_rng(0).normal(0, 0.01, X.shape),
}
SCENES = {
    "wall and floor": np.where(Y > 0.1, 0.6, 0.8),
    "skirting line": np.where(np.abs(Y + 0.6) < 0.01, 0.6, 0.8),
    "tiles": np.where((X * 5 % 1 < 0.06) | (Y * 4 % 1 < 0.06), 0.6, 0.8),
    "gravel": 0.5 + cv2.resize(np.random.default_rng(0).normal(0, 0.06, (80, 100)), (320, 240)),
}


def shot(ground, product=PRODUCT):
    return np.where(product[..., None], [200, 40, 30], 255 * ground.clip(0, 1)[..., None]).astype(np.uint8)


@pytest.fixture
def no_depth_model(monkeypatch):
    monkeypatch.setattr(survey, "estimate_depth", lambda *_: pytest.fail("The depth model was asked for."))


@pytest.mark.parametrize("name", PLAIN)
@pytest.mark.parametrize("product", [PRODUCT, (np.abs(X) < 0.3) & (Y > -0.5)], ids=["whole", "cropped"])
def test_a_plain_backdrop_is_found(name, product):
    backdrop = plain_backdrop(read_picture(shot(PLAIN[name], product)))
    assert not backdrop.is_empty
    assert backdrop.color[20, 20] == pytest.approx(PLAIN[name][20:24, 20:24].mean(), abs=0.02)


@pytest.mark.parametrize("name", SCENES)
def test_a_scene_is_not_plain(name):
    assert plain_backdrop(read_picture(shot(SCENES[name]))) is None


def test_the_sample_room_is_not_plain():
    assert plain_backdrop(read_picture(sample_photo(256)[0])) is None


@pytest.mark.download
def test_a_product_on_a_sweep_gets_a_level_ground(no_depth_model):
    layout = prepare(shot(PLAIN["old shadow"]), mask=PRODUCT).layout
    assert layout.camera.unproject(layout.depth)[-60:, :, 1] == pytest.approx(layout.ground, rel=1e-3)


@pytest.mark.download
def test_so_does_a_cutout_put_on_an_empty_sweep(no_depth_model):
    layout = prepare(shot(PLAIN["vignette"], np.zeros_like(PRODUCT)), insert=sample_cutout(96)).layout
    assert layout.on_ground[-60:].min() == 1
