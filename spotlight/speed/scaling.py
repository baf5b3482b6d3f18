"""Whether ten times the work takes no more than ten times as long."""

from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path

import torch

from spotlight import prepare, relight, relight_frames
from spotlight.speed.clock import Cost, Row, measure
from spotlight.speed.inputs import LIGHT, cutouts, grainy_photo, heap, room, time_command


def scaling(device: torch.device, folder: Path) -> Iterator[Row]:
    def pixels(megapixels: int) -> Cost:
        height = round((megapixels * 1e6 / 1.5) ** 0.5)
        mask = grainy_photo(path := folder / "photo.jpg", (height * 3 // 2, height))

        def work() -> None:
            relight(prepare(path, mask=mask, flat_ground=True, device=device), LIGHT).save(folder / "lit.jpg")

        return measure(work, 1, warm=False)

    def triangles(thousands: int) -> Cost:
        mesh = heap(1000 * thousands)
        return measure(lambda: relight(room(512, 512, device, mesh), LIGHT).image, 1, warm=False)

    def lights(number: int) -> Cost:
        scene, orbit = room(512, 512, device), [(360 * index / number, 35) for index in range(number)]
        return measure(lambda: deque((each.image for each in relight_frames(scene, orbit)), 0), 1, warm=False)

    def files(number: int) -> Cost:
        inputs = cutouts(folder / f"in{number}", number, 256)
        return time_command("batch", inputs, "--flat-ground", "-o", folder / f"out{number}", device=device)

    jobs: list[tuple[Callable[[int], Cost], int, str]] = [
        (lights, 24, "{} lights"),
        (triangles, 200, "{},000 triangles"),
        (pixels, 5, "{} MP, JPEG to JPEG"),
        (files, 10, "a batch of {} files"),
    ]
    for job, small, name in jobs:
        job(1)  # loads what the first use loads
        yield Row(name.format(small), cost := job(small))
        yield Row(name.format(f"{10 * small:,}"), job(10 * small), "10 × the row above", 10 * cost.seconds)
