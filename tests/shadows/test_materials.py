"""Wrapping, blended alpha, sides and normal maps, as drawn and as cast."""

from dataclasses import replace

import numpy as np
import pytest

from shadows import (
    Camera,
    InputError,
    Light,
    Material,
    Mesh,
    Receiver,
    cast_shadow,
    ground_depth,
    kernels,
    load_mesh,
    rasterize,
)
from shadows.primitives import placed, sphere

CAMERA = Camera(60, 60, (30, 30), (30, 30))  # a card at z = -1 fills it
CORNERS = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])


def card(z=-1.0, uv=None, **material):
    """Its front faces the camera, and by default a texture covers it once, upright."""
    uv = CORNERS * (0.5, -0.5) + 0.5 if uv is None else uv
    return Mesh.build(np.c_[CORNERS * -z, [z] * 4], [[0, 1, 2], [0, 2, 3]], uv=uv, material=Material(**material))


def pane(color, z=-1.0):
    return card(z, color=color, blended=True)


def lying(mesh, height=0.0, scale=1.0):
    return placed(placed(mesh, (0, 0, 1)), (0, height, 0), scale, turn=(-90, 0, 0))


def shadow_under(mesh):
    camera = Camera.from_fov(48, 48, 20, pitch=90)
    floor = Receiver.from_depth(ground_depth(camera, 3), camera)
    return cast_shadow(lying(mesh, -2), floor, Light(0, 90, softness=4))


@pytest.mark.parametrize("down", [False, True])
@pytest.mark.parametrize(("wrap", "expected"), [("repeat", "010101"), ("clamp", "000111"), ("mirror", "100110")])
def test_wrapping_of_colour_and_of_holes(wrap, expected, down):
    texture = np.uint8([[[0] * 4] * 8 + [[255] * 4] * 8])
    stated = {
        "uv": CORNERS * (1.5, -1.5) + 0.5,
        "color_texture": texture.swapaxes(0, 1) if down else texture,
        "color_wrap": ("repeat", wrap) if down else (wrap, "repeat"),
    }
    colour, holes = (
        rasterize(card(**stated), CAMERA).albedo[..., 0],
        rasterize(card(**stated, alpha_cutoff=0.5), CAMERA),
    )
    for plane in (colour, holes.coverage):
        assert (plane.T if down else plane)[30, 5::10].tolist() == pytest.approx(list(map(int, expected)), abs=1e-3)


@pytest.mark.parametrize("twins", [False, True])
def test_panes_blend_in_order_of_depth(twins, monkeypatch):
    if twins:
        monkeypatch.setattr(kernels, "COMPILED", kernels.TWINS)
    panes = [pane((0, 1, 0, 0.5), z=-2), pane((1, 0, 0, 0.2)), pane((1, 1, 1, 0.9), z=-4)]
    drawn = rasterize(Mesh.join([*panes, card(-3, color=(0, 0, 1, 1))]), CAMERA)
    assert np.allclose(drawn.albedo, [0.2, 0.4, 0.4], atol=1e-5) and np.allclose(drawn.coverage, 1)
    drawn = rasterize(Mesh.join(panes[:2]), CAMERA)
    assert np.allclose(drawn.albedo, [1 / 3, 2 / 3, 0], atol=1e-5) and np.allclose(drawn.coverage, 0.6)
    assert np.allclose(drawn.depth, 2)  # of the pane that shows most


def test_a_label_that_lies_exactly_on_a_surface_shows():
    drawn = rasterize(Mesh.join([card(color=(0, 0, 0, 1)), pane((1, 1, 1, 0.25))]), CAMERA)
    assert np.allclose(drawn.albedo, 0.25) and np.allclose(drawn.coverage, 1)


def test_texture_and_vertex_alpha_multiply():
    mesh = card(color_texture=np.full((2, 2, 4), 102, np.uint8), blended=True)
    coverage = rasterize(replace(mesh, alphas=np.float32([0, 1, 1, 0])), CAMERA).coverage
    assert np.allclose(coverage, 0.4 * (np.arange(60) + 0.5) / 60, atol=0.003)


