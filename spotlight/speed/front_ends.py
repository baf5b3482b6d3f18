"""Jobs through the command and the studio. Each takes a device and a scratch folder, and yields rows."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path

import torch
from PIL import Image

from spotlight import sample
from spotlight.sample.files import write_sample
from spotlight.speed.clock import Row, measure
from spotlight.speed.inputs import LARGE, cutouts, grainy_photo, time_command, time_python

BATCH = 100


def commands(device: torch.device, folder: Path) -> Iterator[Row]:
    write_sample(folder)
    Image.fromarray(grainy_photo(folder / "large.jpg", LARGE) > 0.5).save(folder / "large_mask.png")
    lines: dict[str, tuple[str | Path, ...]] = {
        "a model, true maps": ("room.png", "--insert", folder / "teapot.glb", "--config", folder / "room.yaml"),
        "a photo, no mask": ("photo.png",),
        "a 24 MP photo and its mask": ("large.jpg", "--mask", folder / "large_mask.png"),
    }
    for name, (picture, *options) in lines.items():
        cost = time_command("relight", folder / picture, *options, "-o", folder / "lit.jpg", device=device, warm=True)
        yield Row(f"spotlight relight, {name}", cost)
    cost = time_command("sweep", folder / "cutout.png", "-o", folder / "orbit.webp", device=device)
    yield Row("spotlight sweep, a cutout under 24 lights", cost)


def batch(device: torch.device, folder: Path) -> Iterator[Row]:
    inputs = cutouts(folder / "in", BATCH)
    one = time_command("relight", inputs / "0.png", "-o", folder / "one.png", device=device, warm=True)
    yield Row("spotlight relight, one cutout", one)
    cost = time_command("batch", inputs, "-o", folder / "out", device=device)
    yield Row(f"spotlight batch, {BATCH} cutouts", cost, f"{BATCH} × one command", BATCH * one.seconds)


def studio(device: torch.device, folder: Path) -> Iterator[Row]:
    from fastapi.testclient import TestClient

    from spotlight.studio.server import make_app

    client = TestClient(
        make_app(folder, device=str(device)), "http://127.0.0.1", headers={"Origin": "http://127.0.0.1"}
    )
    Image.fromarray(sample.sample_cutout(1024)).save(path := folder / "cutout.png")
    upload = client.post("/api/uploads", files={"files": (path.name, path.read_bytes())}).raise_for_status().json()
    azimuths = count(40)

    def frame(quality: str) -> None:
        shot = {"image": upload["id"], "lights": [{"azimuth": next(azimuths), "elevation": 35}]}
        client.post(f"/api/render?quality={quality}", json=shot).raise_for_status()

    yield Row("studio, a frame while dragging", measure(lambda: frame("preview"), 9))
    yield Row("studio, the frame on release, 1024×768", measure(lambda: frame("screen")))


def start_up(device: torch.device, folder: Path) -> Iterator[Row]:
    importing = time_python("-c", "import torch").seconds
    yield Row("import spotlight", time_python("-c", "import spotlight"), "import torch", importing)
    yield Row("spotlight --help", time_python("-m", "spotlight", "--help"), "import torch", importing)
