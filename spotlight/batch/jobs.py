"""From folders, globs and manifests to a list of pictures to write, each with its own name and options."""

from __future__ import annotations

import glob
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from shadows.errors import InputError
from shadows.files import as_path
from spotlight.io import OUTPUT_SUFFIXES, PICTURE_SUFFIXES, cells, check_destination, check_writable
from spotlight.io.tables import MANIFEST_SUFFIXES, read_manifest
from spotlight.options import Option
from spotlight.text.lights import WrittenLights
from spotlight.text.options import (
    CONVERTERS,
    OPTIONS,
    Values,
    anchored,
    check_lit,
    input_files,
    keywords,
    with_light_dir,
)


def _suffix(value: object) -> str:
    suffix = "." + cells.text(value).lower().lstrip(".")
    if suffix not in OUTPUT_SUFFIXES:
        raise ValueError(f"Use {', '.join(each[1:] for each in OUTPUT_SUFFIXES)}.")
    return suffix


def _layer_format(value: object) -> str:
    if cells.text(value).lower() not in ("exr", "png"):
        raise ValueError("Use exr or png.")
    return cells.text(value).lower()


def _name(value: object) -> str:
    path = Path(cells.text(value).replace("\\", "/"))
    if path.is_absolute() or ".." in path.parts or not path.name:
        raise ValueError("Write a name within the output folder.")
    return path.as_posix()


BATCH_OUTPUT = {
    "format": Option(_suffix, "png|jpg|webp|tif|exr", "The pictures' format. Default png."),
    "bits": OPTIONS["bits"],
    "layers": Option(_layer_format, "exr|png", "Also write each picture's layers, as one EXR or a folder of PNGs."),
}
_COLUMNS = {
    **with_light_dir(CONVERTERS),
    **{name: option.convert for name, option in BATCH_OUTPUT.items()},
    "image": Path,
    "output": _name,
}


@dataclass(frozen=True, eq=False)
class Job:
    image: Path
    values: Values
    name: str  # of the picture to write, within the output folder

    @property
    def inputs(self) -> list[Path]:
        return [self.image, *input_files(self.values)]

    @property
    def layers_name(self) -> str | None:
        kind = self.values.get("layers")
        return kind and f"{self.name}.layers{'.exr' if kind == 'exr' else ''}"


def plan(sources: Sequence[str], folder: Path, shared: Values) -> list[Job]:
    """Mistakes in `shared` or in a manifest's text stop the run here. A bad picture fails later, by itself."""
    keywords({name: value for name, value in shared.items() if name != "light"})
    check_writable(folder / "report.csv")
    check_destination(folder / f"picture{shared.get('format', '.png')}", bits=shared.get("bits"))
    entries = []
    for image, own in (entry for source in sources for entry in _entries(source, folder)):
        values = shared | own
        check_lit(values, image)
        entries.append((image, values))
    jobs = list(_named(entries))

    manifests = [as_path(source) for source in sources]
    inputs = {path.resolve() for path in (*manifests, *(path for job in jobs for path in job.inputs))}
    for name in ("report.csv", "report.html", *(name for job in jobs for name in (job.name, job.layers_name) if name)):
        if (folder / name).resolve() in inputs:
            raise InputError(f"{folder / name} is an input, which is never overwritten. Choose another output folder.")
    return jobs


def _entries(source: str, folder: Path) -> Iterator[tuple[Path, Values]]:
    path = as_path(source)
    if path.suffix.lower() in MANIFEST_SUFFIXES and not path.is_dir():
        for row in read_manifest(path, _COLUMNS):
            values = anchored(row.values, path)
            if "image" not in values:
                raise InputError(f"{row.where} has no image. Name one in the column or key 'image'.")
            yield values.pop("image"), values
        return
    if path.is_file():
        yield path, {}
        return
    found = path.iterdir() if path.is_dir() else map(Path, glob.glob(str(path), recursive=True))
    pictures = sorted(each for each in found if each.suffix.lower() in PICTURE_SUFFIXES and each.name[0] != ".")
    if not pictures:
        raise InputError(f"There are no pictures in {source}. Name a folder, a picture, a glob or a manifest.")
    # A second run must not take the first one's results for inputs.
    pictures = [each for each in pictures if not each.resolve().is_relative_to(folder.resolve())] or pictures
    if any(each.parent.resolve() == folder.resolve() for each in pictures):
        raise InputError(f"{folder} holds the inputs, which are never overwritten. Choose another output folder.")
    yield from ((each, {}) for each in pictures if not each.is_dir())


def _named(entries: list[tuple[Path, Values]]) -> Iterator[Job]:
    """One job for each light. Names differ even on a disk that ignores letter case."""
    images = {Path(os.path.abspath(image)) for image, _ in entries}
    root = os.path.commonpath([image.parent for image in images]) if images else ""
    stems = Counter(str(image.with_suffix("")).casefold() for image in images)
    taken: set[str] = set()
    # Names that a manifest chose are handed out first, so that an automatic one never takes them.
    for image, values in sorted(entries, key=lambda entry: "output" not in entry[1]):
        chosen, suffix = values.pop("output", None), values.get("format", ".png")
        whole = Path(os.path.abspath(image))
        stem = whole.relative_to(root).with_suffix("").as_posix()
        if chosen is not None:
            stem, own = os.path.splitext(chosen)
            stem, suffix = (stem, own) if own.lower() in PICTURE_SUFFIXES else (chosen, suffix)
        elif stems[str(whole.with_suffix("")).casefold()] > 1:
            stem += f"_{image.suffix[1:]}"
        lights = values.get("light", ())
        for own_light in [{"light": (lighting,)} for lighting in lights] or [{}]:
            base = f"{stem}_{_label(*own_light['light'])}" if len(lights) > 1 else stem
            names = (f"{base}{f'_{number}' if number > 1 else ''}{suffix}" for number in count(1))
            name = next(name for name in names if name.casefold() not in taken)
            if chosen is not None and len(lights) < 2 and name != base + suffix:
                raise InputError(f"Two rows have the output {chosen!r}. Rename one.")
            taken.add(name.casefold())
            yield Job(image, values | own_light, name)


def _label(lighting: WrittenLights) -> str:
    if isinstance(lighting, tuple):
        return "+".join(f"az{light['azimuth']:.4g}_el{light['elevation']:.4g}" for light in lighting)
    return Path(lighting).stem
