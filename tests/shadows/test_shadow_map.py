"""Shadows against closed-form cases and against Embree."""

import math
from dataclasses import replace

import numpy as np
import pytest
import torch

from shadows import (
    Camera,
    Light,
    Material,
    Mesh,
    Receiver,
    ShadowMaps,
    Triangles,
    cast_shadow,
    ground_depth,
    kernels,
    rasterize,
)
from shadows.pixel_height import pixel_height_caster, pixel_height_of
from shadows.primitives import box, placed, sheet, sphere
from shadows.shadow_map import cone_directions, disc_points
from spotlight.training.synthetic.objects import random_object
from spotlight.training.synthetic.tracer import Tracer

CAMERA = Camera.from_fov(256, 192, 55, pitch=35)
GROUND = -2.0
SPOT = np.array([0, GROUND, -2.9])
FLOOR = Receiver.from_depth(ground_depth(CAMERA, -GROUND), CAMERA)


def shadow_at(mesh, light, points):
    points = torch.tensor(np.reshape(points, (-1, 3)), dtype=torch.float32)
    up = torch.tensor([0.0, 1, 0]).expand_as(points)
    return ShadowMaps.of_light(Triangles.of(mesh), light).on_receiver(points, up, torch.zeros(len(points))).numpy()


def along_x(start, end, count=801):
    x = np.linspace(start, end, count)
    return x, np.stack([x, 0 * x, 0 * x], 1)


def test_a_ball_casts_the_ellipse_that_trigonometry_gives():
    x, line = along_x(-3, 0)
    dark = x[shadow_at(placed(sphere(0.25), (0, 1, 0)), Light(90, 30, softness=0), line) > 0.5]
    assert dark.mean() == pytest.approx(-math.sqrt(3), abs=0.01)
    assert np.ptp(dark) == pytest.approx(2 * 0.25 / math.sin(math.radians(30)), rel=0.02)


def test_the_negative_shadow_falls_on_the_other_side():
    _x, line = along_x(-3, 3)
    ball, light = placed(sphere(0.25), (0, 1, 0)), Light(90, 40)
    assert shadow_at(ball, light.opposite(), line) == pytest.approx(shadow_at(ball, light, line)[::-1], abs=0.08)


@pytest.mark.parametrize("height", [0.2, 1.0])
@pytest.mark.parametrize("softness", [3, 10])
def test_a_straight_edge_hides_a_segment_of_the_lights_disc(height, softness):
    x, line = along_x(-0.3, 0.3)
    slab = placed(box((1, 0.002, 1)), (0.5, height, 0))
    cut = np.clip(x / (height * math.tan(math.radians(softness))), -1, 1)
    expected = 0.5 + (np.arcsin(cut) + cut * np.sqrt(1 - cut**2)) / np.pi
    shadow = shadow_at(slab, Light(0, 90, softness), line)
    assert np.abs(shadow - expected)[expected > 0].mean() < 0.015
    if height == 1:
        assert np.abs(np.diff(shadow)).max() < 0.04, "the penumbra shows steps"


def test_there_is_no_gap_under_the_feet():
    block = placed(box((0.4, 1, 0.4)), (0, 0.5, 0))
    assert shadow_at(block, Light(90, 45, softness=8), [-0.21, 0, 0]) > 0.98


def test_a_light_below_the_horizon_casts_nothing_on_the_ground():
    assert not cast_shadow(placed(sphere(0.4), SPOT + np.array([0, 0.4, 0])), FLOOR, Light(30, -20)).any()


def test_a_shadow_climbs_a_wall():
    depth = np.minimum(ground_depth(CAMERA, -GROUND), 3.4 / -CAMERA.rays()[..., 2])
    room = Receiver.from_depth(depth, CAMERA)
    shadow = cast_shadow(placed(box((0.3, 1, 0.02)), SPOT + np.array([0, 0.5, 0])), room, Light(0, 30, softness=0))
    top = room.points[shadow > 0.5][:, 1].max() - GROUND
    assert top == pytest.approx(1 - 0.5 * math.tan(math.radians(30)), abs=0.03)


