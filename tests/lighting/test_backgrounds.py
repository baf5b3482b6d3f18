"""Matching a background's light, and relighting the background, on path-traced rooms."""

import gc
import weakref

import numpy as np
import pytest

from spotlight import InputError, Light, prepare, relight
from spotlight.evaluation.rooms import room_pair
from spotlight.sample import PHOTO_LIGHT, sample_cutout, sample_photo, sample_room, sample_scene


@pytest.fixture(scope="module", params=[0, 1, 2])
def room(request):
    pair = room_pair(request.param, width=160)
    return pair, pair.scene()


def test_match_finds_a_rooms_light(room, apart):
    pair, scene = room
    result = relight(scene, "match", softness=2)
    assert apart(result.lights[0], pair.old_light) < 20
    assert result.lights[0].softness == 2
    assert result.confidence > 0.5
    assert not result.doubts


def test_match_reads_a_photographed_objects_own_shadow(apart):
    photo, mask = sample_photo(256)
    room = sample_room(256)
    result = relight(photo, "match", mask=mask, fov=room.maps["fov"], pitch=room.maps["pitch"], flat_ground=True)
    assert apart(result.lights[0], PHOTO_LIGHT) < 25


def test_match_says_when_there_is_nothing_to_go_by(scene):
    result = relight(scene, "match")
    assert result.confidence < 0.1 and result.lights[0].softness > 20
    assert "too little of its light" in result.doubts[0]


def test_an_inserted_cutouts_old_light_is_no_evidence():
    assert relight(sample_room(128).image, "match", insert=sample_cutout(128), flat_ground=True).confidence < 0.1


def test_full_scene_clearly_beats_leaving_the_background_alone(room):
    pair, scene = room
    alone, relit = (relight(scene, pair.light, full_scene=whole) for whole in (False, True))
    before, after = (np.sqrt(np.mean((each.image - pair.after)[each.mask == 0] ** 2)) for each in (alone, relit))
    assert after < 0.8 * before
    np.testing.assert_allclose(relit.image[alone.mask == 1], alone.image[alone.mask == 1], atol=1e-6)


def test_the_wall_answers_the_light_and_keeps_its_pattern(scene):
    wall, original = np.s_[5:25, 10:180, 1], relight(scene, (180, 35)).image
    front, behind = (relight(scene, (azimuth, 35), full_scene=True).image for azimuth in (0, 180))
    assert front[wall].mean() > behind[wall].mean() + 0.15
    assert np.corrcoef(behind[wall].ravel(), original[wall].ravel())[0, 1] > 0.95


def test_a_coloured_light_tints_the_floor_and_the_layers_agree(scene):
    result = relight(scene, [Light(40, 40, color=(0.4, 0.7, 1.5)), Light(-40, 40)], full_scene=True)
    layers = result.layers()
    red, _, blue = layers["shadow_multiply"][-5, 5]
    assert blue > 1.15 * red
    alpha = layers["object"][..., 3:]
    rebuilt = layers["background"] * layers["shadow_multiply"] * (1 - alpha) + layers["object"][..., :3] * alpha
    np.testing.assert_allclose(rebuilt, layers["result"], atol=1e-5)


def test_full_scene_works_on_estimated_ground_and_needs_a_background():
    room, cutout = sample_room(128).image, sample_cutout(128)
    warm = relight(room, (40, 40), insert=cutout, flat_ground=True, color=(1, 0.6, 0.3), full_scene=True).image
    assert warm[-3, 3, 2] < 0.9 * room[-3, 3, 2] / 255
    with pytest.raises(InputError, match="full_scene relights a background"):
        relight(prepare(cutout, flat_ground=True), (40, 40), full_scene=True)


def test_a_relit_scene_is_freed():
    scene = sample_scene(64)
    relight(scene, (40, 40), full_scene=True)
    reference = weakref.ref(scene)
    del scene
    gc.collect()
    assert reference() is None
