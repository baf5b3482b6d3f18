"""Jobs through the Python API. Each takes a device and a scratch folder, and yields rows."""

from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from itertools import count
from pathlib import Path

import cv2
import numpy as np
import torch
from PIL import Image

from shadows import Camera, Receiver, cast_shadow, ground_depth
from shadows.primitives import placed
from spotlight import Insert, Result, Scene, prepare, prepare_room, relight, sample
from spotlight.io.spaces import DISPLAY_P3, profile
from spotlight.speed import peers
from spotlight.speed.clock import Row, measure
from spotlight.speed.inputs import LARGE, LIGHT, grainy_photo, heap, room, time_new_light
from spotlight.sweep import sweep


def new_light(device: torch.device, folder: Path) -> Iterator[Row]:
    scene = room(512, 512, device)
    cost = time_new_light(scene)
    yield Row("a new light, 512×512", cost, "the paper's sampler", peers.paper_sampler(device))
    if find_spec("mitsuba"):
        yield Row("the same", cost, "Mitsuba at 49 samples", peers.path_tracer(scene, LIGHT))
    yield Row("a new light, 1024×1024", time_new_light(room(1024, 1024, device)))


def moving_a_model(device: torch.device, folder: Path) -> Iterator[Row]:
    empty, teapot, steps = sample.sample_room(1152), sample.sample_model(), count()
    prepared = prepare_room(empty.image, device=device, **empty.maps)

    def move() -> object:
        step = next(steps)
        piece = Insert(teapot, at=(0.4 + step / 50, 0.8), height=0.3, yaw=10 * step)
        return relight(prepared, "match", insert=piece).image

    yield Row("a model moved and turned in a prepared room, 1 MP", measure(move, 7))


def soft_shadow(device: torch.device, folder: Path) -> Iterator[Row]:
    camera = Camera.from_fov(512, 384, 50, pitch=30)
    mesh, floor = (
        placed(heap(40_000), (0, -1.8, -3)),
        Receiver.from_depth(ground_depth(camera, 1.8), camera, device=device),
    )
    points = floor.points.view(-1, 3).cpu().numpy()
    ours, exact = cast_shadow(mesh, floor, LIGHT).cpu().numpy().ravel(), peers.traced_shadow(mesh, points, LIGHT, 256)
    error = np.abs(ours - exact)[(ours > 0) | (exact > 0)].mean()
    traced = measure(lambda: peers.traced_shadow(mesh, points, LIGHT)).seconds
    cost = measure(lambda: cast_shadow(mesh, floor, LIGHT), 21)
    yield Row(f"a soft shadow, 512×384, 40,000 triangles (error {error:.3f})", cost, "Embree at 64 samples", traced)


def sweep_of_lights(device: torch.device, folder: Path) -> Iterator[Row]:
    scene, azimuths = room(512, 512, device), range(0, 360, 15)
    separate = measure(lambda: [relight(scene, (azimuth, 35)).image for azimuth in azimuths], 3)
    yield Row("a sweep of 24 lights", measure(lambda: sweep(scene, azimuth=azimuths), 3), "24 calls", separate.seconds)


def large_photo(device: torch.device, folder: Path) -> Iterator[Row]:
    path, lit, scenes = folder / "large.jpg", folder / "lit.jpg", list[Scene]()
    relight(sample.sample_cutout(128), LIGHT, flat_ground=True, device=device).save(lit)
    mask = grainy_photo(path, LARGE)

    def first_result() -> None:
        scenes.append(prepare(path, mask=mask, flat_ground=True, device=device))
        relight(scenes[0], LIGHT).save(lit)

    yield Row("24 MP with a mask, flat ground: JPEG to JPEG", measure(first_result, 1, warm=False))
    copying = measure(lambda: Image.open(path).save(folder / "copy.jpg", quality=95, subsampling=0), 9).seconds

    def saved(kind: str, scene: Scene) -> Row:
        return Row(f"a new light at 24 MP, saved: {kind}", time_new_light(scene, lit), "JPEG in and out", copying)

    yield saved("an sRGB photo", scenes.pop())
    grainy_photo(wide := folder / "wide.jpg", LARGE, profile(DISPLAY_P3, None))
    yield saved("a Display P3 photo", prepare(wide, mask=mask, flat_ground=True, device=device))
    yield saved("a cutout", prepare(cv2.resize(sample.sample_cutout(900)[75:], LARGE), flat_ground=True, device=device))
    yield saved("a model", room(*LARGE, device))


def many_triangles(device: torch.device, folder: Path) -> Iterator[Row]:
    time_new_light(room(64, 64, device))
    mesh = heap(2_000_000)
    cost = measure(lambda: relight(room(512, 512, device, mesh), LIGHT).image, 1, warm=False)
    yield Row("2,000,000 triangles: first result", cost)
    yield Row("2,000,000 triangles: a new light", time_new_light(room(512, 512, device, mesh)))


def new_photo(device: torch.device, folder: Path) -> Iterator[Row]:
    photo, shift = sample.sample_photo(1024)[0], count(1)
    # Depth is remembered by content, so each run gets another picture.
    cost = measure(lambda: relight(np.roll(photo, next(shift), 1), LIGHT, device=device).image, 3)
    yield Row(
        "a new photo with no mask, models loaded", cost, "ZoeDepth and SAM ViT-B", peers.stock_estimators(photo, device)
    )


def features(device: torch.device, folder: Path) -> Iterator[Row]:
    sky = np.full((256, 512, 3), 0.3, np.float32)
    sky[60:66, 120:126] = sky[40:60, 380:400] = 200
    for name, size in (("512×512", (512, 512)), ("24 MP", LARGE)):
        scene = room(*size, device)
        plain = relight(scene, LIGHT)
        uses: dict[str, Callable[[], Result]] = {
            "the default light": partial(relight, scene, LIGHT),
            "a softbox": partial(relight, scene, LIGHT, softness=30),
            "a panorama with two lights": partial(relight, scene, sky),
            "a drawn shadow": partial(relight, scene, shadow=plain.shadow),
            "the matched light": partial(relight, scene, "match"),
            "the full scene": partial(relight, scene, LIGHT, full_scene=True),
            "the shader": partial(relight, scene, LIGHT, backbone="shader"),
        }
        for feature, use in uses.items():
            yield Row(f"{name}: {feature}", measure(lambda: use().image, 3))  # noqa: B023
        yield Row(f"{name}: a sweep of 24 lights", measure(partial(sweep, scene), 1, warm=False))


def layers(device: torch.device, folder: Path) -> Iterator[Row]:
    for name, size in (("512×512", (512, 512)), ("24 MP", LARGE)):
        result, path = relight(room(*size, device), LIGHT), folder / "layers.exr"
        cost = measure(partial(result.save_layers, path), 1, warm=size != LARGE)
        yield Row(f"{name}: layers as EXR", cost, "OpenEXR alone", peers.exr_writer(path))
