"""The SpotLight authors' evaluation data: EXR bundles, light paths, guiding shadows and background estimates."""

import glob
import json
import math
from functools import partial
from pathlib import Path

import numpy as np
import OpenEXR
import torch

from shadows.camera import Camera
from shadows.errors import InputError
from shadows.files import decoding, existing_file
from shadows.light import Light
from shadows.raster import Buffers
from shadows.triangles import Triangles
from shadows.vectors import unit
from spotlight.estimators.ground import layout_from_depth
from spotlight.evaluation.case import Case, Task
from spotlight.evaluation.sets.folders import read_display
from spotlight.imaging.boxes import grown, slices
from spotlight.imaging.color import DISPLAY_GAMMA
from spotlight.imaging.planes import bounding_box, distance_from
from spotlight.io import Picture, read_depth, read_normals, read_picture
from spotlight.networks.runtime import choose_device
from spotlight.preparation.body import body
from spotlight.preparation.solid import SELF_SHADOW_SLACK
from spotlight.preparation.stage import build_stage
from spotlight.scene import Scene, Subject

BUNDLE = "_bundle0001.exr"
FRAME = "gt_dir"  # the light of the ground truth
FOV = 50.0

Layers = dict[str, np.ndarray]


def case(root: Path, bundle: Path) -> Case:
    layers = _read_bundle(bundle)
    truth, background = (_display(layers[name]) for name in ("composite", "background"))
    task = partial(_task, root, bundle, layers)
    return Case(bundle.name.removesuffix(BUNDLE), truth, layers["mask"], background, None, task)


def _display(linear: np.ndarray) -> np.ndarray:
    """The authors' pictures use a pure power, not the sRGB curve."""
    return linear.clip(0, 1) ** (1 / DISPLAY_GAMMA)


def _read_bundle(path: Path) -> Layers:
    """Linear layers, with the object's maps no longer premultiplied."""
    with decoding(path, "EXR with a bundle's layers"), existing_file(path).open("rb") as stream:
        file = OpenEXR.File(stream, separate_channels=True)
        channels = {name: channel.pixels.astype(np.float32) for name, channel in file.channels().items()}

        def color(layer: str) -> np.ndarray:
            return np.dstack([channels[f"{layer}.{letter}"] for letter in "RGB"])

        maps = {
            name: color(name) / np.maximum(channels[f"{name}.A"], 1e-6)[..., None]
            for name in ("albedo", "normals", "depth", "roughness", "metallic")
        }
        (mask,) = (values for name, values in channels.items() if name.partition(".")[0] == "mask")
        scalars = {name: maps[name][..., 2] for name in ("depth", "roughness", "metallic")}
        return maps | scalars | {name: color(name) for name in ("background", "composite")} | {"mask": mask.clip(0, 1)}


def _task(root: Path, bundle: Path, layers: Layers, device: str | None) -> Task:
    name, shape = bundle.name.removesuffix(BUNDLE), layers["mask"].shape

    def find(relative: str, archive: str) -> Path:
        for path in sorted(root.rglob(glob.escape(relative))):
            return path
        raise InputError(f"{root} has no {relative}. Unpack {archive} into it.")

    paths = [existing_file(bundle.with_name(f"{name}_{kind}_dto.json")) for kind in ("light_path", "blender")]
    with decoding(paths[0], "JSON of a light path"):
        frames = {frame["name"]: frame for frame in json.loads(paths[0].read_bytes())["light_frames"]}
        right, forward, up = frames[FRAME]["blender_light_xyz_position_object_space"]
    with decoding(paths[1], "JSON of a scene"):  # an unturned Blender camera looks straight down
        pitch = 90 - math.degrees(json.loads(paths[1].read_bytes())["camera"]["rotation_world_space"][0])

    depth_file = find(f"{name}_bg_depth_depthanythingv2_relative_matched.exr", "bg_depth_depthanythingv2_relative.zip")
    normals_file, albedo_file = (
        find(f"{name}_bg_{kind}.png", "WACV_bg_estimates.zip") for kind in ("normal", "diffuse")
    )
    shadow = read_display(find(f"{name}/shadow_positive_{FRAME}.png", "shadows.zip"))[..., 0]
    normals = read_normals(normals_file, shape) * np.array([-1, 1, 1], np.float32)  # StableNormal's x points left
    albedo = Picture.from_linear(read_display(albedo_file))  # the file's values are linear
    scene = _scene(layers, pitch, read_depth(depth_file, shape), normals, albedo, choose_device(device))
    light = Light.toward(scene.camera.to_level @ (right, up, -forward))
    return Task(scene, light, options={"shadow": shadow, "negative": "opposite"})


def _scene(
    layers: Layers, pitch: float, depth: np.ndarray, normals: np.ndarray, albedo: Picture, device: torch.device
) -> Scene:
    height, width = depth.shape
    left, _, right, bottom = bounding_box(layers["mask"] > 0)
    foot = (left + right) / 2 / width, bottom / height
    layout = layout_from_depth(
        depth, Camera.from_fov(width, height, FOV), pitch=pitch, foot=foot, normals=normals, measured=True
    )
    camera, background = layout.camera, read_picture(_display(layers["background"]))
    subject = _subject(layers, camera, layout.ground, device)
    stage = build_stage(background, albedo, camera, layout, subject, alone=False, photographed=False)
    return Scene(background, camera, layout, stage, subject, transparent=False)


def _subject(layers: Layers, camera: Camera, ground: float, device: torch.device) -> Subject:
    """The bundle shows only the object's front, so its caster is as thick as its outline is wide."""
    box = grown(bounding_box(layers["mask"] > 0), 2, camera.width, camera.height)
    maps, view = (
        {name: np.ascontiguousarray(values[slices(box)]) for name, values in layers.items()},
        camera.cropped(box),
    )
    alpha, depth = maps["mask"], maps["depth"]
    coverage, pixel = alpha * (depth > 0), float(np.median(depth[alpha >= alpha.max() / 2])) / camera.focal[0]
    caster = body(depth, 2 * pixel * distance_from(coverage == 0), coverage, view, ground)
    normals = unit(maps["normals"] @ camera.to_level.T)
    points = view.unproject(depth) + normals * SELF_SHADOW_SLACK * pixel * max(depth.shape)
    planes = (coverage, depth, normals, maps["albedo"], maps["roughness"], maps["metallic"], points, normals)
    surface = Buffers(*(torch.tensor(plane, dtype=torch.float32, device=device) for plane in planes))
    return Subject(box, alpha, maps["albedo"], surface, Triangles.of(caster, device), estimated=False)
