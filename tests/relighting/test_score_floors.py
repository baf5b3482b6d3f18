"""The default backbone and estimators against path-traced truth. `pytest -s` prints the scores."""

from functools import cache

import numpy as np
import pytest

from spotlight import prepare, relight
from spotlight.evaluation.case import Case
from spotlight.evaluation.metrics import score
from spotlight.evaluation.rooms import Shoot
from spotlight.imaging.color import to_linear, to_srgb

pytestmark = pytest.mark.download

SEEDS, WIDTH = range(4), 256
# At most 1.1 dB, 0.06 and 0.06 under what was measured.
FLOORS = {
    "model": {"psnr": 37.2, "shadow_iou": 0.72, "control": 0.9},
    "cutout": {"psnr": 37.5, "shadow_iou": 0.57, "control": 0.85},
    "photo": {"psnr": 38.1, "shadow_iou": 0.49, "control": 0.85},
}


@cache
def traced(seed):
    shoot = Shoot(seed, WIDTH, samples=2)
    empty, truth, old_empty, other = (
        shoot.picture(light, with_object, np.random.default_rng(seed))
        for light in (shoot.light, shoot.old_light)
        for with_object in (False, True)
    )
    mask = shoot.mask()
    # The object and its shadow have the old light, but the room has the new one, since `relight` leaves it alone.
    old_shadow = (to_linear(other) / np.maximum(to_linear(old_empty), 1e-4)).clip(0, 1)
    photo = np.where(mask[..., None] > 0, other, to_srgb(to_linear(empty) * old_shadow))
    return shoot, Case(f"room_{seed}", truth, mask, empty, photo, None)


def prepared(kind, shoot, case):
    if kind == "model":
        return prepare(case.background, **shoot.known())
    if kind == "cutout":
        return prepare(case.background, insert=np.dstack([case.other, case.mask]))
    return prepare(case.other, mask=case.mask)


@pytest.mark.parametrize("kind", FLOORS)
def test_scores_stay_above_floors_that_the_old_picture_misses(kind):
    relit, untouched = [], []
    for shoot, case in map(traced, SEEDS):
        scene = prepared(kind, shoot, case)
        new, old = (relight(scene, light).image for light in (shoot.light, shoot.old_light))
        relit.append(score(new, case, old))
        untouched.append(score(case.other, case, case.other))
    ours, unchanged = ({name: np.mean([row[name] for row in rows]) for name in rows[0]} for rows in (relit, untouched))
    print(f"\n{kind}:", ", ".join(f"{name} {ours[name]:.3f} (from {unchanged[name]:.3f})" for name in FLOORS[kind]))
    for name, floor in FLOORS[kind].items():
        assert unchanged[name] < floor <= ours[name], name
