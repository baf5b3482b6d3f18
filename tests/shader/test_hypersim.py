"""The loader, on files of Hypersim's layout and on one of its real depth frames."""

from pathlib import Path

import h5py
import numpy as np
import pytest
import torch

from shadows import Camera, InputError
from shadows.receiver import normals_from_points
from spotlight.cli import main
from spotlight.io.tables import read_manifest
from spotlight.training.datasets import Shards
from spotlight.training.shader import hypersim

REAL = Path(__file__).parents[3] / "shared/samples/hypersim"
SHAPE = (24, 32)
WALL = 300.0  # its square overflows float16


def write_frame(root, scene="ai_001_001", frame=0, gain=1.0):
    """A wall square to a camera that looks along the world's y, with a hole in it."""

    def even(*values):
        return np.tile(np.float32(values), (*SHAPE, 1))

    maps = {
        "geometry": {
            "depth_meters": WALL * np.linalg.norm(Camera.from_fov(32, 24, 60).rays(), axis=2),
            "normal_cam": even(0, 0, 2),
            "normal_world": even(0, -1, 0),
        },
        "final": {
            "color": even(1, 1, 1) * gain,
            "diffuse_reflectance": even(0.5, 0.5, 0.5),
            "diffuse_illumination": even(2, 2, 2) * gain,
        },
    }
    for values in maps["geometry"].values():
        values[:7, :11] = np.nan
    maps["final"]["diffuse_illumination"][12, 16] = np.inf
    maps["geometry"]["normal_cam"][20, 20] = 0
    for kind, named in maps.items():
        folder = root / scene / f"images/scene_cam_00_{kind}_hdf5"
        folder.mkdir(parents=True, exist_ok=True)
        for name, values in named.items():
            with h5py.File(folder / f"frame.{frame:04}.{name}.hdf5", "w") as file:
                file["dataset"] = values.astype(np.float16)
    return root / scene / f"images/scene_cam_00_geometry_hdf5/frame.{frame:04}.depth_meters.hdf5"


@pytest.mark.parametrize(("gain", "size"), [(1, 24), (500, 8)])
def test_a_frame_has_planar_depth_unit_normals_one_exposure_and_no_bad_pixels(tmp_path, gain, size):
    frame = hypersim.read_frame(write_frame(tmp_path, gain=gain), size)
    valid = frame["valid"][0] > 0
    assert (~valid).sum() == {24: 7 * 7 + 2, 8: 4}[size]
    expected = {
        "log_depth": [np.log(WALL)],
        "normals_camera": [0, 0, 1],
        "normals_world": [0, 0, 1],
        "illumination": [2 * 0.8**2.2] * 3,
    }
    for name, value in expected.items():
        np.testing.assert_allclose(frame[name][:, valid].T - value, 0, atol=5e-3)
        assert not frame[name][:, ~valid].any()


def test_a_tilt_shifted_scene_uses_its_own_rays(tmp_path):
    write_frame(tmp_path)
    columns = ",".join(f"M_cam_from_uv_{i}{j}" for i in range(3) for j in range(3))
    (tmp_path / hypersim.CAMERA_FILE).write_text(f"scene_name,{columns}\nai_001_001,.57735,0,0,0,.433,.3,0,0,-1\n")
    depth = np.load(hypersim.cached_scene(tmp_path / "ai_001_001", tmp_path / "cache", 24) / "log_depth.npy")[0, 0]
    assert depth[0, 12] < np.log(WALL) - 0.1  # shifted up, the top row's rays are further from the axis
    assert depth[-1, 12] > np.log(WALL) + 0.05


def test_scenes_are_split_whole_and_officially_if_possible(tmp_path):
    names = [f"ai_001_00{index}" for index in range(5)]
    for name in names:
        write_frame(tmp_path, name)
    train, held_out = hypersim.split_scenes(tmp_path, 0)
    assert len(held_out) == 1 and sorted(each.name for each in train + held_out) == names
    rows = zip(names, ["train", "val", "train", "test", ""], strict=True)
    (tmp_path / hypersim.SPLIT_FILE).write_text("scene_name,split_partition_name\n" + "\n".join(map(",".join, rows)))
    assert [[each.name for each in side] for side in hypersim.split_scenes(tmp_path, 0)] == [names[:3:2], names[1:4:2]]


def test_frames_are_cached_and_damage_is_named(tmp_path):
    files = [write_frame(tmp_path, frame=number) for number in (0, 7)]
    shard = hypersim.cached_scene(tmp_path / "ai_001_001", tmp_path / "cache", 8)
    files[1].write_bytes(b"cut short")
    assert hypersim.cached_scene(tmp_path / "ai_001_001", tmp_path / "cache", 8) == shard
    assert Shards([shard]).batch([0, 1], torch.device("cpu"))["illumination"].shape == (2, 3, 8, 8)
    with pytest.raises(InputError, match=r"frame\.0007\.depth_meters\.hdf5 is damaged"):
        hypersim.cached_scene(tmp_path / "ai_001_001", tmp_path / "cache", 16)


def test_the_command_trains_on_hypersim_without_the_experiment_that_needs_lights(tmp_path, caplog):
    for name in ("ai_001_001", "ai_001_002"):
        write_frame(tmp_path / "data", name)
    (tmp_path / "$plain$.yaml").write_text("width: 4")
    (tmp_path / "lit.yaml").write_text("light: true")
    (tmp_path / "study.yaml").write_text(
        "{size: 8, scenes: 100, steps: 2, batch: 1, learning_rate: 0.01, checkpoint_every: 1, seed: 0, "
        "experiments: [$plain$.yaml, lit.yaml]}"
    )
    assert main(f"shader-study {tmp_path}/study.yaml -o {tmp_path}/run --hypersim {tmp_path}/data".split()) == 0
    assert "left out: lit" in caplog.text
    assert len(read_manifest(tmp_path / "run/table.csv", ["experiment", "illumination", "picture"])) == 1
    assert all((tmp_path / "run" / name).read_bytes()[1:4] == b"PNG" for name in ("curves.png", "panels.png"))


@pytest.mark.skipif(not REAL.is_dir(), reason="the shared samples are absent")
def test_a_real_frames_floor_is_flat_only_with_planar_depth():
    distance = hypersim.read_array(REAL / "ai_037_002_cam_00_frame.0000.depth_meters.hdf5")
    to_world = hypersim.read_array(REAL / "ai_037_002_cam_00_camera_keyframe_orientations.hdf5")[0]

    def floor_normals(depth):
        points = Camera.from_fov(1024, 768, hypersim.FOV).unproject(depth)[720::16, ::16]
        return (normals_from_points(points) @ to_world.T @ hypersim.Z_UP_TO_Y_UP.T).reshape(-1, 3)

    # The nominal rays leave this floor leaning by 6°, and the scene's own camera matrix is not among the samples.
    flat, bowed = floor_normals(hypersim.planar_depth(distance)), floor_normals(distance)
    assert flat[:, 1].mean() > 0.99
    assert flat.std(0).max() < 0.02 < 0.06 < bowed.std(0).max()
