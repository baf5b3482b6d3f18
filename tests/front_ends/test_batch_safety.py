"""A batch replaces only what it wrote itself for the same input, and its receipts never lie."""

import hashlib
import os
import shutil
import threading
import time
from pathlib import Path

import pytest
from PIL import Image, ImageOps

import spotlight as package
from spotlight.batch import migration, worker
from spotlight.batch.fingerprints import Fingerprints
from spotlight.batch.jobs import Job, by_scene, plan
from spotlight.batch.run import run_batch
from spotlight.text.lights import lightings

LIT = "--light 60,35 --flat-ground"
VALUES = {"light": lightings("60,35"), "flat_ground": True}
OUT = Path("out")


def contents(*paths):
    return [Path(path).read_bytes() for path in paths]


@pytest.mark.parametrize(
    ("line", "original", "status_if_told"),
    [
        ("in/**/a.png -o in/day1", "in/day1/a.png", 2),
        ("in/day1/a.webp -o in/day1", "in/day1/a.png", 0),
        ("in/day2 --layers png -o in", "in/a.png.layers/mask.png", 0),
        ("in/day2 --layers png --mask in/a.png.layers/mask.png -o in", "in/a.png.layers/mask.png", 2),
        ("in/day2/a.png --insert in/day1/m.obj -o in/day1", "in/day1/a.png", 2),
        ("in/day2 -o in", "in/report.csv", 0),
    ],
)
def test_a_user_s_file_is_kept_and_an_input_even_with_overwrite(cutouts, spotlight, line, original, status_if_told):
    cutouts("day1/a.png", "day1/a.webp", "day2/a.png")
    Path("in/day1/m.obj").write_text("mtllib m.mtl\n")
    Path("in/day1/m.mtl").write_text("newmtl a\nmap_Kd a.png\n")
    Path(original).parent.mkdir(exist_ok=True)
    shutil.copy("mask.png", original)
    run = spotlight(f"batch {line} {LIT}")
    assert run.status and str(Path(original)) in run.err and contents(original) == contents("mask.png")
    assert spotlight(f"batch {line} {LIT} --overwrite").status == status_if_told
    assert (contents(original) == contents("mask.png")) == bool(status_if_told)


def test_another_input_s_result_and_a_retouched_one_are_kept(cutouts, spotlight, statuses):
    cutouts("mon/a.png", "mon/b.png", "tue/a.png", "tue/c.png")
    spotlight(f"batch in/mon {LIT} -o out")
    ImageOps.mirror(Image.open("out/b.png")).save("out/b.png")
    before = contents("out/a.png", "out/b.png")
    assert "made from another input" in spotlight(f"batch in/tue {LIT} -o out").err
    assert statuses() == {"a.png": "failed", "c.png": "written"}
    assert "was edited" in spotlight(f"batch in/mon {LIT} -o out").err
    assert statuses() == {"a.png": "up to date", "b.png": "failed"} and contents("out/a.png", "out/b.png") == before


def test_a_moved_input_is_still_the_same_one(cutouts, spotlight, statuses):
    cutouts("a.png")
    spotlight(f"batch in {LIT} -o out")
    os.rename("in", "moved")
    spotlight(f"batch moved {LIT} -o out")
    assert statuses() == {"a.png": "up to date"}
    shutil.copy("cutout.png", "moved/a.png")
    spotlight(f"batch moved {LIT} -o out")
    assert statuses() == {"a.png": "written"}


