"""Output folders of version 0.1.0, whose receipts were lines of digests that named neither files nor inputs."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from shadows.errors import InputError
from spotlight.batch.receipts import FOLDER, Receipt, Receipts, digest_of, hash_of
from spotlight.io.tables import read_manifest
from spotlight.text.outputs import layer_files

if TYPE_CHECKING:
    from spotlight.batch.jobs import Job

# Its version and the digests of its weights, which went into every fingerprint.
_PRODUCT = (
    "0.1.0",
    "76ae07722d9e1d23d5c8e927a2006e7f50697ef9f04ffc59904a9c2423ef3063",
    "91a56f6144f0fa9e44a612c23ab009a7753050d5df5b49d6b5ea803ee85b3cbe",
    "771e9a82b1ca4aa814feb1bc52066c4339ca738b1fb498f5adead0a5d688574d",
    "02e86bd73434d6a5d5ea867645910314b4463ea41dfcce4e4c8745b58d103f51",
)
_COLUMNS = ("image", "output", "status", "process", "error")
# Today's table has more columns, and today's page has its title before the viewport's tag.
_REPORT_MARKS = {"report.csv": f"\ufeff{','.join(_COLUMNS)}\r\n".encode(), "report.html": b'1">\n<title>SpotLight: '}


def is_old_report(path: Path) -> bool:
    if not (path.is_file() and (path.parent / FOLDER).is_dir()):
        return False
    with path.open("rb") as file:
        return _REPORT_MARKS[path.name] in file.read(256)


def old_receipt(receipts: Receipts, name: str) -> Path:
    return receipts.path(name).with_suffix(".receipt")


def migrate(receipts: Receipts, jobs: Iterable[Job]) -> None:
    """An old result's input is known from the report, or else by making its fingerprint again."""
    report, reported = receipts.folder / "report.csv", {}
    if is_old_report(report):
        with suppress(InputError):
            rows = (row.values for row in read_manifest(report, _COLUMNS))
            reported = {row["output"]: Path(row["image"]) for row in rows if row["status"] != "failed"}
    # The report is about to be replaced, so all that it knows is kept now.
    for name, image in reported.items():
        if old_receipt(receipts, name).is_file() and not receipts.read(name):
            _convert(receipts, name, image)
    for job in jobs:
        if (old := old_receipt(receipts, job.name)).is_file():
            with suppress(OSError):  # a missing input fails later, by itself
                if old.read_bytes().startswith(_old_fingerprint(job).encode()):
                    _convert(receipts, job.name, job.image)


def forget_old(receipts: Receipts, name: str) -> None:
    """Once the picture has been made again."""
    for suffix in (".receipt", ".jpg"):
        old_receipt(receipts, name).with_suffix(suffix).unlink(missing_ok=True)


def _convert(receipts: Receipts, name: str, image: Path) -> None:
    digests = old_receipt(receipts, name).read_text("ascii", "replace").split()[1:]
    layers = (path.as_posix() for suffix in (".layers", ".layers.exr") for path in layer_files(Path(name + suffix)))
    present = {file: digest_of(path) for file in (name, *layers) if (path := receipts.folder / file).is_file()}
    ours = {file: digest for file, digest in present.items() if digest in digests}
    receipts.write(name, Receipt(receipts.places_of(image), earlier=ours | {name: "".join(digests[:1])}))


def _old_fingerprint(job: Job) -> str:
    def content(value: object) -> object:
        if isinstance(value, tuple):
            return [content(item) for item in value]
        return digest_of(value) if isinstance(value, Path) else value

    options = [(name, content(value)) for name, value in sorted(job.values.items()) if name != "device"]
    return hash_of(repr((_PRODUCT, content(job.image), options)))
