"""The preference study, answered by simulated observers."""

import json
import os
import shutil

import numpy as np
import pytest
from PIL import Image

from spotlight import InputError
from spotlight.cli import main
from spotlight.evaluation.case import Case
from spotlight.evaluation.evaluate import Attempt
from spotlight.evaluation.preference.page import write_study
from spotlight.evaluation.preference.thurstone import case_v, score_study
from spotlight.evaluation.sets import procedural

QUALITY = {"=best<b>": 0.7, "middling": 0.0, "worst": -0.7}


def make_study(folder, **design):
    mask, grey = np.zeros((8, 8), np.float32), np.full((8, 8, 3), 0.2, np.float32)
    mask[:4] = 1
    methods = {name: lambda case, q=q: Attempt(grey + 0.4 + q / 2, None, {}) for name, q in QUALITY.items()}
    write_study([Case("a", grey, mask, grey, None, None)], methods, folder, **design)
    return json.loads((folder / "key.json").read_text())


def answer(key, folder, observer, careless=False):
    """As case V has it: the difference that an observer perceives has unit spread."""
    rng = np.random.default_rng(observer)
    chosen = [max(pair, key=lambda name: QUALITY[pair[name]] + rng.normal(0, 0.5**0.5)) for pair in key["questions"]]
    chosen += [pair[careless and index == 1] for index, pair in enumerate(key["sentinels"])]
    path = folder / f"answers-{observer}.json"
    path.write_text(json.dumps({"study": key["study"], "observer": observer, "chosen": chosen}))
    return path


def test_scores_recover_the_simulated_qualities_and_one_missed_sentinel_excludes(tmp_path):
    key = make_study(tmp_path)
    files = [answer(key, tmp_path, observer, careless=observer == 0) for observer in range(81)]
    many, few = score_study(tmp_path / "key.json", files), score_study(tmp_path / "key.json", files[1:11])
    assert (many.observers, many.excluded) == (80, files[:1])
    assert [row["method"] for row in many.rows] == list(QUALITY)
    for row, rough in zip(many.rows, few.rows, strict=True):
        assert row["score"] == pytest.approx(QUALITY[row["method"]], abs=0.07)
        assert row["low"] < row["score"] < row["high"]
        assert row["high"] - row["low"] < 0.7 * (rough["high"] - rough["low"])


def test_a_lead_of_one_is_chosen_84_times_in_100_and_unanimity_stays_finite():
    assert case_v(np.array([[0, 84134], [15866, 0]])) == pytest.approx([0.5, -0.5], abs=1e-3)
    assert np.isfinite(case_v(np.array([[0, 9], [0, 0]]))).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [({"study": "x"}, "another study"), ({"observer": 1}, "one observer's"), ({"chosen": []}, "every pair")],
)
def test_answers_that_cannot_count_are_refused(tmp_path, change, message):
    key = make_study(tmp_path, pairs=1)
    files = [answer(key, tmp_path, observer) for observer in (1, 2)]
    files[1].write_text(json.dumps(json.loads(files[1].read_text()) | change))
    with pytest.raises(InputError, match=message):
        score_study(tmp_path / "key.json", files)


@pytest.mark.parametrize(("judge", "shared_row"), [("shading", -1), ("shadow", 0)])
def test_the_site_is_blind_and_methods_share_what_is_not_judged(tmp_path, judge, shared_row):
    key = make_study(tmp_path, judge=judge, pairs=1)
    assert "middling" not in (tmp_path / "site/index.html").read_text()
    first, second = (np.array(Image.open(tmp_path / f"site/{name}.png")) for name in key["questions"][0])
    assert (first[shared_row] == second[shared_row]).all() and (first[~shared_row] != second[~shared_row]).all()
    with pytest.raises(InputError, match="already holds a study"):
        make_study(tmp_path)


def test_a_study_from_the_command_through_a_browser_to_its_scores(tmp_path, monkeypatch, capsys):
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := os.environ.get("CHROMIUM") or shutil.which("chromium")):
        pytest.skip("Chromium is not on PATH, and CHROMIUM does not name it")
    monkeypatch.setattr(procedural, "WIDTH", 32)
    monkeypatch.setattr(procedural, "COUNT", 1)
    monkeypatch.chdir(tmp_path)
    for color in ("red", "blue"):
        (tmp_path / color).mkdir()
        Image.new("RGB", (32, 24), color).save(f"{color}/room_00.png")
    assert main(["preference", "make", "procedural", "+red=red", "blue=blue", "--pairs", "2", "-o", "study"]) == 0
    key = json.loads((tmp_path / "study/key.json").read_text())
    wanted = [pair[0] for pair in key["sentinels"]] + [min(pair, key=pair.get) for pair in key["questions"]]
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=chromium, args=["--disable-gpu"]).new_page()
        for observer in "ab":
            page.goto((tmp_path / "study/site/index.html").as_uri())
            for number in range(1, 6):
                page.get_by_text(f"{number} of 5").wait_for()
                if page.locator("img").first.get_attribute("src").removesuffix(".png") in wanted:
                    page.keyboard.press("ArrowLeft")
                else:
                    page.locator("button").last.click()
            with page.expect_download() as download:
                page.get_by_text("Save your answers").click()
            download.value.save_as(tmp_path / f"{observer}.json")
    assert main(["preference", "score", "study/key.json", "a.json", "b.json", "-o", "scores.csv"]) == 0
    assert "2 observers count" in capsys.readouterr().out
    assert (tmp_path / "scores.csv").read_text().splitlines()[1].startswith("'+red,0.641")
