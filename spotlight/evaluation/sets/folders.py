"""Case folders: rendered scenes with a `case.json`, and photographed objects with a `lights.json`."""

import json
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from shadows.files import decoding, existing_file
from shadows.light import Light
from spotlight.evaluation.case import Case, Task
from spotlight.io import read_mask, read_picture
from spotlight.preparation.prepare import prepare
from spotlight.scene import Scene

TRACKS = ("given", "mesh", "cutout", "photo", "auto", "real")


def read_display(path: Path) -> np.ndarray:
    return read_picture(path).srgb()[..., :3]


def rendered(folder: Path, track: str) -> Case:
    with decoding(folder / "case.json", "JSON for a case"):
        facts = json.loads(existing_file(folder / "case.json").read_bytes())
        lights = Light(**facts["light"]), Light(**facts["photo_light"])
        picture, known = _inputs(folder, facts, track)
    truth, background, other = (read_display(folder / f"{name}.png") for name in ("truth", "background", "photo"))
    mask = read_mask(folder / "mask.png", truth.shape[:2], selects_object=True)

    def task(device: str | None) -> Task:
        return Task(prepare(folder / picture, **known, device=device), *lights)

    return Case(folder.name, truth, mask, background, other, task)


def _inputs(folder: Path, facts: dict[str, Any], track: str) -> tuple[str, dict[str, Any]]:
    """The picture and the options that a track may use."""
    if track in ("photo", "auto"):
        return "photo.png", {"mask": folder / "mask.png"} if track == "photo" else {}
    if track == "cutout":
        return "background.png", {"insert": folder / "cutout.png"}
    known = {"insert": folder / facts["mesh"]} | {name: facts[name] for name in ("pose", "fov", "pitch")}
    if track == "given":
        known |= {name: folder / f"background_{name}.png" for name in ("normals", "albedo")}
        known["depth"] = folder / "background_depth.npz"
    return "background.png", known


def photographed(folder: Path, every: int) -> Iterator[Case]:
    """A case for each light. They are lamps in a dark room, seen by a level camera."""
    with decoding(folder / "lights.json", "JSON of lights"):
        directions = json.loads(existing_file(folder / "lights.json").read_bytes())
        lights = {name: replace(Light.toward(each), softness=1, strength=1) for name, each in directions.items()}
    source = read_display(folder / "source.png")
    mask = read_mask(folder / "mask.png", source.shape[:2], selects_object=True)

    @cache
    def scene(device: str | None) -> Scene:
        return prepare(folder / "source.png", mask=folder / "mask.png", pitch=0, device=device)

    def task(light: Light, device: str | None) -> Task:
        return Task(scene(device), light)

    for name, light in list(lights.items())[::every]:
        truth = read_display(folder / name)
        yield Case(f"{folder.name}_{Path(name).stem}", truth, mask, None, source, partial(task, light))
