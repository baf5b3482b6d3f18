"""What a batch ends with: a table, and a contact sheet. Both put doubtful pictures first."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from urllib.parse import quote

from spotlight.batch.migration import is_old_report
from spotlight.batch.receipts import Receipt, Receipts, hash_of
from spotlight.io import atomic_write
from spotlight.io.tables import write_csv

REPORTS = ("report.csv", "report.html")
THUMBNAILS = "report_files"
_RECEIPT = "report"  # its name and its origin: a report is of whichever batch ran last


@dataclass(frozen=True)
class Outcome:
    image: str
    name: str
    status: Literal["written", "up to date", "failed"]
    process: int
    error: str = ""
    doubts: tuple[str, ...] = ()


def thumbnail_names(name: str) -> tuple[str, str]:
    """Of a result's input, and of the result."""
    stem = f"{THUMBNAILS}/{hash_of(name)[:32]}"
    return f"{stem}_input.jpg", f"{stem}.jpg"


def is_thumbnail(path: Path) -> bool:
    return path.parent.name == THUMBNAILS and (path.parent.parent / REPORTS[1]).is_file()


def check_report(receipts: Receipts) -> None:
    newer = [name for name in REPORTS if not is_old_report(receipts.folder / name)]
    receipts.check_replaceable(_RECEIPT, [_RECEIPT], newer)


def write_report(outcomes: Sequence[Outcome], receipts: Receipts) -> str:
    """Returns a summary in one line."""
    from spotlight.sheets.pages import page  # Jinja would slow the command's start

    counts = Counter[str](outcome.status for outcome in outcomes)
    summary = ", ".join(f"{counts[status]} {status}" for status in ("written", "up to date", "failed"))
    if doubted := sum(bool(outcome.doubts) for outcome in outcomes):
        summary += f"; {doubted} to check"
    outcomes = sorted(outcomes, key=lambda outcome: not outcome.doubts)
    rows = (
        {"image": each.image, "output": each.name, "status": each.status, "process": each.process, "error": each.error}
        | {"doubts": " ".join(each.doubts)}
        for each in outcomes
    )
    # The formats of one picture share a card.
    cards: dict[object, list[Outcome]] = {}
    for each in outcomes:
        if not each.error:
            cards.setdefault((each.image, os.path.splitext(each.name)[0], each.doubts), []).append(each)
    sheet = page(
        "report.html",
        summary=summary,
        failed=[each for each in outcomes if each.error],
        doubtful=[card for card in cards.values() if card[0].doubts],
        others=[card for card in cards.values() if not card[0].doubts],
        link=lambda name: f"./{quote(os.fsencode(name))}",
        thumbnails=thumbnail_names,
    )
    with receipts.staging() as staged:
        write_csv(staged / REPORTS[0], rows)
        atomic_write(staged / REPORTS[1], sheet)
        check_report(receipts)
        receipts.publish(_RECEIPT, Receipt([_RECEIPT]), staged)
    return summary
