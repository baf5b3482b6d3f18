"""Where pieces stand and how large they are, in rooms whose geometry is known."""

import numpy as np
import pytest
import trimesh

from spotlight import InputError, Insert, Light, prepare, prepare_room, relight, shrunk
from spotlight.imaging.color import to_srgb
from spotlight.preparation import model
from spotlight.sample import sample_cutout

SUN = Light(-90, 40, softness=1, strength=0.7, color=(1, 1, 1))


def pixel(result, at):
    return result.image[int(at[1] * result.image.shape[0]), int(at[0] * result.image.shape[1])]


@pytest.fixture(scope="module")
def table(bare, block):
    return Insert(block((1.4, 0.5, 0.9)), at=bare.at(0, 0, -3), height=0.5)


def test_a_room_gives_the_picture_s_own_result(bare, room, table):
    direct = relight(to_srgb(bare.linear), SUN, insert=table, **bare.maps)
    np.testing.assert_array_equal(relight(room, SUN, insert=table).image, direct.image)


def test_heights_are_metres_by_the_depth_or_the_camera_s_height(bare, room, block):
    post = Insert(block((0.1, 1, 0.1)), at=bare.at(0, 0, -3), height=0.8)
    for own, height in ((room, 0.8), (bare.prepared(camera_height=3), 0.4)):
        top = np.flatnonzero(relight(own, SUN, insert=post).mask.max(1) > 0.5)[0]
        assert top == pytest.approx(bare.at(0, height, -3.03)[1] * 144, abs=1.5)
    assert room.camera_height == pytest.approx(1.5, abs=0.01)


def test_only_an_insert_keeps_a_gltf_s_own_metres(room, tmp_path):
    trimesh.creation.box((0.3, 0.25, 0.3)).export(path := tmp_path / "box.glb")
    assert prepare(room, insert=Insert(path)).pieces[0].height == pytest.approx(0.25)
    assert np.ptp(np.nonzero(relight(room, SUN, insert=path).mask)[0]) == pytest.approx(0.36 * 144, abs=3)


def test_flat_ground_has_no_scale_unless_the_camera_s_height_is_given(bare, table):
    picture = to_srgb(bare.linear)
    assert "camera_height" in prepare(picture, insert=table, flat_ground=True).doubts[0]
    assert not prepare(picture, insert=table, flat_ground=True, camera_height=1.5).doubts


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("kind", ["model", "cutout"])
def test_a_piece_aimed_at_another_stands_on_it_and_shades_it(bare, room, block, table, kind, order):
    source = block((0.2, 0.3, 0.2), color=(0.7, 0.05, 0.05)) if kind == "model" else sample_cutout(160)
    vase = Insert(source, at=bare.at(-0.3, 0.5, -3), height=0.3)
    own = room if kind == "model" else bare.prepared(flat_ground=True)  # no download
    result, alone = relight(own, SUN, insert=[table, vase][::order]), relight(own, SUN, insert=table)
    low, high = result.scene.pieces[::order][1].bounds[:, 1] - bare.floor
    assert (low, high) == pytest.approx((0.5, 0.8), abs=0.001 if kind == "model" else 0.07) and not result.doubts
    shaded = bare.at(0.02, 0.5, -3.0) if kind == "model" else bare.at(-0.06, 0.5, -3.15)
    assert pixel(result, shaded).mean() < 0.8 * pixel(alone, shaded).mean()
    lit = bare.at(0.6, 0.5, -2.7)
    assert pixel(result, lit) == pytest.approx(pixel(alone, lit), abs=0.02)


def test_a_piece_aimed_at_a_table_s_edge_does_not_sink_behind_it(bare, room, block, table):
    vase = Insert(block((0.2, 0.3, 0.2)), at=bare.at(0, 0.45, -2.55), height=0.3)
    assert prepare(room, insert=[table, vase]).pieces[1].bounds[0, 1] == pytest.approx(bare.floor + 0.5, abs=1e-3)


def test_a_piece_stands_on_the_room_s_own_table(build, block):
    built = build(block((1.2, 0.7, 1.2), (0.8, build.floor, -3)))
    scene = prepare(built.prepared(), insert=Insert(block((1, 1, 1)), at=built.at(0.8, 0.7, -3), height=0.2))
    assert scene.pieces[0].bounds[0, 1] == pytest.approx(build.floor + 0.7, abs=0.01) and not scene.doubts


