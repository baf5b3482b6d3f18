import numpy as np

from shadows.receiver import normals_from_points
from spotlight import relight, sample
from spotlight.imaging.color import to_linear


def test_the_room_s_maps_agree_with_each_other():
    room = sample.sample_room(96)
    points = room.camera.unproject(room.depth)
    assert (np.isclose(points[..., 1], sample.FLOOR) | np.isclose(points[..., 2], sample.WALL)).all()
    agreement = (normals_from_points(points) * (room.normals @ room.camera.to_level.T)).sum(-1)
    assert np.mean(agreement > 0.999) > 0.95
    shading = to_linear(room.image) / to_linear(room.albedo)
    assert np.ptp(shading, axis=-1).max() < 0.03  # the light is white


def test_a_low_light_s_shadow_climbs_the_wall(scene):
    on_wall = scene.layout.normals[..., 2] > 0.9
    assert relight(scene, (-30, 16), softness=1).shadow[on_wall].sum() > 50


def test_the_photo_is_the_room_with_the_cutout_and_a_shadow_to_its_right():
    (photo, mask), cutout, room = sample.sample_photo(96), sample.sample_cutout(96), sample.sample_room(96)
    assert np.abs(cutout[..., 3] - mask * 255).max() <= 0.5
    assert np.array_equal(photo[mask == 1], cutout[mask == 1, :3])
    darkened = (room.image.astype(int) - photo).min(-1) > 10
    assert np.nonzero(darkened & (mask == 0))[1].mean() > 56


def test_the_files_give_the_same_picture_as_the_scene(scene, here, spotlight, pixels):
    place = f"--at {sample.AT[0]},{sample.AT[1]} --size {sample.SIZE} --yaw {sample.YAW}"
    assert (
        spotlight(f"relight room.png --config room.yaml --insert teapot.glb {place} --light 9,40 -o a.png").status == 0
    )
    assert np.abs(pixels("a.png") - relight(scene, (9, 40)).image * 255).mean() < 0.5


def test_the_files_replace_nobody_s_own(here, spotlight):
    (here / "photo.png").write_bytes(b"mine")
    assert "already exists" in spotlight("demo --inputs .").err
    assert (here / "photo.png").read_bytes() == b"mine"
