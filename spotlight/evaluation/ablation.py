"""Every pairing of some gammas and betas, scored in one run."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any

from spotlight.evaluation.case import Case
from spotlight.evaluation.evaluate import Distance, evaluate, relighting
from spotlight.evaluation.metrics import Scores
from spotlight.io.tables import write_csv


def ablate(
    cases: Iterable[Case],
    axes: Mapping[str, Sequence[float]],
    options: Mapping[str, Any],
    output: Path,
    lpips: Distance | None = None,
) -> list[Scores]:
    """Writes a folder for each setting and a row of summary.csv, which it returns. Times are left to the folders."""
    settings = [dict(zip(axes, values, strict=True)) for values in product(*map(dict.fromkeys, axes.values()))]
    folders = [output / "_".join(f"{name}{value:.12g}" for name, value in each.items()) for each in settings]
    methods = {at: relighting({**options, **each}, at / "pictures") for at, each in zip(folders, settings, strict=True)}
    rows = [
        each | {name: value for name, value in summary.items() if not name.endswith("_cpu_s")}
        for each, summary in zip(settings, evaluate(cases, methods, lpips), strict=True)
    ]
    write_csv(output / "summary.csv", rows)
    return rows
