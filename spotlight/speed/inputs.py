"""What the jobs are timed on. All of it is made in code."""

import subprocess
import sys
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from PIL import Image

from shadows import Light, Mesh
from shadows.primitives import placed, sphere
from spotlight import prepare, relight, sample
from spotlight.scene import Scene
from spotlight.speed.clock import Cost, measure

LIGHT = Light(60, 35)
LARGE = (6000, 4000)


def room(width: int, height: int, device: torch.device, mesh: Mesh | None = None) -> Scene:
    picture = cv2.resize(sample.sample_room(256).image, (width, height))
    return prepare(picture, insert=mesh or sample.sample_model(), flat_ground=True, device=device)


def grainy_photo(path: Path, size: tuple[int, int], icc: bytes | None = None) -> np.ndarray:
    """Writes a 3:2 JPEG, with a sensor's noise so that it does not compress unduly well. Returns the object's mask."""
    photo, mask = (cv2.resize(each[75:], size) for each in sample.sample_photo(900))
    grain = np.random.default_rng(0).integers(0, 6, photo.shape, np.uint8)
    Image.fromarray(cv2.add(photo, grain)).save(path, quality=92, icc_profile=icc)
    return mask


def cutouts(folder: Path, number: int, width: int = 512) -> Path:
    """A new folder of cutouts that all differ."""
    folder.mkdir()
    cutout = sample.sample_cutout(width)
    for index in range(number):
        Image.fromarray(np.roll(cutout, index - number // 2, 1)).save(folder / f"{index}.png")
    return folder


def shop_photos(folder: Path, number: int) -> list[Path]:
    """A new folder of JPEGs on white, 1200×900, that all differ."""
    folder.mkdir()
    cutout, paths = Image.fromarray(sample.sample_cutout(1200)), [folder / f"{index}.jpg" for index in range(number)]
    for index, path in enumerate(paths):
        photo = Image.new("RGB", cutout.size, "white")
        photo.paste(cutout, (index - number // 2, 0), cutout)
        photo.save(path, quality=90)
    return paths


def heap(triangles: int) -> Mesh:
    """Ten balls in a heap about one unit high."""
    ball, centers = sphere(0.17, round((triangles / 40) ** 0.5)), np.random.default_rng(0).uniform(-0.33, 0.33, (10, 3))
    return Mesh.join([placed(ball, center + np.array([0, 0.5, 0])) for center in centers])


def time_new_light(scene: Scene, destination: Path | None = None, **options: Any) -> Cost:
    """Lights all round. Each result is saved or read, since its pixels are painted only then."""
    azimuths = count(0, 40)

    def light() -> object:
        result = relight(scene, replace(LIGHT, azimuth=next(azimuths)), **options)
        return result.image if destination is None else result.save(destination)

    return measure(light, 9)


def time_python(*arguments: str | Path, repeats: int = 3, warm: bool = True) -> Cost:
    return measure(lambda: subprocess.run([sys.executable, *arguments], check=True, capture_output=True), repeats, warm)


def time_command(*arguments: str | Path, device: torch.device, warm: bool = False) -> Cost:
    return time_python("-m", "spotlight", *arguments, "--light", "60,35", "--device", str(device), repeats=1, warm=warm)