@pytest.mark.parametrize("alpha", [0, 0.3, 0.8, 1])
def test_a_pane_stops_its_share_of_the_light(alpha):
    shadow = shadow_under(pane((1, 1, 1, alpha)))
    assert shadow.mean() == pytest.approx(alpha, abs=0.02) and shadow.std() < 0.05


def test_a_single_sided_face_is_not_drawn_from_behind_but_casts():
    front = card(double_sided=False)
    back, mirrored = replace(front, faces=front.faces[:, ::-1].copy()), placed(front, scale=np.array([-1, 1, 1]))
    assert [rasterize(each, CAMERA).coverage.mean() for each in (front, back, mirrored)] == [1, 0, 1]
    assert shadow_under(back).min() > 0.99


TILTED = np.full((2, 2, 3), np.rint((np.array([0.48, 0.6, 0.64]) + 1) * 127.5), np.uint8)


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda mesh: mesh, (0.48, 0.6, 0.64)),
        (lambda mesh: placed(mesh, turn=(0, 0, 90)), (-0.6, 0.48, 0.64)),
        (lambda mesh: placed(mesh, scale=np.array([-1, 1, 1])), (-0.48, 0.6, 0.64)),
        (lambda mesh: placed(mesh, (0, 0, -2), turn=(0, 180, 0)), (0.48, -0.6, 0.64)),  # a bump's back is a dent
    ],
)
@pytest.mark.parametrize("tangents", [None, np.tile(np.float32([1, 0, 0, 1]), (4, 1))])
def test_a_normal_map_turns_with_its_surface(change, expected, tangents):
    mesh = replace(card(normal_texture=TILTED), normals=np.tile(np.float32([0, 0, 1]), (4, 1)), tangents=tangents)
    assert rasterize(change(mesh), CAMERA).normals[30, 30].tolist() == pytest.approx(expected, abs=0.01)


def test_a_normal_map_follows_its_own_uvs_and_its_strength():
    mesh = card(normal_texture=TILTED, normal_scale=0.5)
    normal = rasterize(replace(mesh, normal_uv=-mesh.uv), CAMERA).normals[30, 30]
    assert (normal / normal[2] * 0.64).tolist() == pytest.approx((-0.24, -0.3, 0.64), abs=0.01)


def blot(rgb, soft=True):
    """A round patch on the ground, wider than a unit ball."""
    radius = np.hypot(*np.mgrid[-1:1:32j, -1:1:32j])
    texture = np.dstack([np.full((32, 32, 3), rgb), 255 * ((1 - radius).clip(0) if soft else radius < 1)])
    return lying(card(color_texture=texture.astype(np.uint8), blended=True), -0.999, 3)


@pytest.mark.parametrize("up", ["y", "z"])
@pytest.mark.parametrize("extra", [blot(0), pane((1, 1, 1, 0), z=-5), card(-5, color=(1, 1, 1, 0.2), alpha_cutoff=0.5)])
def test_a_baked_shadow_or_an_invisible_part_is_no_part_of_the_model(extra, up):
    mesh = load_mesh(placed(Mesh.join([sphere(), extra]), turn=(90 * (up == "z"), 0, 0)), up=up)
    assert len(mesh.faces) == len(sphere().faces) and mesh.bounds == pytest.approx(sphere().bounds, abs=1e-6)


@pytest.mark.parametrize("extra", [blot(0, soft=False), blot(200), placed(blot(0), (0, 1, 0))])
def test_a_black_rug_a_puddle_and_a_smoked_shelf_stay(extra):
    assert load_mesh(Mesh.join([sphere(), extra])).bounds[1, 0] == 3


def test_a_wholly_transparent_model_is_refused():
    with pytest.raises(InputError, match="wholly transparent"):
        load_mesh(pane((1, 1, 1, 0)))
