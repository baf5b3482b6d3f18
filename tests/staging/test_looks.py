"""What pieces take from a room: its lens, its light, its colours, its film and its gloss."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from shadows import Camera, Mesh, Receiver, cast_shadow, rasterize
from shadows.primitives import placed, sphere
from spotlight import Insert, Light, prepare_room, relight
from spotlight.imaging.color import to_linear, to_srgb

LAMP = Light(-30, 45, softness=5, strength=0.6, color=(1, 1, 1))


@pytest.fixture(scope="module")
def ball(block):
    return replace(sphere(), materials=block((1, 1, 1), color=(0.8, 0.8, 0.8)).materials[:1])


@pytest.mark.parametrize("fov", [42, 85])
def test_the_lens_and_the_tilt_are_read_from_straight_lines(block, fov):
    rng, places = np.random.default_rng(0), [(x, -1.5, z) for x in range(-3, 4) for z in range(-3, 3)]
    cupboards = [block((0.6, rng.uniform(0.4, 1.6), 0.6), at) for at in places]
    seen = rasterize(placed(Mesh.join(cupboards), (0, 0, -7), turn=(0, 33, 0)), Camera.from_fov(512, 384, fov, 12), 2)
    picture = (seen.normals.numpy() @ (0.25, 0.4, 0.1) + 0.45) * seen.coverage.numpy()
    room = prepare_room(np.dstack([picture] * 3).clip(0, 1), flat_ground=True)
    assert room.fov == pytest.approx(fov, abs=6) and room.camera.pitch == pytest.approx(12, abs=2)


def test_a_window_gives_the_light_whatever_is_put_in(build, block, ball):
    dim = (0.08, 0.08, 0.08)
    wall, window = (
        block((0.1, 3, 6), (-1.7, build.floor, -3.9), dim),
        block((0.12, 1, 2), (-1.7, -0.6, -4.2), (1, 1, 1)),
    )
    room = build(wall, window, floor=dim, wall=dim).prepared()
    first, second = (
        relight(room, "match", insert=Insert(ball, at=at, height=height))
        for at, height in (((0.4, 0.9), 0.2), ((0.8, 0.6), 0.9))
    )
    assert first.lights == second.lights and not first.doubts
    assert -150 < first.lights[0].azimuth < -80 and first.lights[0].softness > 10


def test_the_sun_is_hard_and_an_overcast_day_is_not(build, block, ball):
    post, piece = block((0.5, 1.4, 0.5), (-1.2, build.floor, -4)), Insert(ball, height=0.4)
    built = build(post)
    ground = Receiver.from_depth(built.maps["depth"], built.camera)
    shadow = cast_shadow(post, ground, Light(-110, 32, softness=0.5)).numpy() * (ground.points[..., 1] < -1.49).numpy()
    sunny = built.prepared(to_srgb(built.linear * (1 - 0.8 * shadow[..., None])))
    light = relight(sunny, "match", insert=piece).lights[0]
    assert light.azimuth == pytest.approx(-110, abs=15) and light.softness < 5 and light.strength > 0.65
    assert relight(sunny, (40, 40), insert=piece).lights[0].softness == light.softness
    assert relight(built.prepared(), "match", insert=piece).lights[0].softness > 15


def test_each_side_takes_the_colour_of_its_wall(build, block, ball):
    def warmth(left, right):
        walls = [block((0.1, 3, 6), (x, build.floor, -3.9), color) for x, color in ((-1.2, left), (1.2, right))]
        built = build(*walls)
        result = relight(built.prepared(), LAMP, insert=Insert(ball, at=built.at(0, 0, -3), height=0.8))
        red, _, blue = np.moveaxis(to_linear(result.image), -1, 0)
        halves = np.s_[:, :86], np.s_[:, 106:]
        return [np.log(red[half] / blue[half])[result.mask[half] == 1].mean() for half in halves]

    orange, grey, blue = (0.8, 0.3, 0.05), (0.5, 0.5, 0.5), (0.05, 0.3, 0.8)
    assert np.abs(warmth(grey, grey)).max() < 0.03
    assert min(warmth(orange, orange)) > 0.5
    left, right = warmth(orange, blue)
    assert left > right + 0.3


def test_a_piece_takes_the_picture_s_blacks_grain_and_blur(build, block):
    built = build(*(block((0.6, 1, 0.5), (x, build.floor, -4), (0.001,) * 3) for x in (-1.8, -1, 1, 1.8)))
    clean, piece = to_srgb(built.linear), Insert(block((1, 1, 1), color=(0, 0, 0)), at=(0.5, 0.9), height=0.6)

    def lit(picture):
        result = relight(built.prepared(picture.clip(0, 1)), LAMP, insert=piece, reflection=0)
        return result.image[100:125, 70:125, 1]

    face, plain = np.s_[:, 18:34], lit(clean)
    assert plain[face].mean() < 0.18 and lit(0.2 + 0.8 * clean)[face].min() > 0.24
    noisy = lit(clean + np.random.default_rng(0).normal(0, 0.02, clean.shape))
    assert (noisy - plain)[face].std() == pytest.approx(0.02, rel=0.3) and np.diff(plain[face]).std() < 0.004
    assert np.abs(np.diff(lit(cv2.GaussianBlur(clean, (0, 0), 2)))).max() < 0.4 * np.abs(np.diff(plain)).max()


def test_a_glossy_floor_mirrors_a_piece_and_a_matte_one_does_not(build, block):
    things = [
        block((0.5, 1.2, 0.3), (x, build.floor, -5), (shade,) * 3) for x, shade in ((-2, 0.9), (-1, 0.02), (1.5, 0.9))
    ]
    built = build(*things)
    wall = block((30, 6, 0.1), (0, build.floor, -7), (0.5, 0.5, 0.5))
    flipped = placed(Mesh.join([*things, wall]), (0, 2 * build.floor, 0), np.array([1, -1, 1]))
    on_floor = (built.seen.normals[..., 1:2] > 0.9).numpy()
    glossy = built.linear + 0.3 * on_floor * (rasterize(flipped, built.camera, 1).albedo.numpy() - built.linear)
    piece = Insert(block((1, 2, 1), color=(0.8, 0.02, 0.02)), at=built.at(0, 0, -3.6), height=0.8)
    shiny, matte = (relight(built.prepared(to_srgb(each)), LAMP, insert=piece) for each in (glossy, built.linear))
    assert shiny.finish.reflection == pytest.approx(0.3, abs=0.08) and matte.finish.reflection == 0
    x, y = (built.at(0, -0.35, -3.4) * (192, 144)).astype(int)
    assert np.ptp(shiny.image[y, x]) > np.ptp(matte.image[y, x]) + 0.06
