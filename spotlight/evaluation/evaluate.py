"""`spotlight evaluate`: score a method over a test set, and write the table and a contact sheet."""

import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from statistics import fmean, median
from typing import Any

import numpy as np
from PIL import Image, ImageOps
from tqdm import tqdm

from shadows.errors import InputError
from shadows.light import Light
from spotlight.evaluation.case import Case
from spotlight.evaluation.metrics import Scores, score
from spotlight.evaluation.sets.folders import read_display
from spotlight.io import PICTURE_SUFFIXES, atomic_write, read_picture
from spotlight.io.tables import write_csv
from spotlight.pipeline import relight
from spotlight.sheets.grids import as_jpeg, labelled_grid, small_copy

OTHER = "_other"  # ends the name of a case's picture under its other light
THUMBNAIL = (256, 192)
ERROR_GAIN = 4
SHEET_CASES = 120  # more would make a picture too tall to open


@dataclass(frozen=True, eq=False)
class Attempt:
    picture: np.ndarray
    other: np.ndarray | None  # under the case's other light
    cpu_seconds: Scores


Method = Callable[[Case], Attempt]
Distance = Callable[[np.ndarray, np.ndarray], float]


def relighting(options: Mapping[str, Any], folder: Path) -> Method:
    """`relight` with these method options. Its pictures are saved in `folder`, and scored as they were saved."""
    method = {name: value for name, value in options.items() if name != "device"}

    def attempt(case: Case) -> Attempt:
        start = time.process_time()
        task = case.task(options.get("device"))
        seconds = {"prepare_cpu_s": time.process_time() - start}

        def lit(light: Light, suffix: str, column: str) -> np.ndarray:
            start = time.process_time()
            result = relight(task.scene, light, **task.options | method)
            _ = result.image  # its pixels are painted only now
            seconds[column] = time.process_time() - start
            return read_display(result.save(folder / f"{case.name}{suffix}.png", bits=8))

        picture = lit(task.light, "", "first_light_cpu_s")
        other = None if task.other_light is None else lit(task.other_light, OTHER, "next_light_cpu_s")
        return Attempt(picture, other, seconds)

    return attempt


def pictures_in(folder: Path) -> Method:
    """Another method's pictures, each named after its case."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Name the one that holds a picture for each case.")
    files = {path.stem: path for path in sorted(folder.iterdir()) if path.suffix.lower() in PICTURE_SUFFIXES}

    def read(name: str, case: Case) -> np.ndarray:
        picture, (height, width) = read_display(files[name]), case.mask.shape
        if picture.shape != case.truth.shape:
            raise InputError(f"{files[name]} is not the size of its case. Save it at {width}×{height}.")
        return picture

    def attempt(case: Case) -> Attempt:
        if case.name not in files:
            raise InputError(f"{folder} has no picture for the case {case.name}. Add {case.name}.png.")
        return Attempt(read(case.name, case), read(case.name + OTHER, case) if case.name + OTHER in files else None, {})

    return attempt


def evaluate(cases: Iterable[Case], methods: Mapping[Path, Method], lpips: Distance | None = None) -> list[Scores]:
    """Writes scores.csv, summary.csv and sheet.jpg into each method's folder, and returns the summaries.

    The methods share each case's prepared scene.
    """
    reports = [_Report(folder) for folder in methods]
    for case in tqdm(cases, "Scoring", unit="case", disable=None):
        shared = replace(case, task=cache(case.task))
        for method, report in zip(methods.values(), reports, strict=True):
            attempt = method(shared)
            scores = score(attempt.picture, case, attempt.other)
            if lpips and case.background is not None:
                scores["lpips"] = lpips(attempt.picture, case.truth)
            report.add(case, attempt.picture, scores | attempt.cpu_seconds)
    return [report.write() for report in reports]


@dataclass(frozen=True)
class _Report:
    folder: Path
    rows: list[tuple[str, Scores]] = field(default_factory=list)
    cards: list[tuple[Image.Image, str]] = field(default_factory=list)

    def add(self, case: Case, picture: np.ndarray, scores: Scores) -> None:
        self.rows.append((case.name, scores))
        if len(self.rows) <= SHEET_CASES:
            self.cards.extend(_cards(case, picture, scores))

    def write(self) -> Scores:
        """Returns the summary: means of scores, and medians of times."""
        rows = [row for _, row in self.rows]
        # A mean over only some of the cases would pass for one over all.
        columns = [name for name in rows[0] if all(name in row for row in rows)]
        summary = {
            name: (median if name.endswith("_cpu_s") else fmean)([row[name] for row in rows]) for name in columns
        }
        summary = {"cases": len(rows)} | _rounded(summary)
        write_csv(self.folder / "scores.csv", [{"case": name} | _rounded(row) for name, row in self.rows])
        write_csv(self.folder / "summary.csv", [summary])
        pictures, labels = zip(*self.cards, strict=True)
        atomic_write(self.folder / "sheet.jpg", as_jpeg(labelled_grid(pictures, labels, 6)))
        return summary


def _rounded(scores: Scores) -> Scores:
    return {name: round(value, 4) for name, value in scores.items()}


def _cards(case: Case, picture: np.ndarray, scores: Scores) -> list[tuple[Image.Image, str]]:
    error = (np.abs(picture - case.truth) * ERROR_GAIN).clip(0, 1)
    labels = (case.name, "Truth", f"Error x{ERROR_GAIN}; object SI-RMSE {scores['object_si_rmse']:.3f}")
    copies = (small_copy(read_picture(each), max(THUMBNAIL)) for each in (picture, case.truth, error))
    return [(ImageOps.pad(copy, THUMBNAIL, color="white"), label) for copy, label in zip(copies, labels, strict=True)]
