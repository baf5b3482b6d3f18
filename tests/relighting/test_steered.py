"""`steer="shadow"`: the network is never told the light."""

from itertools import pairwise

import numpy as np
import pytest

from spotlight import InputError, Light, check_options, prepare, relight, relight_frames
from spotlight.backbones.steered.backbone import Steered
from spotlight.imaging.color import luminance, to_linear


def contrast(result):
    """The brightness of the object's right half over its left half's."""
    rows, columns = np.nonzero(result.mask == 1)
    values = luminance(to_linear(result.image[rows, columns, :3]))
    return values[columns > columns.mean()].mean() / values[columns < columns.mean()].mean()


def darkening(result, room):
    return 1 - luminance(to_linear(result.image)) / luminance(to_linear(room.image))


def test_the_shadow_decides_the_light_whatever_direction_comes_with_it(ball_scene):
    shadow = relight(ball_scene, (80, 30)).shadow
    one, other = (relight(ball_scene, light, shadow=shadow, steer="shadow") for light in ((80, 30), (-100, 60)))
    assert np.array_equal(one.image, other.image)
    assert contrast(one) > 1.5
    assert (one.beta, one.gamma, one.steps) == (0.05, 3, 20)


def test_gamma_raises_contrast_without_burning_out(ball_scene):
    results = [relight(ball_scene, (80, 30), steer="shadow", gamma=gamma) for gamma in (1, 3, 7)]
    off, usual, strong = map(contrast, results)
    assert off > 1.3 and usual > 1.25 * off and strong > usual
    assert (results[-1].image[results[-1].mask == 1] >= 1).mean() < 0.02


def test_beta_brings_the_shadow_to_its_guide(ball_scene, room):
    gaps = []
    for beta in (0, 0.05, 0.2):
        result = relight(ball_scene, (80, 30), strength=0.45, softness=12, steer="shadow", beta=beta)
        gaps.append(np.abs(darkening(result, room) - 0.45 * result.shadow)[result.shadow > 0.1].mean())
    assert all(later < earlier for earlier, later in pairwise(gaps))


def test_a_drawing_that_no_light_could_cast_is_kept(ball_scene, room):
    drawing = np.zeros(room.image.shape[:2], np.float32)
    drawing[150:162, 40:216] = 1
    result = relight(ball_scene, shadow=drawing, steer="shadow")
    dark = darkening(result, room)
    assert min(dark[153:159, 50:80].mean(), dark[153:159, 176:206].mean()) > result.lights[0].strength / 2
    assert np.abs(dark[170:, :60]).max() < 0.01


@pytest.mark.parametrize("kind", ["cutout alone", "inserted cutout", "photo"])
def test_pictures_of_objects_are_lit_from_the_side_opposite_their_shadow(kind, room, cutout, photo):
    image, options = {
        "cutout alone": (cutout, {}),
        "inserted cutout": (room.image, {"insert": cutout, "size": 0.35}),
        "photo": (photo[0], {"mask": photo[1]}),
    }[kind]
    scene = prepare(image, flat_ground=True, **options)
    left, right = relight_frames(scene, [(-80, 35), (80, 35)], steer="shadow", steps=10)
    assert contrast(right) > 2 * contrast(left)


def test_a_frame_does_not_depend_on_its_batch_and_the_steps_can_be_watched(ball_scene):
    lights, seen = [Light(60, 35), Light(-120, 50, strength=0.4)], []
    _, batched = relight_frames(ball_scene, lights, steer="shadow", steps=4)
    alone = relight(ball_scene, lights[1], backbone=Steered(watch=lambda *both: seen.append(both)), steps=4)
    assert batched.image == pytest.approx(alone.image, abs=1e-3)
    assert len(seen) == 4 and seen[0][0].shape == (1, 3, 128, 128)
    assert float(seen[0][0].std()) == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize(("backbone", "steer"), [("shader", "shadow"), ("zerocomp", "light"), ("builtin", "sun")])
def test_a_way_of_steering_that_the_backbone_lacks_is_refused(backbone, steer):
    with pytest.raises(InputError, match="steer"):
        check_options(backbone=backbone, steer=steer)
