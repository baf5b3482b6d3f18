"""The rasteriser against closed-form cases."""

import math
from dataclasses import replace

import numpy as np
import pytest

from shadows import Camera, InputError, Light, Material, Mesh, raster, rasterize
from shadows.primitives import placed, sheet, sphere

CAMERA = Camera.from_fov(96, 96, 50)


def card(material=None, z=-3.0, colors=None):
    x, y = np.meshgrid([-1.0, 1], [-1.0, 1])
    mesh = replace(sheet(np.stack([x, y, 0 * x + z], -1)), materials=(material or Material(),))
    return mesh if colors is None else replace(mesh, colors=np.tile(np.float32(colors), (4, 1)))


def test_a_ball_has_its_true_area_depth_and_normals():
    drawn = rasterize(placed(sphere(1, 64), (0, 0, -4)), CAMERA)
    assert drawn.coverage.sum() == pytest.approx(math.pi * CAMERA.focal[0] ** 2 / 15, rel=0.005)
    assert ((drawn.coverage > 0) & (drawn.coverage < 1)).sum() > 100
    assert drawn.depth[48, 48] == pytest.approx(3, abs=0.005)
    inside = drawn.coverage == 1
    assert np.abs(drawn.normals[inside].numpy() - (drawn.points[inside].numpy() - [0, 0, -4])).mean() < 0.005


def test_factors_textures_and_vertex_colours_multiply_in_linear_light():
    texture = np.full((64, 64, 4), 255, np.uint8)
    texture[:32, :32, :3] = 128
    finish = np.full((2, 2, 2), [51, 255], np.uint8)
    drawn = rasterize(card(Material((1, 0.5, 1, 1), 0.5, 0.8, texture, finish), colors=(1, 1, 0.25)), CAMERA)
    assert drawn.albedo[30, 30].tolist() == pytest.approx([0.2159, 0.1079, 0.054], abs=1e-3)
    assert drawn.albedo[66, 30].tolist() == pytest.approx([1, 0.5, 0.25], abs=1e-3)
    assert (drawn.roughness[40, 40], drawn.metallic[40, 40]) == pytest.approx((0.1, 0.8), abs=1e-3)


def test_a_fine_texture_averages_out():
    texture = np.full((512, 512, 4), 255, np.uint8)
    texture[::2, :, :3] = 0
    albedo = rasterize(card(Material(color_texture=texture), z=-9), CAMERA).albedo[42:54, 42:54]
    assert (albedo - 0.5).abs().max() < 0.05


def test_a_cut_out_shows_what_is_behind_it():
    texture = np.full((16, 16, 4), 255, np.uint8)
    texture[:, 8:, 3] = 0
    depth = rasterize(Mesh.join([card(Material(color_texture=texture, alpha_cutoff=0.5)), card(z=-4)]), CAMERA).depth
    assert (depth[48, 35], depth[48, 60]) == pytest.approx((3, 4), abs=1e-3)


def test_drawing_in_bands_changes_nothing(monkeypatch):
    ball = placed(sphere(), (0.3, 0, -4))
    whole = rasterize(ball, CAMERA)
    monkeypatch.setattr(raster, "SAMPLES_AT_ONCE", 9000)
    assert (rasterize(ball, CAMERA).depth - whole.depth).abs().max() < 1e-3


def test_a_model_behind_the_camera_is_refused():
    with pytest.raises(InputError, match="behind the camera"):
        rasterize(sphere(), CAMERA)


def test_projection_undoes_unprojection_under_pitch_roll_and_crop():
    camera = Camera.from_fov(80, 60, 60, pitch=25, roll=7).cropped((10, 5, 50, 45)).resized(20, 20)
    assert camera.project(camera.unproject(np.full((20, 20), 2.0)))[3, 7] == pytest.approx([7.5, 3.5, 2], abs=1e-4)


def test_lights_follow_the_axis_convention():
    assert Light(90, 0).direction == pytest.approx((1, 0, 0), abs=1e-9)
    assert Light(0, 30).opposite().direction == pytest.approx((0, 0.5, -(0.75**0.5)), abs=1e-9)
    assert Light.toward((0, 2, 2)).elevation == pytest.approx(45)
