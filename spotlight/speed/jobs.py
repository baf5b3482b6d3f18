"""The timed jobs. Each takes a device and a scratch folder, and yields rows."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from importlib.util import find_spec
from itertools import count
from pathlib import Path

import cv2
import numpy as np
import torch
from PIL import Image

from shadows import Camera, Light, Mesh, Receiver, cast_shadow, ground_depth
from shadows.primitives import placed, sphere
from spotlight import prepare, relight, sample
from spotlight.scene import Scene
from spotlight.speed import peers
from spotlight.speed.clock import Cost, Row, measure
from spotlight.sweep import sweep

LIGHT = Light(60, 35)
BATCH = 100


def new_light(device: torch.device, folder: Path) -> Iterator[Row]:
    scene = _scene(512, 512, device)
    cost = _new_light(scene)
    yield Row("a new light, 512×512", cost, "the paper's sampler", peers.paper_sampler(device))
    if find_spec("mitsuba"):
        yield Row("the same", cost, "Mitsuba at 49 samples", peers.path_tracer(scene, LIGHT))
    yield Row("a new light, 1024×1024", _new_light(_scene(1024, 1024, device)))


def soft_shadow(device: torch.device, folder: Path) -> Iterator[Row]:
    camera = Camera.from_fov(512, 384, 50, pitch=30)
    mesh, floor = (
        placed(_cluster(40_000), (0, -1.8, -3)),
        Receiver.from_depth(ground_depth(camera, 1.8), camera, device=device),
    )
    points = floor.points.view(-1, 3).cpu().numpy()
    ours, exact = cast_shadow(mesh, floor, LIGHT).cpu().numpy().ravel(), peers.traced_shadow(mesh, points, LIGHT, 256)
    error = np.abs(ours - exact)[(ours > 0) | (exact > 0)].mean()
    traced = measure(lambda: peers.traced_shadow(mesh, points, LIGHT)).seconds
    cost = measure(lambda: cast_shadow(mesh, floor, LIGHT), 9)
    yield Row(f"a soft shadow, 512×384, 40,000 triangles (error {error:.3f})", cost, "Embree at 64 samples", traced)


def sweep_of_lights(device: torch.device, folder: Path) -> Iterator[Row]:
    scene, azimuths = _scene(512, 512, device), range(0, 360, 15)
    separate = measure(lambda: [relight(scene, (azimuth, 35)).image for azimuth in azimuths], 3)
    yield Row("a sweep of 24 lights", measure(lambda: sweep(scene, azimuth=azimuths), 3), "24 calls", separate.seconds)


def large_photo(device: torch.device, folder: Path) -> Iterator[Row]:
    photo, mask = sample.sample_photo(900)
    grain = np.random.default_rng(0).integers(0, 6, (4000, 6000, 3), np.uint8)
    Image.fromarray(cv2.add(cv2.resize(photo[75:], (6000, 4000)), grain)).save(path := folder / "large.jpg", quality=92)
    mask, scenes = cv2.resize(mask[75:], (6000, 4000)), []
    relight(photo, LIGHT, insert=sphere(), flat_ground=True, device=device)

    def first_result() -> None:
        scenes.append(prepare(path, mask=mask, flat_ground=True, device=device))
        relight(scenes[0], LIGHT).save(folder / "lit.jpg")

    yield Row("24 MP with a mask, flat ground: JPEG to JPEG", measure(first_result, 1, warm=False))
    copying = measure(lambda: Image.open(path).save(folder / "copy.jpg", quality=95, subsampling=0), 3).seconds
    yield Row("a new light at 24 MP", measure(lambda: relight(scenes[0], LIGHT), 3), "JPEG in and out", copying)
    saved = measure(lambda: relight(scenes[0], LIGHT).save(folder / "lit.jpg"), 3)
    yield Row("the same, saved as a JPEG", saved, "JPEG in and out", copying)


def many_triangles(device: torch.device, folder: Path) -> Iterator[Row]:
    _new_light(_scene(64, 64, device))
    for triangles in (200_000, 2_000_000):
        mesh = _cluster(triangles)
        cost = measure(lambda: relight(_scene(512, 512, device, mesh), LIGHT), 1, warm=False)  # noqa: B023
        yield Row(f"{triangles:,} triangles: first result", cost)


def new_photo(device: torch.device, folder: Path) -> Iterator[Row]:
    photo, shift = sample.sample_photo(1024)[0], count(1)
    # Depth is remembered by content, so each run gets another picture.
    cost = measure(lambda: relight(np.roll(photo, next(shift), 1), LIGHT, device=device), 2)
    yield Row(
        "a new photo with no mask, models loaded", cost, "ZoeDepth and SAM ViT-B", peers.stock_estimators(photo, device)
    )


def batch(device: torch.device, folder: Path) -> Iterator[Row]:
    (folder / "in").mkdir()
    cutout = sample.sample_cutout(512)
    for index in range(BATCH):
        Image.fromarray(np.roll(cutout, index - BATCH // 2, 1)).save(folder / f"in/{index}.png")
    options = ("--light", "60,35", "--device", str(device), "-o")
    one = _python("-m", "spotlight", "relight", folder / "in/0.png", *options, folder / "one.png", repeats=1)
    yield Row("spotlight relight, one cutout", one)
    cost = _python("-m", "spotlight", "batch", folder / "in", *options, folder / "out", repeats=1, warm=False)
    yield Row(f"spotlight batch, {BATCH} cutouts", cost, f"{BATCH} × one command", BATCH * one.seconds)


def studio(device: torch.device, folder: Path) -> Iterator[Row]:
    from fastapi.testclient import TestClient

    from spotlight.studio.server import make_app

    client = TestClient(
        make_app(folder, device=str(device)), "http://127.0.0.1", headers={"Origin": "http://127.0.0.1"}
    )
    Image.fromarray(sample.sample_cutout(1024)).save(path := folder / "cutout.png")
    upload = client.post("/api/uploads?name=cutout.png", content=path.read_bytes()).raise_for_status().json()
    azimuths = count(40)

    def frame(quality: str) -> None:
        shot = {"image": upload["id"], "lights": [{"azimuth": next(azimuths), "elevation": 35}]}
        client.post(f"/api/render?quality={quality}", json=shot).raise_for_status()

    yield Row("studio, a frame while dragging", measure(lambda: frame("preview"), 9))
    yield Row("studio, the frame on release, 1024×768", measure(lambda: frame("screen")))


def start_up(device: torch.device, folder: Path) -> Iterator[Row]:
    importing = _python("-c", "import torch").seconds
    yield Row("import spotlight", _python("-c", "import spotlight"), "import torch", importing)
    yield Row("spotlight --help", _python("-m", "spotlight", "--help"), "import torch", importing)


JOBS: dict[str, Callable[[torch.device, Path], Iterator[Row]]] = {
    job.__name__.replace("_", "-"): job
    for job in (
        new_light,
        soft_shadow,
        sweep_of_lights,
        large_photo,
        many_triangles,
        new_photo,
        batch,
        studio,
        start_up,
    )
}


def _scene(width: int, height: int, device: torch.device, mesh: Mesh | None = None) -> Scene:
    room = cv2.resize(sample.sample_room(256).image, (width, height))
    return prepare(room, insert=mesh or sample.sample_model(), flat_ground=True, device=device)


def _new_light(scene: Scene) -> Cost:
    azimuths = count(0, 40)
    return measure(lambda: relight(scene, replace(LIGHT, azimuth=next(azimuths))).image, 9)


def _cluster(triangles: int) -> Mesh:
    """Ten balls in a heap about one unit high."""
    ball, centers = sphere(0.17, round((triangles / 40) ** 0.5)), np.random.default_rng(0).uniform(-0.33, 0.33, (10, 3))
    return Mesh.join([placed(ball, center + np.array([0, 0.5, 0])) for center in centers])


def _python(*arguments: str | Path, repeats: int = 3, warm: bool = True) -> Cost:
    return measure(lambda: subprocess.run([sys.executable, *arguments], check=True, capture_output=True), repeats, warm)
