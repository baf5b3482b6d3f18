"""Finding the object of a photograph, its matte, and what becomes of a mask that the caller gives."""

import numpy as np
import pytest
import torch

from spotlight.estimators import regions, segmentation
from spotlight.estimators.matting import is_loose, matted, separated
from spotlight.estimators.outline import evened
from spotlight.estimators.rough_mask import Rough
from spotlight.estimators.segmentation import _strips_under
from spotlight.imaging.color import to_linear
from spotlight.imaging.planes import blurred, distance_from, widened
from spotlight.imaging.resizing import resized
from spotlight.io import Picture, read_picture
from spotlight.options import SceneOptions, with_defaults
from spotlight.preparation import selection, survey
from spotlight.preparation.options import Placement
from spotlight.sample import sample_photo

CPU = torch.device("cpu")
X, Y = np.meshgrid(np.arange(512, dtype=np.float32), np.arange(384, dtype=np.float32))
WHOLE = (0, 0, 512, 384)
RING = np.abs(np.hypot(X - 110, Y - 200) - 60) < 14
BOTTLE = ((np.abs(X - 270) < 40) & (np.abs(Y - 220) < 90)) | ((np.abs(X - 270) < 18) & (np.abs(Y - 110) < 25))
LABEL = (np.abs(X - 270) < 25) & (np.abs(Y - 220) < 30)
CROPPED_BOX = (np.abs(X - 420) < 50) & (Y > 180)


def painted(ground, *layers):
    """Of (sRGB colour, alpha) layers, the lowest first."""
    linear = to_linear(np.ones((384, 512, 3), np.float32) * np.float32(ground))
    for color, alpha in layers:
        linear += blurred(np.float32(alpha), 0.6)[..., None] * (to_linear(np.float32(color)) - linear)
    return Picture.from_linear(linear)


def shelf():
    """A ring, a white bottle with a label, and a box that runs out of the picture; each with a soft shadow."""
    shadow = 0.25 * blurred(np.roll(RING | BOTTLE | CROPPED_BOX, 12, 1).astype(np.float32), 8)
    layers = [((0.8, 0.6, 0.2), RING), ((0.93, 0.93, 0.92), BOTTLE), ((0.1, 0.2, 0.6), LABEL)]
    return painted(1, ((0, 0, 0), shadow), *layers, ((0.7, 0.1, 0.1), CROPPED_BOX))


def selected(picture, mask=None, **options):
    place = Placement.of(with_defaults(SceneOptions, options))
    looked = survey.Survey.of(picture, place, None, None, None, False, "no such model", CPU)
    return selection.object_alpha(looked, None if mask is None else mask.astype(np.float32))


def coarse(mask):
    """Logits as SAM gives them: small, and blind to narrow gaps."""
    return 12 * (resized(blurred(mask.astype(np.float32), 3), 256, 256) - 0.5)


@pytest.mark.download
def test_every_product_on_a_backdrop_is_taken_whole_with_its_holes_open():
    alpha, doubts = selected(shelf())
    assert all(alpha[part].mean() > 0.97 for part in (RING, BOTTLE, CROPPED_BOX))
    assert alpha[~widened(RING | BOTTLE | CROPPED_BOX, 3)].max() < 0.1
    assert doubts == (selection.CROPPED,)


@pytest.mark.download
def test_a_click_on_a_label_takes_that_whole_product_alone():
    alpha, doubts = selected(shelf(), point=(270 / 512, 220 / 384))
    assert regions.agreement(alpha > 0.5, BOTTLE) > 0.95 and not doubts


@pytest.mark.download
@pytest.mark.parametrize("prompt", [{}, {"point": (0.5, 0.62)}, {"box": (0.25, 0.3, 0.78, 0.88)}])
def test_the_object_of_a_scene_is_found_without_its_shadow(prompt):
    photo, truth = sample_photo(384)
    alpha, doubts = selected(read_picture(photo), **prompt)
    assert regions.agreement(alpha > 0.5, truth > 0.5 * truth.max()) > 0.95 and not doubts


@pytest.mark.download
def test_a_loose_stroke_is_tightened_and_that_is_said():
    alpha, doubts = selected(painted(0.9, ((0.1, 0.2, 0.6), BOTTLE)), distance_from(BOTTLE) < 15)
    assert regions.agreement(alpha > 0.5, BOTTLE) > 0.97 and doubts == (selection.TIGHTENED,)


