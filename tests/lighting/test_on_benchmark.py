"""The figures in the manual. `pytest -s` prints them."""

import json
import runpy
from pathlib import Path

import numpy as np
import pytest

from spotlight import Light, prepare, relight
from spotlight.lighting.match import UNSURE, match_of

BENCH = Path(__file__).parents[3] / "shared" / "bench"
pytestmark = pytest.mark.skipif(not BENCH.is_dir(), reason="the benchmark in ../shared/bench is absent")


@pytest.fixture(scope="module")
def scorer():
    return runpy.run_path(str(BENCH / "score.py"))


def cases(scorer, track):
    """Each case's folder, its scene, and the light of the picture that the track starts from."""
    for path in sorted(BENCH.glob("cases/*/case.json")):
        case = json.loads(path.read_text())
        picture, known = scorer["request"](track, path.parent, case)
        yield path.parent, prepare(picture, **known), Light(**case["photo_light" if track == "photo" else "light"])


def test_guiding_shadows_given_back_as_drawings(scorer):
    azimuths, errors = [], []
    for folder, scene, light in cases(scorer, "given"):
        result = relight(scene, shadow=relight(scene, light, gamma=1, steps=1).shadow)
        azimuths.append(abs((result.lights[0].azimuth - light.azimuth + 180) % 360 - 180))
        errors.append(scorer["compare"](result.image, folder)["object_si_rmse"])
    print(f"\ndrawn: median azimuth error {np.median(azimuths):.1f}°, object SI-RMSE {np.mean(errors):.3f}")
    assert np.median(azimuths) <= 1
    assert np.mean(errors) <= 0.045


@pytest.mark.parametrize(
    "track", ["given", *(pytest.param(name, marks=pytest.mark.slow) for name in ("mesh", "cutout", "photo"))]
)
def test_match(scorer, apart, track):
    rows = [(*match_of(scene).light, light) for _, scene, light in cases(scorer, track)]
    errors = np.array([apart(found, light) for found, _, light in rows])
    sure = np.array([confidence >= UNSURE for _, confidence, _ in rows])
    print(f"\nmatch, {track}: median {np.median(errors):.1f}°; {sure.sum()} sure, {sum(errors[sure] < 30)} within 30°")
    assert np.median(errors) <= 15 and np.mean(errors[sure] < 30) >= (0.85 if track == "cutout" else 0.8)