@pytest.mark.parametrize("softness", [0, 2, 6, 15])
@pytest.mark.parametrize("seed", [0, 1, 3, 7])
def test_shadows_match_ray_tracing(seed, softness):
    mesh, light = placed(random_object(np.random.default_rng(seed)), SPOT), Light(70 + 50 * seed, 40, softness)
    points = FLOOR.points[30:].reshape(-1, 3).numpy()[::2]
    tracer, directions = Tracer(mesh), cone_directions(light, disc_points(256 if softness else 1))
    traced = sum(
        tracer.occluded(points + np.array([0, 0.0001, 0]), np.tile(d, (len(points), 1))) * d[1] for d in directions
    )
    traced /= directions[:, 1].sum()
    ours = shadow_at(mesh, light, points)
    area = (traced > 0) | (ours > 0)
    assert area.sum() > 300
    assert np.abs(ours - traced)[area].mean() < 0.02


@pytest.mark.parametrize("softness", [0, 6])
def test_a_convex_object_has_no_acne_and_a_roof_shades_it(softness):
    ball, light = placed(sphere(0.5, 48), SPOT + np.array([0, 0.5, 0])), Light(50, 40, softness)
    drawn = rasterize(ball, CAMERA)
    surface = [plane[drawn.coverage == 1] for plane in (drawn.points, drawn.normals, drawn.face_normals)]
    maps = ShadowMaps.of_light(Triangles.of(ball), light)
    assert (maps.incident(surface[1]) - maps.on_surface(*surface)).max() < 0.02
    roofed = Mesh.join([ball, placed(box((5, 0.02, 5)), SPOT + np.array([0, 1.1, 0]))])
    assert ShadowMaps.of_light(Triangles.of(roofed), light).on_surface(*surface).max() < 0.01


def lattice():
    texture = np.full((8, 8, 4), 255, np.uint8)
    texture[:, 4:, 3] = 0
    x, z = np.meshgrid([-0.5, 0.5], [-0.5, 0.5])
    return replace(
        sheet(np.stack([x, 0 * x + 1, z], -1)), materials=(Material(color_texture=texture, alpha_cutoff=0.5),)
    )


def test_light_passes_through_an_alpha_cut_out():
    assert shadow_at(lattice(), Light(0, 90, softness=1), [[-0.25, 0, 0], [0.25, 0, 0]]) == pytest.approx(
        [1, 0], abs=1e-4
    )


@pytest.mark.parametrize(
    "device", ["cpu", pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU"))]
)
def test_the_torch_kernels_match_the_compiled_ones(device, monkeypatch):
    mesh = placed(Mesh.join([random_object(np.random.default_rng(7)), lattice()]), SPOT)
    light, floor = Light(60, 45, 5), Receiver.from_depth(ground_depth(CAMERA, -GROUND), CAMERA, device=device)
    assert kernels.kernels_for(torch.device("cpu")) is kernels.COMPILED
    expected, drawn = cast_shadow(mesh, FLOOR, light), rasterize(mesh, CAMERA)
    monkeypatch.setattr(kernels, "COMPILED", kernels.TWINS)
    monkeypatch.setattr(kernels.any_device, "FRAGMENTS_AT_ONCE", 1 << 18)
    monkeypatch.setattr(kernels.any_device, "LOOK_UPS_AT_ONCE", 1 << 18)
    assert (cast_shadow(mesh, floor, light).cpu() - expected).abs()[expected > 0].mean() < 1e-3
    twin = rasterize(mesh, CAMERA, device=device)
    assert (twin.coverage.cpu() - drawn.coverage).abs().mean() < 1e-4
    assert (twin.normals.cpu() - drawn.normals).abs().mean() < 1e-3


def test_a_pixel_height_shadow_lands_where_the_models_formula_says():
    camera = Camera.from_fov(240, 200, 50)
    mask = np.zeros((200, 240), bool)
    mask[120:160, 140:160] = True
    light, floor = Light(150, 45, softness=0), Receiver.from_depth(ground_depth(camera), camera)
    caster = pixel_height_caster(mask, camera, ground=-1)
    assert pixel_height_of(caster.vertices, camera, -1).max() == pytest.approx(40, abs=0.1)
    lamp = np.multiply(light.direction, 1e6)
    lamp_height, corner = pixel_height_of(lamp, camera, -1), np.array([140, 120])
    tip = (lamp_height * corner - 40 * camera.project(lamp)[:2]) / (lamp_height - 40)
    rows, columns = np.nonzero(cast_shadow(caster, floor, light).numpy() > 0.5)
    assert (columns.min(), rows.max()) == pytest.approx(tuple(tip), abs=2)
