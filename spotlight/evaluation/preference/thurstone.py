"""From observers' answer files to Thurstone case V scores."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import ndtri

from shadows.errors import InputError
from shadows.files import decoding, existing_file

RESAMPLES = 4000


@dataclass(frozen=True)
class Outcome:
    rows: list[dict[str, Any]]  # method, score, and the low and high ends of its 95 % interval; the best comes first
    observers: int  # those who count
    excluded: list[Path]  # the files of those who missed a sentinel


def case_v(wins: np.ndarray) -> np.ndarray:
    """(..., M) scores with a mean of 0, from (..., M, M) counts of row chosen over column.

    The unit is the spread of a difference: a lead of 1 is chosen 84 % of the time. Half a vote is added to each side,
    so that a unanimous pair stays finite.
    """
    return ndtri((wins + 0.5) / (wins + wins.swapaxes(-1, -2) + 1)).mean(-1)


def score_study(key_file: Path, answer_files: Sequence[Path]) -> Outcome:
    """Intervals come from resampling whole observers, since one person's answers are not independent."""
    with decoding(key_file, "JSON of a study's key"):
        key = json.loads(existing_file(key_file).read_bytes())
        study, methods, questions, sentinels = (key[name] for name in ("study", "methods", "questions", "sentinels"))
    tallies, excluded, seen = [], [], dict[str, Path]()
    for path in answer_files:
        with decoding(path, "JSON of answers"):
            answers = json.loads(existing_file(path).read_bytes())
            observer, chosen = str(answers["observer"]), set(answers["chosen"])
            if answers["study"] != study:
                raise InputError(f"{path} answers another study than {key_file}. Leave it out.")
        if observer in seen:
            raise InputError(f"{path} and {seen[observer]} are one observer's answers. Leave one out.")
        if any(len(chosen.intersection(pair)) != 1 for pair in (*questions, *sentinels)):
            raise InputError(f"{path} does not choose one picture of every pair. Leave it out.")
        seen[observer] = path
        if all(right in chosen for right, _ in sentinels):
            tallies.append(_wins(chosen, questions, methods))
        else:
            excluded.append(path)
    if len(tallies) < 2:
        raise InputError(
            f"{len(tallies)} of {len(seen)} observers passed the sentinels. Collect answers from two or more."
        )
    wins, count = np.stack(tallies), len(tallies)
    draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), RESAMPLES)
    low, high = np.percentile(case_v(np.tensordot(draws, wins, 1)), (2.5, 97.5), axis=0)
    columns = np.stack([case_v(wins.sum(0)), low, high], 1).round(3).tolist()
    rows = [
        {"method": method, "score": score, "low": least, "high": most}
        for method, (score, least, most) in zip(methods, columns, strict=True)
    ]
    return Outcome(sorted(rows, key=lambda row: -row["score"]), count, excluded)


def _wins(chosen: set[str], questions: list[dict[str, str]], methods: list[str]) -> np.ndarray:
    wins = np.zeros((len(methods), len(methods)))
    for question in questions:
        loser, winner = sorted(question, key=chosen.__contains__)
        wins[methods.index(question[winner]), methods.index(question[loser])] += 1
    return wins