@pytest.mark.parametrize("renames", range(8))
def test_a_run_cut_off_at_any_write_resumes(cutouts, spotlight, monkeypatch, renames):
    cutouts("a.png")
    spotlight(f"batch in {LIT} -o out")
    replace, done = os.replace, []

    def cut_off(source, target):
        if "staging" not in Path(target).parts:
            done.append(target)
            if len(done) > renames:
                raise KeyboardInterrupt
        replace(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", cut_off)
        spotlight(f"batch in {LIT} --softness 20 -o out")
    assert spotlight(f"batch in {LIT} --softness 20 -o out").status == 0
    expected = package.relight("in/a.png", (60, 35), softness=20, flat_ground=True).save("a.png")
    assert contents("out/a.png") == contents(expected)


@pytest.mark.parametrize("swapped", ["photo.png", "mask.png"])
def test_an_input_swapped_and_put_back_leaves_no_receipt(here, spotlight, statuses, monkeypatch, swapped):
    prepare, original = worker.prepare, Path(swapped).read_bytes()

    def swapping(*arguments, **options):
        ImageOps.mirror(Image.open(swapped)).save(swapped)
        scene = prepare(*arguments, **options)
        Path(swapped).write_bytes(original)
        return scene

    with monkeypatch.context() as patch:
        patch.setattr(worker, "prepare", swapping)
        assert f"{swapped} changed" in spotlight(f"batch photo.png --mask mask.png {LIT} -o out").err
    spotlight(f"batch photo.png --mask mask.png {LIT} -o out")
    assert statuses() == {"photo.png": "written"}


def test_other_models_are_compared_by_content_or_commit(here, monkeypatch):
    def fingerprints(version):
        Path("net/unet").mkdir(parents=True, exist_ok=True)
        Path("net/unet/weights.safetensors").write_text(version)
        monkeypatch.setattr("spotlight.networks.hub.model_revision", lambda name: version)
        options = [{name: source} for name in ("weights", "base_model", "depth_model") for source in ("net", "a/b")]
        options.append({"backbone_options": {"full_scene_weights": "net"}})
        return [Fingerprints().of(Job(Path("photo.png"), each, "a.png")) for each in options]

    assert fingerprints("1") == fingerprints("1") and set(fingerprints("1")).isdisjoint(fingerprints("2"))


def test_a_second_batch_in_a_folder_waits_for_the_first(cutouts, monkeypatch, capsys):
    cutouts("a.png")
    second = threading.Thread(target=run_batch, args=(plan(["in"], OUT, VALUES | {"softness": 20}), OUT))
    relight, said = worker.relight, []

    def first(*arguments, **options):
        monkeypatch.setattr(worker, "relight", relight)
        second.start()
        while second.is_alive() and not said:
            time.sleep(0.01)
            said.extend(line for line in capsys.readouterr().err.splitlines() if "Another batch" in line)
        return relight(*arguments, **options)

    monkeypatch.setattr(worker, "relight", first)
    assert run_batch(plan(["in"], OUT, VALUES), OUT) == 0
    second.join()
    expected = package.relight("in/a.png", (60, 35), softness=20, flat_ground=True).save("a.png")
    assert said and contents("out/a.png") == contents(expected)


KILLER = """
import os, sys
sys.addaudithook(lambda event, args: event == "open" and str(args[0]).endswith("huge.png") and os._exit(137))
"""


def test_a_picture_that_kills_its_process_is_named_and_the_rest_go_on(cutouts, spotlight, statuses, monkeypatch, here):
    cutouts("a.png", "huge.png", "z.png")
    (here / "site").mkdir()
    (here / "site/sitecustomize.py").write_text(KILLER)
    monkeypatch.syspath_prepend(here / "site")  # for the processes that the batch starts
    marks = [worker.mark_of(scene, OUT) for scene in by_scene(plan(["in"], OUT, VALUES))]
    marks[0].parent.mkdir(parents=True)
    for mark in marks[1:]:  # as a killed run leaves them
        mark.touch()
    for second_time in (False, True):
        run = spotlight(f"batch in {LIT} -o out")
        fine = "up to date" if second_time else "written"
        assert statuses() == {"a.png": fine, "huge.png": "failed", "z.png": fine}
        assert "huge.png: the process was killed" in run.err and [*OUT.rglob("*.working")] == [marks[1]]
        marks[1].write_bytes(b"alone")  # as when it took the whole batch with it


def folder_of_the_first_version(image, reported):
    """With stand-ins for the pictures: only their digests matter."""

    def digest(data):
        return hashlib.sha256(data).hexdigest()

    options = [("flat_ground", True), ("layers", "png"), ("light", [[{"azimuth": 60.0, "elevation": 35.0}]])]
    fingerprint = digest(repr((migration._PRODUCT, digest(*contents(image)), options)).encode())
    hidden, picture = f".spotlight/{digest(b'a.png')[:32]}", Path("photo.png").read_bytes()
    files = {"a.png": picture, f"{hidden}.jpg": b"thumbnail", "a.png.layers/mask.png": picture + b"1"}
    files[f"{hidden}.receipt"] = "\n".join([fingerprint, *map(digest, files.values()), ""]).encode()
    if reported:
        files["report.csv"] = f"\ufeffimage,output,status,process,error\r\n{image},a.png,written,0,\r\n".encode()
        files["report.html"] = b'<meta content="width=device-width, initial-scale=1">\n<title>SpotLight: 1 written'
    for name, data in files.items():
        (OUT / name).parent.mkdir(parents=True, exist_ok=True)
        (OUT / name).write_bytes(data)


@pytest.mark.parametrize(("reported", "more"), [(True, "--softness 9"), (False, "")], ids=["finished", "killed"])
def test_a_folder_of_the_first_version_resumes(cutouts, spotlight, statuses, reported, more):
    cutouts("mon/a.png", "tue/a.png")
    folder_of_the_first_version("in/mon/a.png", reported)
    for source, status in (("tue", "failed"), ("mon", "written"), ("mon", "up to date")):
        spotlight(f"batch in/{source} {LIT} --layers png {more} -o out")
        assert statuses() == {"a.png": status}
    assert not [*OUT.rglob("*.receipt")]
