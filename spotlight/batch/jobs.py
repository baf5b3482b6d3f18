"""From folders, globs and manifests to a list of pictures to write, each with its own name and options."""

from __future__ import annotations

import glob
import logging
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from shadows.errors import InputError
from shadows.files import as_path
from spotlight.batch.migration import old_receipt
from spotlight.batch.receipts import Receipts
from spotlight.batch.report import REPORTS, check_report, is_thumbnail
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
    split_keywords,
    with_light_dir,
)
from spotlight.text.outputs import check_not_inputs, layer_files, savings


def _layer_format(value: object) -> str:
    if cells.text(value).lower() not in ("exr", "png"):
        raise ValueError("Use exr or png.")
    return cells.text(value).lower()


def _name(value: object) -> str:
    path = Path(cells.text(value).replace("\\", "/"))
    if path.is_absolute() or ".." in path.parts or not path.name:
        raise ValueError("Write a name within the output folder.")
    if re.search(r"[\x00-\x1f]", str(path)):
        raise ValueError("Remove its control characters.")
    return path.as_posix()


def _direction_apart(value: object) -> None:
    raise ValueError("Write the whole direction under 'light', such as 60 35.")


BATCH_OUTPUT = {
    "format": replace(OPTIONS["format"], help="One format or several, each from the same render. Default png."),
    **{name: OPTIONS[name] for name in ("quality", "bits")},
    "layers": Option(_layer_format, "exr|png", "Also write each picture's layers, as one EXR or a folder of PNGs."),
}
_COLUMNS = {
    **with_light_dir(CONVERTERS),
    **{name: option.convert for name, option in BATCH_OUTPUT.items()},
    **dict.fromkeys(("azimuth", "elevation"), _direction_apart),  # or they would pass for remarks
    "image": Path,
    "output": _name,
}


@dataclass(frozen=True, eq=False)
class Job:
    """One picture in one format."""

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

    @property
    def files(self) -> list[str]:
        """All that it may write, within the output folder."""
        return [
            self.name,
            *(path.as_posix() for name in [self.layers_name] if name for path in layer_files(Path(name))),
        ]

    @property
    def scene(self) -> str:
        """The same for jobs that can share a prepared scene."""
        return repr((self.image, sorted(split_keywords(self.values)[0].items())))

    @property
    def rendering(self) -> Values:
        return {name: value for name, value in self.values.items() if name not in BATCH_OUTPUT}


def by_scene(jobs: Sequence[Job]) -> list[list[Job]]:
    groups: dict[str, list[Job]] = {}
    for job in jobs:
        groups.setdefault(job.scene, []).append(job)
    return list(groups.values())


def plan(sources: Sequence[str], folder: Path, shared: Values, overwrite: bool = False) -> list[Job]:
    """Mistakes in `shared` or in a manifest's text stop the run here. A bad picture fails later, by itself."""
    keywords({name: value for name, value in shared.items() if name != "light"})
    check_writable(folder / REPORTS[0])
    for suffix, saving in savings(shared).items():
        check_destination(folder / f"picture{suffix}", bits=saving.get("bits"))
    entries, left_out = [], list[Path]()
    for image, own in (entry for source in sources for entry in _entries(source, folder, left_out)):
        values = shared | own
        check_lit(values, image)
        entries.append((image, values))
    jobs, receipts = list(_named(entries)), Receipts(folder, overwrite)

    # A picture that a glob found in the output folder is an original, unless a batch wrote it.
    originals = [path for path in left_out if not _is_result(path, receipts)]
    inputs = [*map(as_path, sources), *(path for job in jobs for path in job.inputs), *(originals if overwrite else ())]
    check_not_inputs([folder / name for name in (*REPORTS, *(name for job in jobs for name in job.files))], inputs)
    check_report(receipts)
    if originals:
        more = f" So are {len(originals) - 1} more." if len(originals) > 1 else ""
        logging.getLogger(__name__).warning("%s is in the output folder, so it is left out.%s", originals[0], more)
    return jobs


def _is_result(path: Path, receipts: Receipts) -> bool:
    name = re.sub(r"\.layers(\.exr|/\w+\.png)$", "", path.resolve().relative_to(receipts.folder.resolve()).as_posix())
    return receipts.path(name).exists() or old_receipt(receipts, name).exists()


def _entries(source: str, folder: Path, left_out: list[Path]) -> Iterator[tuple[Path, Values]]:
    """Adds to `left_out` what a glob found in the output folder."""
    path = as_path(source)
    if path.suffix.lower() in MANIFEST_SUFFIXES and not path.is_dir():
        for row in read_manifest(path, _COLUMNS, remarks=True):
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
    pictures = [each for each in pictures if not is_thumbnail(each)]
    if not pictures:
        raise InputError(f"There are no pictures in {source}. Name a folder, a picture, a glob or a manifest.")
    # A second run must not take the first one's results for inputs.
    inside = {each for each in pictures if each.resolve().is_relative_to(folder.resolve())}
    if len(inside) < len(pictures):
        left_out += sorted(inside)
        pictures = [each for each in pictures if each not in inside]
    if any(each.parent.resolve() == folder.resolve() for each in pictures):
        raise InputError(f"{folder} holds the inputs, which are never overwritten. Choose another output folder.")
    yield from ((each, {}) for each in pictures if not each.is_dir())


def _named(entries: list[tuple[Path, Values]]) -> Iterator[Job]:
    """One job for each light and format. Names differ even on a disk that ignores letter case."""
    images = {Path(os.path.abspath(image)) for image, _ in entries}
    root = os.path.commonpath([image.parent for image in images]) if images else ""
    stems = Counter(str(image.with_suffix("")).casefold() for image in images)
    taken: set[str] = set()
    numbers: dict[object, Iterator[int]] = defaultdict(lambda: count(1))
    # Names that a manifest chose are handed out first, so that an automatic one never takes them.
    for image, values in sorted(entries, key=lambda entry: "output" not in entry[1]):
        chosen, own = values.pop("output", None), None
        whole = Path(os.path.abspath(image))
        stem = whole.relative_to(root).with_suffix("").as_posix()
        if chosen is not None:
            stem, own = os.path.splitext(chosen)
            stem, own = (stem, own) if own.lower() in (*PICTURE_SUFFIXES, *OUTPUT_SUFFIXES) else (chosen, None)
        elif stems[str(whole.with_suffix("")).casefold()] > 1:
            stem += f"_{image.suffix[1:]}"
        lights, saved = values.get("light", ()), savings(values, own)
        for own_light in [{"light": (lighting,)} for lighting in lights] or [{}]:
            base = f"{stem}_{_label(*own_light['light'])}" if len(lights) > 1 else stem
            free = (f"{base}_{number}" if number > 1 else base for number in numbers[base, *saved])
            name = next(name for name in free if taken.isdisjoint((name + suffix).casefold() for suffix in saved))
            if chosen is not None and len(lights) < 2 and name != base:
                raise InputError(f"Two rows have the output {chosen!r}. Rename one.")
            for index, (suffix, saving) in enumerate(saved.items()):
                taken.add((name + suffix).casefold())
                apart = ("bits", "quality", "layers") if index else ("bits", "quality")  # the layers are written once
                common = {
                    key: suffix if key == "format" else value for key, value in values.items() if key not in apart
                }
                yield Job(image, common | own_light | saving, name + suffix)


def _label(lighting: WrittenLights) -> str:
    if isinstance(lighting, tuple):
        return "+".join(f"az{light['azimuth']:.4g}_el{light['elevation']:.4g}" for light in lighting)
    return Path(lighting).stem
