"""A ball of each material, against a path tracer. `pytest -s` prints the figures in docs/models.md."""

from dataclasses import replace

import numpy as np
import pytest

from shadows import Camera, Material, ground_depth
from shadows.primitives import sphere
from spotlight import Insert, Light, relight
from spotlight.imaging.color import to_srgb

mitsuba = pytest.importorskip("mitsuba", reason="Mitsuba comes with the benchmark extra")
pytestmark = pytest.mark.slow

CAMERA, SUN, GROUND = Camera.from_fov(128, 96, 30, pitch=25), Light(-60, 40, 0.5, 0.7, (1, 1, 1)), 0.4
CENTRE, RADIUS, RED = np.array([0, -0.75, -1.7]), 0.25, (0.5, 0.1, 0.1)
PAINT = {"type": "principled", "base_color": {"type": "rgb", "value": RED}, "roughness": 0.7}
GLOW = {"type": "area", "radiance": {"type": "rgb", "value": (0, 0.2, 0.3)}}
MATERIALS = {
    "paint": ({}, {"bsdf": PAINT}),
    "emission": ({"emission": (0, 0.2, 0.3)}, {"bsdf": PAINT, "emitter": GLOW}),
    # Disney's clearcoat is a quarter as strong as glTF's.
    "clearcoat": (
        {"clearcoat": 0.25, "clearcoat_roughness": 0.2},
        {"bsdf": PAINT | {"clearcoat": 1.0, "clearcoat_gloss": 0.6}},
    ),
    "glass": ({"color": (1, 1, 1, 1), "roughness": 0, "transmission": 1}, {"bsdf": {"type": "thindielectric"}}),
}


def traced(**shapes):
    mitsuba.set_variant("scalar_rgb")
    move, toward = mitsuba.ScalarTransform4f, np.array(SUN.direction)
    film = {"type": "hdrfilm", "width": CAMERA.width, "height": CAMERA.height, "rfilter": {"type": "box"}}
    view = move().look_at([0, 0, 0], (-CAMERA.to_level[:, 2]).tolist(), [0, 1, 0])
    floor = move().translate([0, -1, 0]).rotate([1, 0, 0], -90).scale(50)
    scene = {
        "type": "scene",
        "integrator": {"type": "volpath", "max_depth": 8},  # its shadow rays pass through thin glass
        "sensor": {"type": "perspective", "fov": 30, "to_world": view, "film": film},
        "sky": {"type": "constant", "radiance": 1 - SUN.strength},
        "sun": {"type": "directional", "direction": (-toward).tolist(), "irradiance": np.pi * SUN.strength / toward[1]},
        "floor": {"type": "rectangle", "to_world": floor, "bsdf": {"type": "diffuse", "reflectance": GROUND}},
    }
    return to_srgb(np.array(mitsuba.render(mitsuba.load_dict(scene | shapes), spp=128)).clip(0, 1))


@pytest.mark.parametrize("name", MATERIALS)
def test_a_ball_looks_as_it_does_when_path_traced(name):
    ours, theirs = MATERIALS[name]
    truth = traced(ball={"type": "sphere", "center": CENTRE.tolist(), "radius": RADIUS, **theirs})
    ball, pose = replace(sphere(RADIUS, 48), materials=(replace(Material((*RED, 1), 0.7), **ours),)), np.eye(4)
    pose[:3] = CAMERA.to_level.T @ np.column_stack([np.eye(3), CENTRE])
    plain = np.full(truth.shape, to_srgb(np.float32([GROUND]))[0])
    known = {"depth": ground_depth(CAMERA), "albedo": plain, "fov": 30, "pitch": CAMERA.pitch}
    result = relight(plain, SUN, insert=Insert(ball, pose=pose), **known)
    parts = result.mask > 0.02, (result.shadow > 0.02) & (result.mask == 0)
    on_ball, in_shadow = (np.sqrt(np.mean((result.image - truth)[part] ** 2)) for part in parts)
    print(f"\n{name}: RMSE {on_ball:.3f} on the ball, {in_shadow:.3f} in its shadow")
    assert on_ball < 0.04 and in_shadow < 0.06  # our emission does not light the floor
