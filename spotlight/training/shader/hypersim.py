"""Hypersim's HDF5 files as the shader's frames, cached as tensors."""

import csv
from pathlib import Path

import h5py
import numpy as np
from tqdm import tqdm

from shadows.camera import Camera
from shadows.errors import InputError
from shadows.files import decoding, existing_file
from shadows.vectors import unit
from spotlight.imaging.resizing import resized
from spotlight.training.datasets import Sample, save_shard

FOV = 60.0
HELD_OUT = 0.2
SPLIT_FILE, CAMERA_FILE = "metadata_images_split_scene_v1.csv", "metadata_camera_parameters.csv"
BRIGHTNESS = np.array([0.3, 0.59, 0.11], np.float32)  # the data set's own tone map uses these
Z_UP_TO_Y_UP = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]], np.float32)
_FRAMES = "images/scene_cam_*_geometry_hdf5/frame.*.depth_meters.hdf5"
_MOST = float(np.finfo(np.float16).max)


def read_array(path: Path) -> np.ndarray:
    """As float32: the files' float16 overflows in arithmetic."""
    with decoding(path, "HDF5"), h5py.File(existing_file(path)) as file:
        return file["dataset"][:].astype(np.float32)


def planar_depth(distance: np.ndarray, from_uv: np.ndarray | None = None) -> np.ndarray:
    """Depth along the view axis, from distance to the camera. `from_uv` is a tilt-shifted scene's `M_cam_from_uv`."""
    height, width = distance.shape
    if from_uv is None:
        rays = Camera.from_fov(width, height, FOV).rays()
    else:
        u, v = np.meshgrid(*((np.arange(count) + 0.5) / count * 2 - 1 for count in (width, height)))
        rays = np.stack([u, -v, np.ones_like(u)], -1) @ from_uv.T
    return (distance * np.abs(unit(rays)[..., 2])).astype(np.float32)


def exposure(color: np.ndarray, valid: np.ndarray) -> float:
    """The gain of Hypersim's tone map, which shows the 90th percentile of brightness at 0.8."""
    if not valid.any():
        return 1.0
    bright = float(np.percentile(color[valid] @ BRIGHTNESS, 90))
    return 0.8**2.2 / bright if bright >= 1e-4 else 0.0


def read_frame(depth_file: Path, size: int, from_uv: np.ndarray | None = None) -> Sample:
    """The frame's central square, `size` pixels wide. Unusable pixels are zero, and so is `valid` there."""

    def sibling(name: str, kind: str) -> np.ndarray:
        folder = depth_file.parent.with_name(depth_file.parent.name.replace("geometry", kind))
        return read_array(folder / depth_file.name.replace("depth_meters", name))

    depth = planar_depth(read_array(depth_file), from_uv)
    color, reflectance, light = (
        sibling(name, "final") for name in ("color", "diffuse_reflectance", "diffuse_illumination")
    )
    camera, world = (sibling(name, "geometry") for name in ("normal_cam", "normal_world"))
    maps = (color, reflectance, light, camera, world)
    if any(each.shape != (*depth.shape, 3) for each in maps):
        raise InputError(f"The maps beside {depth_file} differ from it in size. Download that scene again.")
    valid = np.isfinite(np.dstack([depth, *maps])).all(2) & (depth > 0) & (np.abs(camera).max(2) > 0.1)
    side = min(depth.shape)
    square = tuple(slice((count - side) // 2, (count + side) // 2) for count in depth.shape)

    def shrunk(values: np.ndarray) -> np.ndarray:
        known = np.where(valid[..., None], np.atleast_3d(values), 0).astype(np.float32)
        return np.atleast_3d(resized(np.ascontiguousarray(known[square]), size, size))

    share = shrunk(valid)
    weight = (share > 0.5) / np.maximum(share, 0.5)
    frame = {
        "normals_camera": unit(shrunk(camera) * weight),
        "normals_world": unit(shrunk(world) * weight) @ Z_UP_TO_Y_UP.T,
        "log_depth": shrunk(np.log(np.where(valid, depth, 1))) * weight,
        "reflectance": shrunk(reflectance).clip(0, 1) * weight,
        # Each scene has its own arbitrary exposure, which no buffer could tell the network.
        "illumination": (shrunk(light) * weight * exposure(color, valid)).clip(0, _MOST),
        "valid": share > 0.5,
    }
    return {name: values.transpose(2, 0, 1).astype(np.float16) for name, values in frame.items()}


def split_scenes(root: Path, seed: int) -> tuple[list[Path], list[Path]]:
    """Scenes to train on, and scenes held out: by the official split if its file is in `root`, else 80/20."""
    scenes = sorted(scene for scene in root.glob("ai_*") if any(scene.glob(_FRAMES)))
    if len(scenes) < 2:
        raise InputError(f"{root} holds {len(scenes)} Hypersim scenes. Name the folder with two or more ai_* folders.")
    if not (root / SPLIT_FILE).exists():
        shuffled = [scenes[index] for index in np.random.default_rng(seed).permutation(len(scenes))]
        count = max(round(HELD_OUT * len(scenes)), 1)
        return sorted(shuffled[count:]), sorted(shuffled[:count])
    with decoding(root / SPLIT_FILE, "CSV"):
        parts = {
            row["scene_name"]: row["split_partition_name"]
            for row in _rows(root / SPLIT_FILE)
            if row["split_partition_name"]
        }
    train, held_out = (
        [scene for scene in scenes if parts.get(scene.name) in names] for names in (["train"], ["val", "test"])
    )
    if not train or not held_out:
        raise InputError(f"{root / SPLIT_FILE} leaves no scene on one side of the split. Add scenes, or remove it.")
    return train, held_out


def cached_scene(scene: Path, cache: Path, size: int) -> Path:
    """The scene's frames as one shard. The HDF5 files are read only the first time."""
    shard = cache / f"{scene.name}-{size}"
    if not shard.exists():
        from_uv = _from_uv(scene)
        frames = [read_frame(path, size, from_uv) for path in tqdm(sorted(scene.glob(_FRAMES)), scene.name)]
        save_shard(frames, shard)
    return shard


def _from_uv(scene: Path) -> np.ndarray | None:
    table = scene.parent / CAMERA_FILE
    with decoding(table, "CSV"):
        for row in _rows(table) if table.exists() else ():
            if row["scene_name"] == scene.name:
                return np.array([[float(row[f"M_cam_from_uv_{i}{j}"]) for j in range(3)] for i in range(3)])
    return None


def _rows(table: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(table.read_text("utf-8-sig").splitlines()))
