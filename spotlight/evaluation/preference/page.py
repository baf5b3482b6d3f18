"""The study's static page, and the key that tells which picture is whose."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from itertools import combinations
from pathlib import Path

import numpy as np

from shadows.errors import InputError
from spotlight.evaluation.case import Case
from spotlight.evaluation.evaluate import Method
from spotlight.io import encode_picture, read_picture
from spotlight.io.destination import atomic_write_all
from spotlight.sheets.pages import page

SENTINELS = 3
QUESTIONS = {
    "both": "In which picture does the object look more real?",
    "shading": "In which picture does the light on the object agree better with its shadow?",
    "shadow": "In which picture does the object's shadow look more real?",
}


def write_study(
    cases: Iterable[Case],
    methods: Mapping[str, Method],
    folder: Path,
    judge: str = "both",
    pairs: int = 10,
    seed: int = 0,
) -> Path:
    """Writes `site`, which observers get, and `key.json`, which they must not. Each two methods meet `pairs` times."""
    if len(methods) < 2:
        raise InputError("A study compares methods. Give two or more.")
    if judge not in QUESTIONS:
        raise InputError(f"judge is {judge!r}. Use {', '.join(QUESTIONS)}.")
    if (folder / "key.json").exists():
        raise InputError(f"{folder} already holds a study, whose answers need its key. Choose another folder.")
    rng, pool, files = np.random.default_rng(seed), list(cases), dict[Path, bytes]()

    def stored(picture: np.ndarray, place: tuple[int, int]) -> str:
        """Under a name that gives nothing away, and that differs even between equal pictures."""
        data = encode_picture(read_picture(picture), ".png", bits=8)
        name = hashlib.sha256(data + repr(place).encode()).hexdigest()[:16]
        files[folder / "site" / f"{name}.png"] = data
        return name

    def drawn(count: int) -> list[Case]:
        return [pool[index] for index in np.resize(rng.permutation(len(pool)), count)]

    questions: list[dict[str, str]] = []  # from each picture's name to its method
    for pair in combinations(methods, 2):
        for case in drawn(pairs):
            shown = [_isolated(methods[name](case).picture, case, judge) for name in pair]
            questions.append({stored(shown[side], (len(questions), side)): pair[side] for side in (0, 1)})
    sentinels = []  # the picture to choose, then the one with an all-white object
    for index, case in enumerate(drawn(SENTINELS)):
        white = case.truth + case.mask[..., None] * (1 - case.truth)
        sentinels.append([stored(case.truth, (-1, index)), stored(white, (-2, index))])

    asked = sorted(sorted(pair) for pair in (*questions, *sentinels))
    study = hashlib.sha256(json.dumps(asked).encode()).hexdigest()[:12]
    key = {"study": study, "methods": list(methods), "questions": questions, "sentinels": sentinels}
    start = folder / "site" / "index.html"
    files[start] = page("preference.html", study=study, pairs=asked, question=QUESTIONS[judge])
    atomic_write_all(files | {folder / "key.json": json.dumps(key, indent=1).encode()})
    return start


def _isolated(picture: np.ndarray, case: Case, judge: str) -> np.ndarray:
    """What is not being judged comes from the truth, so that all methods share it."""
    own = {"both": np.ones_like(case.mask), "shading": case.mask, "shadow": 1 - case.mask}[judge]
    return (case.truth + own[..., None] * (picture - case.truth)).clip(0, 1)
