"""What a batch ends with: a table, and a contact sheet."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from urllib.parse import quote

from spotlight.batch.receipts import thumbnail_name
from spotlight.io import atomic_write
from spotlight.io.tables import write_csv
from spotlight.sheets.pages import page


@dataclass(frozen=True)
class Outcome:
    image: str
    name: str
    status: Literal["written", "up to date", "failed"]
    process: int
    error: str = ""


def write_report(outcomes: Sequence[Outcome], folder: Path) -> str:
    """Returns a summary in one line."""
    counts = Counter[str](outcome.status for outcome in outcomes)
    summary = ", ".join(f"{counts[status]} {status}" for status in ("written", "up to date", "failed"))
    rows = (
        {"image": each.image, "output": each.name, "status": each.status, "process": each.process, "error": each.error}
        for each in outcomes
    )
    write_csv(folder / "report.csv", rows)
    failed = [each for each in outcomes if each.error]
    pictures = [(each, quote(os.fsencode(each.name)), thumbnail_name(each.name)) for each in outcomes if not each.error]
    atomic_write(folder / "report.html", page("report.html", summary=summary, failed=failed, pictures=pictures))
    return summary