@pytest.mark.parametrize("seen", [BOTTLE, LABEL, BOTTLE & (Y > 170)], ids=["all", "label", "lower half"])
def test_a_true_mask_of_white_on_white_is_kept_whatever_is_seen_in_it(monkeypatch, seen):
    monkeypatch.setattr(selection, "is_loose", lambda *_: True)
    monkeypatch.setattr(selection, "find_object", lambda *_: (seen.astype(np.float32), ()))
    alpha, doubts = selected(painted(1, ((0.99, 0.99, 0.99), BOTTLE), ((0.1, 0.2, 0.6), LABEL)), BOTTLE)
    assert regions.agreement(alpha > 0.5, BOTTLE) > 0.99 and not doubts


def test_the_faintest_edge_under_a_mask_shows_that_it_is_no_stroke():
    label = widened(LABEL, 8)
    assert not is_loose(painted(1, ((0.98, 0.98, 0.98), BOTTLE), ((0.1, 0.2, 0.6), label)), BOTTLE.astype(np.float32))


def test_a_narrow_gap_is_opened_but_a_white_print_is_not():
    gap, print_ = (np.abs(X - 270) < 2) & (Y > 302), np.hypot(X - 270, Y - 220) < 6
    picture = painted(1, ((0.2, 0.1, 0.1), BOTTLE & ~gap), ((1, 1, 1), print_))
    alpha = matted(picture, coarse(BOTTLE) / 2.5, WHOLE, plain=True)
    assert alpha[305:309, 270].max() < 0.1 and alpha[print_].min() == 1


def test_fur_takes_no_colour_from_a_green_backdrop():
    fur = blurred(BOTTLE.astype(np.float32), 4)
    picture = painted((0.1, 0.75, 0.25), ((0.9, 0.9, 0.9), fur))
    alpha = matted(picture, coarse(BOTTLE), WHOLE, plain=True)
    red, green, _ = separated(picture.linear(), alpha)[0][alpha > 0.3].T
    assert (green - red).max() < 0.08 and alpha[fur > 0.99].min() > 0.99


def test_a_blue_cap_on_a_blue_backdrop_stays_solid():
    cap = BOTTLE & (Y < 130)
    picture = painted((0.3, 0.6, 0.85), ((0.9, 0.9, 0.9), BOTTLE), ((0.1, 0.2, 0.7), cap))
    assert matted(picture, coarse(BOTTLE), WHOLE, plain=True)[~widened(~cap, 3)].min() > 0.99


def test_an_unsure_patch_is_told_from_an_outline():
    logits = coarse(BOTTLE)
    assert not regions.vague(logits).any()
    logits[130:150, 125:145] = np.random.default_rng(0).normal(0.3, 0.5, (20, 20))
    vague = regions.vague(logits)
    assert vague[135:145, 130:140].all() and (regions.settled(logits, vague)[130:150, 125:145] > 0).all()


def test_a_hinted_aerial_is_taken_but_not_a_hinted_shadow():
    body, aerial, streak = (np.zeros((256, 256), bool) for _ in range(3))
    body[100:200, 100:160] = aerial[40:100, 120:122] = streak[190:192, 160:220] = True
    logits = np.select([body, aerial | streak], [8, -1.5], -8).astype(np.float32)
    color = np.where((body | aerial | streak)[..., None], 0.2, np.full(3, 0.9)).astype(np.float32)
    found = segmentation._with_thin_parts(logits, body, Rough(logits, color, np.full_like(color, 0.9), [body])) > 0
    assert np.array_equal(found, body | aerial)


def test_a_ragged_outline_is_evened_only_where_the_picture_does_not_show_it():
    ragged = np.zeros((120, 200), np.float32)
    ragged[:60] = 1
    ragged[60:62, np.arange(200) % 8 < 4] = 1
    faint, plain = (np.dstack([1 - depth * ragged] * 3) for depth in (0.03, 0.95))
    assert np.ptp(evened(ragged, faint, 4).sum(0)[20:-20]) < 0.3
    assert np.abs(evened(ragged, plain, 4) - ragged).max() < 0.01
    blur = np.broadcast_to(np.linspace(4, -3, 120, dtype=np.float32).clip(0, 1)[:, None], ragged.shape).copy()
    assert np.abs(evened(blur, faint, 4) - blur).max() < 0.01


def test_a_strip_beneath_a_foot_is_dropped_but_a_leg_is_not():
    y, x = np.indices((256, 256))
    body = (np.abs(x - 128) < 60) & (y > 60) & (y < 180)
    strip, leg = (np.abs(x - 110) < 25) & (y >= 180) & (y < 184), (np.abs(x - 160) < 4) & (y >= 180) & (y < 200)
    assert np.array_equal(_strips_under(body, body | strip | leg), strip)