def test_nearer_pieces_hide_further_ones_and_crossing_shadows_are_no_darker(bare, room, block):
    red, blue = (block((0.5, 1, 0.5), color=color) for color in ((0.7, 0.05, 0.05), (0.05, 0.05, 0.7)))
    near, far = Insert(red, at=bare.at(0, 0, -2.8), height=0.9), Insert(blue, at=bare.at(0.3, 0, -3.6), height=1.4)
    for pieces in ([near, far], [far, near]):
        assert pixel(relight(room, SUN, insert=pieces), bare.at(0.2, 0.7, -2.55)).argmax() == 0
    beside, crossed = Insert(blue, at=bare.at(-0.7, 0, -2.8), height=1.3), bare.at(0.85, 0, -2.8)
    one, both = (pixel(relight(room, SUN, insert=each), crossed).mean() for each in (near, [near, beside]))
    assert one < 0.5 and both == pytest.approx(one, abs=0.03)


def test_default_spots_are_on_clear_floor_and_apart(build, block):
    built = build(block((1.6, 1.1, 0.2), (0, build.floor, -2.6)))  # where the usual spot is
    scene = prepare(built.prepared(), insert=[Insert(block((1, 1, 1)), height=0.35)] * 3)
    assert not scene.doubts
    assert [piece.bounds[0, 1] for piece in scene.pieces] == pytest.approx([build.floor] * 3, abs=1e-3)


def test_a_piece_may_stand_below_the_frame(room, block):
    result = relight(room, SUN, insert=Insert(block((0.3, 1, 0.3)), at=(0.5, 1.2), height=1))
    assert result.mask[-1].max() == 1 and not result.doubts


def test_hidden_floating_and_colliding_pieces_raise_doubts(build, block):
    built, cube = build(block((1.6, 1.2, 0.3), (-1, build.floor, -3))), block((1, 1, 1))
    own = built.prepared()

    def doubts(*places, height=0.5):
        return " ".join(prepare(own, insert=[Insert(cube, at=built.at(*at), height=height) for at in places]).doubts)

    assert "Piece 2 is wholly hidden" in doubts((1, 0, -3), (-1.2, 0, -4))
    assert "Piece 1 floats" in doubts((1, 1.7, -6.95))
    assert "Piece 1 and piece 2 collide" in doubts((1, 0, -3), (1.25, 0, -2.95))
    assert "runs into" in doubts((-1, 0, -2.75))
    assert not doubts((1, 0, -3), (1.55, 0, -3))


def test_a_move_draws_only_the_piece_that_moved(bare, room, block, table, monkeypatch):
    drawn, draw, stool = [], model.draw_model, block((1, 1, 1))
    monkeypatch.setattr(model, "draw_model", lambda *arguments: drawn.append(1) or draw(*arguments))
    prepare(room, insert=[table, Insert(stool, at=bare.at(1.3, 0, -3), height=0.3)])
    drawn.clear()
    prepare(room, insert=[table, Insert(stool, at=bare.at(1.3, 0, -3.4), height=0.3)])
    assert len(drawn) == 1


def test_a_model_that_is_saved_again_is_read_again(room, tmp_path):
    for height in (0.2, 0.4):
        trimesh.creation.box((0.3, height, 0.3)).export(path := tmp_path / "box.glb")
        assert prepare(room, insert=Insert(path)).pieces[0].height == pytest.approx(height)


def test_all_else_works_on_several_pieces(bare, room, block, table):
    scene = prepare(room, insert=[table, Insert(block((1, 1, 1)), at=bare.at(0, 0.5, -3), height=0.3)])
    result = relight(scene, SUN, reflection=0.3)
    layers = result.layers()
    alpha = layers["object"][..., 3:]
    rebuilt = layers["background"] * layers["shadow_multiply"] * (1 - alpha) + layers["object"][..., :3] * alpha
    np.testing.assert_allclose(rebuilt, layers["result"], atol=1e-5)
    assert relight(scene, shadow=result.shadow).lights[0].azimuth == pytest.approx(-90, abs=5)
    small = relight(shrunk(scene, 96 * 72), SUN, reflection=0.3).image
    for other in (relight(scene, SUN, reflection=0.3, backbone="shader").image, small.repeat(2, 0).repeat(2, 1)):
        assert np.abs(other - result.image).mean() < 0.015


def test_mistakes_are_named(room, block, table):
    cube = block((1, 1, 1))
    for call, words in [
        (lambda: Insert(cube, height=1, size=0.3), "height and size"),
        (lambda: Insert(cube, height=-1), "height is -1"),
        (lambda: Insert(cube, at=(0.5, 0.8), pose=np.eye(4)), "pose already"),
        (lambda: prepare(room, insert=[]), "lists 0 pieces"),
        (lambda: prepare(room, insert=table, at=(0.5, 0.8)), "for each piece"),
        (lambda: prepare(room, insert=table, fov=40), "Pass it to prepare_room"),
        (lambda: prepare(room, insert=[table, Insert(cube, height=80)]), "Piece 2: .* reaches the camera"),
        (lambda: prepare_room("absent.png"), "does not exist"),
    ]:
        with pytest.raises(InputError, match=words):
            call()
