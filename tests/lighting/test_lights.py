import numpy as np
import pytest

from spotlight import InputError, Light, relight, relight_frames
from spotlight.imaging.color import to_linear

LEFT, RIGHT = Light(-70, 35), Light(70, 35)


def steps_between(results):
    """The root mean square change from each picture to the next."""
    return np.sqrt(np.square(np.diff([result.image for result in results], axis=0)).mean((1, 2, 3)))


def test_two_equal_lights_are_the_papers_half_and_half_mix(scene):
    left, right, both = (result.image for result in relight_frames(scene, [LEFT, RIGHT, [LEFT, RIGHT]]))
    np.testing.assert_allclose(to_linear(both), (to_linear(left) + to_linear(right)) / 2, atol=1e-4)
    np.testing.assert_allclose(both, (left**2.2 / 2 + right**2.2 / 2) ** (1 / 2.2), atol=0.015)
    assert np.abs(left - right).max() > 0.2


def test_each_light_keeps_its_own_colour_and_strength(scene):
    lights = [Light(-80, 25, color=(1.6, 0.8, 0.3), strength=0.9), Light(80, 25, color=(0.3, 0.8, 1.6), strength=0.4)]
    result, white = relight_frames(scene, [lights, [Light(-80, 25, strength=0.9), Light(80, 25, strength=0.4)]])
    inside, left = result.mask > 0.9, np.arange(192) < 96
    gains = [result.image[inside & side].mean(0) / white.image[inside & side].mean(0) for side in (left, ~left)]
    assert gains[0][2] < 0.95
    assert gains[1][2] > gains[0][2] + 0.08
    kept = result.layers()["shadow_multiply"][..., 1]
    assert kept[:, 150:].min() < kept[:, :42].min() - 0.1
    assert result.lights == lights


def test_softness_blurs_the_shadow_and_the_highlight(scene):
    results = list(relight_frames(scene, [Light(60, 35, softness=each) for each in (0, 4, 12, 35)]))
    penumbras = [np.count_nonzero((each.shadow > 0.1) & (each.shadow < 0.9)) for each in results]
    assert (np.diff(penumbras) > 0).all()
    glints = [float(each.relits[0].highlights.max()) for each in results]
    assert glints[0] > 2 * glints[-1]


@pytest.mark.parametrize("start", [0, 5, 20])
def test_softness_is_continuous(scene, start):
    steps = steps_between(relight_frames(scene, [Light(60, 35, softness=start + 0.1 * i) for i in range(6)]))
    assert 0 < steps.min() <= steps.max() < 0.002


@pytest.mark.parametrize("full_scene", [False, True])
@pytest.mark.parametrize("start", [40, 177])
def test_a_degree_of_orbit_is_a_degrees_worth(scene, start, full_scene):
    results = list(relight_frames(scene, [(start + turn, 40) for turn in range(7)], full_scene=full_scene))
    steps, whole = steps_between(results), steps_between([results[0], results[-1]])[0]
    assert 0 < steps.max() < 1.3 * steps.min()
    assert steps.max() < whole / 3  # flicker would make one step as large as six


def test_frames_are_made_as_they_are_asked_for_and_hold_no_shadow_maps(scene):
    frames = relight_frames(scene, [(azimuth, 40) for azimuth in range(3600)])
    first = next(frames)
    assert first.lights == [Light(0, 40)]
    assert "maps" not in vars(first.guides[0])


@pytest.mark.parametrize(
    ("light_dir", "message"),
    [
        (None, "light_dir is missing"),
        ("left", "light_dir is 'left'"),
        ("60,35.5", "light_dir is '60,35.5'"),
        ([], r"light_dir is \[\]"),
        ([(60, 35), (0, 20)], "light_dir is"),
        ([LEFT, (0, 20)], "light_dir is"),
        ((1, 2, 3, 4), "light_dir is"),
        ((0, 100), "elevation is 100"),
        ("absent.exr", "does not exist"),
    ],
)
def test_a_bad_light_fails_before_the_picture_is_read(light_dir, message):
    with pytest.raises(InputError, match=message):
        relight("absent.png", light_dir)


def test_bad_frames_fail_at_the_call(scene):
    with pytest.raises(InputError, match="light_dir is 60"):
        relight_frames(scene, (60, 35))
    with pytest.raises(InputError, match="prepare"):
        relight_frames("room.jpg", [LEFT])
    with pytest.raises(InputError, match="gamma"):
        relight_frames(scene, [LEFT], gamma=-1)
