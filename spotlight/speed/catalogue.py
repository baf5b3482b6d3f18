"""What a shop waits for. Each job takes a device and a scratch folder, and yields rows."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch

from spotlight.io import read_picture
from spotlight.speed import peers
from spotlight.speed.clock import Cost, Row, measure
from spotlight.speed.inputs import grainy_photo, shop_photos, time_command, time_python

LISTINGS = 100
PHONE = (2448, 1632)
AT_ONCE = 3


def first_result(device: torch.device, folder: Path) -> Iterator[Row]:
    shop, phone = shop_photos(folder / "shop", 1)[0], folder / "phone.jpg"
    grainy_photo(phone, PHONE)

    def command(picture: Path, output: int = 0, warm: bool = False) -> Cost:
        return time_command("relight", picture, "-o", folder / f"{output}.jpg", device=device, warm=warm)

    importing, alone = time_python("-c", "import torch").seconds, command(shop, warm=True)
    yield Row("one command, a shop's JPEG on white", alone, "import torch", importing)
    yield Row("one command, a 4 MP photo with no mask", command(phone, warm=True), "import torch", importing)
    with ThreadPoolExecutor(AT_ONCE) as pool:
        together = measure(lambda: list(pool.map(command, [shop] * AT_ONCE, range(AT_ONCE))), 1, warm=False)
    yield Row(f"{AT_ONCE} commands at once", together, "one alone", alone.seconds)


def marketplace(device: torch.device, folder: Path) -> Iterator[Row]:
    photos = shop_photos(folder / "shop", LISTINGS)
    arguments = ("batch", folder / "shop", "--config", "marketplace", "-o", folder / "listing", "--device", str(device))
    cost = time_python("-m", "spotlight", *arguments, repeats=1, warm=False)
    yield Row(
        f"each of {LISTINGS} photos to a marketplace listing",
        Cost(cost.seconds / LISTINGS, cost.gigabytes),
        "ZoeDepth and SAM ViT-B",
        peers.stock_estimators(read_picture(photos[0]).pixels, device),
    )
