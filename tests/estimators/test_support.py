"""A photographed object's shadow falls on what it stands on and on a wall, and on nothing beyond."""

import cv2
import numpy as np
import pytest

from spotlight import prepare, relight
from spotlight.estimators.segmenter import Segment
from spotlight.estimators.support import _is_one_surface, find_support
from spotlight.preparation import survey
from spotlight.sample import sample_cutout, sample_photo

Y, X = np.indices((256, 256))
OBJECT = (np.abs(X - 128) < 25) & (Y > 70) & (Y < 180)
FLOOR, BLOCK, PLANK = Y > 140, (np.abs(X - 128) < 70) & (Y > 160), (Y > 160) & (Y < 215)
NOTHING = np.zeros_like(OBJECT)


class Answers:
    """Stands in for SAM: it gives those of its masks that hold every point."""

    def __init__(self, color, *masks):
        self.color, self.masks = np.repeat(color[..., None], 3, 2).astype(np.float32), masks

    def segments(self, points):
        x, y = (points * 256).astype(int).T
        return [Segment(np.where(mask & ~OBJECT, 8, -8).astype("f4"), 0.95) for mask in self.masks if mask[y, x].all()]


def support_of(color, *masks, shadow=NOTHING):
    return find_support(Answers(color, *masks), OBJECT.astype(np.float32), shadow)


def test_a_block_ends_at_its_sides_and_has_no_wall():
    support = support_of(np.where(BLOCK, 0.7, 0.3), BLOCK, ~BLOCK)
    assert support.skirting is None and (support.ground == BLOCK)[~OBJECT].mean() > 0.98


@pytest.mark.parametrize("wider", [(), (~NOTHING,)], ids=["alone", "beside a reading of floor and wall"])
def test_one_surface_above_a_straight_edge_is_a_wall(wider):
    support = support_of(np.where(FLOOR, 0.7, 0.3), FLOOR, ~FLOOR, *wider)
    assert support.skirting[:, 1] == pytest.approx(141 / 256, abs=0.005)
    assert support.ground[150:].all() and not support.ground[:135].any()


def test_a_view_is_no_wall():
    support = support_of(np.where(FLOOR, 0.7, 0.3), FLOOR)
    assert support.skirting is None and not support.ground[:130].any()


def test_two_bands_with_a_gap_between_can_be_a_wall():
    bands = (Y < 10) | ((Y >= 50) & (Y < 60))
    assert _is_one_surface(Answers(X, ~FLOOR), bands, np.array([[0, 0.55], [1, 0.55]]))


def test_the_next_plank_is_ground():
    assert support_of(np.where(PLANK, 0.5, 0.52), PLANK).ground.all()


def test_the_old_shadow_is_ground():
    shadow = (X > 150) & (Y > 130) & (Y < 170)
    assert support_of(np.where(shadow, 0.2, 0.7), ~shadow, shadow=shadow).ground.all()


@pytest.mark.download
def test_no_shadow_hangs_in_the_air_beside_a_plinth(monkeypatch):
    monkeypatch.setattr(survey, "estimate_depth", lambda *_: pytest.fail("The depth model was asked for."))
    cutout, rng = sample_cutout(320), np.random.default_rng(0)
    mask, (y, x) = cutout[..., 3] / 255, np.indices(cutout.shape[:2])
    foot = np.flatnonzero(mask.max(1) > 0.5)[-1]
    plinth = (np.abs(x - 160) < 85) & (y > foot - 30)
    view = cv2.resize(rng.uniform((20, 60, 20), (90, 170, 120), (12, 16, 3)), mask.shape[::-1])
    ground = np.where(plinth[..., None], rng.normal(200, 5, (*mask.shape, 1)), view)
    photo = (ground + mask[..., None] * (cutout[..., :3] - ground)).astype(np.uint8)
    darker = (photo / 255 - relight(photo, (-80, 20), mask=mask, strength=0.8, softness=1).image).max(2) > 0.05
    away = ~cv2.dilate((plinth | (mask > 0)).astype(np.uint8), np.ones((9, 9))).astype(bool)
    assert darker[plinth & (mask == 0)].sum() > 200 and not darker[away].any()


@pytest.mark.download
def test_depth_is_estimated_only_once_the_whole_scene_is_relit(monkeypatch):
    asked = []
    monkeypatch.setattr(survey, "estimate_depth", lambda srgb, *_: asked.append(1) or np.ones(srgb.shape[:2], "f4"))
    photo, mask = sample_photo(192)
    scene = prepare(photo, mask=mask)
    plain = relight(scene, (60, 35)).image
    assert not asked
    assert not np.array_equal(relight(scene, (60, 35), full_scene=True).image, plain) and asked == [1]
