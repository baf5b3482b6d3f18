import gc
import os
import shutil
import socket
import subprocess
import sys
import time
import weakref
from dataclasses import replace
from pathlib import Path

import pytest
from PIL import Image

from spotlight import relight
from spotlight.batch import worker
from spotlight.batch.jobs import plan
from spotlight.text.lights import lightings

LIT = "--light 60,35 --flat-ground"


def pictures(folder):
    return {path.name: path.read_bytes() for path in Path(folder).glob("*.png")}


def names(*sources, light="1,2"):
    return [job.name for job in plan(sources, Path("out"), {"light": lightings(light)})]


def test_each_light_makes_a_picture_from_one_prepared_scene(cutouts, spotlight, monkeypatch):
    cutouts("a.png")
    prepare, calls = worker.prepare, []
    monkeypatch.setattr(worker, "prepare", lambda *args, **options: calls.append(1) or prepare(*args, **options))
    assert spotlight(f"batch in {LIT} --light -45,30 --layers exr -o out").status == 0
    assert len(calls) == 1 and pictures("out").keys() == {"a_az60_el35.png", "a_az-45_el30.png"}
    alone = relight("in/a.png", (-45, 30), flat_ground=True).save("alone.png")
    assert pictures("out")["a_az-45_el30.png"] == alone.read_bytes()
    assert Path("out/a_az60_el35.png.layers.exr").is_file()


def test_a_folder_from_another_version_is_made_again(cutouts, spotlight, statuses, monkeypatch):
    cutouts("a.png")
    with monkeypatch.context() as older:
        older.setattr("spotlight.batch.fingerprints.version", lambda _: "0.1.0")
        spotlight(f"batch in {LIT} -o out")
    for status in ("written", "up to date"):
        assert spotlight(f"batch in {LIT} -o out").status == 0
        assert statuses() == {"a.png": status}


def test_only_what_changed_is_done_again(cutouts, spotlight, statuses):
    cutouts("a.png", "b.png", "c.png", "d.png")
    spotlight(f"batch in {LIT} -o out")
    dates = os.stat("in/a.png")
    shutil.copy("in/d.png", "in/a.png")
    os.utime("in/a.png", ns=(dates.st_atime_ns, dates.st_mtime_ns))
    Path("out/b.png").unlink()
    Path("out/c.png").write_bytes(b"damaged")
    spotlight(f"batch in {LIT} -o out")
    assert list(statuses().values()) == ["written"] * 3 + ["up to date"]
    spotlight(f"batch in/d.png {LIT} --softness 9 -o out")
    assert statuses() == {"d.png": "written"}


def test_a_model_s_changed_side_file_is_noticed(here, spotlight, statuses):
    Path("m.obj").write_text("mtllib m.mtl\nusemtl a\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    for color, expected in (("1 0 0", "written"), ("1 0 0", "up to date"), ("0 1 0", "written")):
        Path("m.mtl").write_text(f"newmtl a\nKd {color}\n")
        spotlight(f"batch room.png --insert m.obj {LIT} -o out")
        assert statuses() == {"room.png": expected}


def test_names_never_collide(cutouts):
    cutouts("a.png", "A.webp", "a_png.png", "x/a.png", ".hidden.png")
    assert names("in") == ["A_webp.png", "a_png.png", "a_png_2.png"]
    assert names("in/**/a.png") == ["a.png", "x/a.png"]
    assert names("in/x", light=["1,2", "1,2:softness=9"]) == ["a_az1_el2.png", "a_az1_el2_2.png"]


def test_results_are_not_taken_for_inputs(here):
    Path("out").mkdir()
    shutil.copy("photo.png", "out/photo.png")
    assert names("**/photo.png") == ["photo.png"]


@pytest.mark.parametrize(
    ("manifest", "line", "named"),
    [
        ("", f"in {LIT} -o in", "never overwritten"),
        ("", f"in/a.png {LIT} -o in", "never overwritten"),
        ("", f"nowhere {LIT} -o out", "no pictures in nowhere"),
        ("", f"in {LIT} --gamma 99 -o out", "gamma"),
        ("", f"in {LIT} --backbone none -o out", "backbone"),
        ("", "in -o out", "--light"),
        ("image,output\nin/a.png,mask.png", f"m.csv {LIT} --mask mask.png -o .", "never overwritten"),
        ("image,output\nin/a.png,../a.png", f"m.csv {LIT} -o out", "line 2"),
        ("image,output\nin/a.png,b\nphoto.png,B.png", f"m.csv {LIT} -o out", "Two rows"),
        ("image,output\nin/a.png,a\0", f"m.csv {LIT} -o out", "control characters"),
        ("image,azimuth,elevation\nin/a.png,60,35", f"m.csv {LIT} -o out", "under 'light'"),
        ("image,gamma\n,2", f"m.csv {LIT} -o out", "line 2 has no image"),
    ],
)
def test_mistakes_in_the_whole_batch_stop_it_at_once(cutouts, spotlight, manifest, line, named):
    cutouts("a.png")
    Path("m.csv").write_text(manifest)
    run = spotlight(f"batch {line}")
    assert run.status == 2 and named in run.err and not Path("out").exists()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("m.csv", "\ufeffShoot 12\r\nImage;Light;Softness;Output\r\na.png;-45 30;2,5;left\r\n\r\na.png;;;\r\n"),
        ("m.yaml", "- {image: a.png, light: [-45, 30], softness: 2.5, output: left}\n- image: a.png\n"),
    ],
)
def test_a_manifest_s_rows_win_over_the_flags(cutouts, spotlight, name, content):
    cutouts("a.png")
    Path("in", name).write_text(content, encoding="utf-8")
    assert spotlight(f"batch in/{name} {LIT} -o out").status == 0
    relight("in/a.png", (-45, 30), softness=2.5, flat_ground=True).save("python/left.png")
    relight("in/a.png", (60, 35), flat_ground=True).save("python/a.png")
    assert pictures("out") == pictures("python")


def test_bad_files_are_reported_and_names_stay_text(cutouts, spotlight, statuses, page):
    odd = "=1+1 <b>é & #50%.png"
    cutouts(odd, "z.png")
    Path("in/cut.png").write_bytes(Path("cutout.png").read_bytes()[:200])
    Image.new("RGBA", (32, 32)).save("in/empty.png")
    run = spotlight(f"batch in {LIT} -o out")
    assert run.status == 1 and "cut.png is damaged" in run.err and "empty.png" in run.err
    assert statuses() == {f"'{odd}": "written", "cut.png": "failed", "empty.png": "failed", "z.png": "written"}
    page.goto(Path("out/report.html").resolve().as_uri())
    assert page.locator("li").count() == 2 and page.locator("a").first.inner_text().startswith(odd)
    page.wait_for_function("[...document.images].every(image => image.naturalWidth)")
    page.locator("a").first.click()
    page.wait_for_function("document.images.length == 1 && document.images[0].naturalWidth == 64")


def test_several_formats_come_from_one_render(cutouts, spotlight, statuses, monkeypatch):
    cutouts("a.png")
    Path("m.csv").write_text("image,quality,Remarks\nin/a.png,50,for the spring sale\n")
    calls = []
    monkeypatch.setattr(worker, "relight", lambda *args, **options: calls.append(1) or relight(*args, **options))
    assert spotlight(f"batch m.csv {LIT} --format jpg,psd -o out").status == 0 and len(calls) == 1
    result = relight("in/a.png", (60, 35), flat_ground=True)
    for name in ("a.jpg", "a.psd"):
        assert Path("out", name).read_bytes() == result.save(name, quality=50).read_bytes()
    spotlight(f"batch in {LIT} --format jpg,psd,png --quality 80 -o out")
    assert statuses() == {"a.jpg": "written", "a.psd": "up to date", "a.png": "written"}


def test_doubtful_pictures_come_first_beside_their_inputs(cutouts, spotlight, report, page, monkeypatch):
    cutouts("a.png", "b.png")
    prepare, doubt = worker.prepare, "The <b>mask</b> is unsure."

    def doubting(picture, **options):
        return replace(prepare(picture, **options), doubts=(doubt,) if picture.width == 65 else ())

    monkeypatch.setattr(worker, "prepare", doubting)
    for status in ("written", "up to date"):
        assert "1 to check" in spotlight(f"batch in {LIT} -o out").out
        rows = [(row["output"], row["status"], row["doubts"]) for row in report()]
        assert rows == [("b.png", status, doubt), ("a.png", status, "")]
    shutil.copytree("out", "sent", ignore=shutil.ignore_patterns(".*"))
    page.goto(Path("sent/report.html").resolve().as_uri())
    assert page.locator("figure").first.locator("p").inner_text() == doubt
    page.wait_for_function("[...document.images].map(image => image.naturalWidth).join() == '65,65,64,64'")
    assert len(plan(["sent/**/*"], Path("again"), {"light": lightings("1,2")})) == 2  # thumbnails are no inputs


def test_finished_scenes_are_let_go(cutouts, spotlight, monkeypatch):
    cutouts(*(f"{index}.png" for index in range(8)))
    prepare, alive, counts = worker.prepare, weakref.WeakSet(), []

    def counting(*args, **options):
        gc.collect()
        counts.append(len(alive))
        alive.add(scene := prepare(*args, **options))
        return scene

    monkeypatch.setattr(worker, "prepare", counting)
    spotlight(f"batch in {LIT} -o out")
    assert len(counts) == 8 and max(counts) <= worker.WRITES_IN_FLIGHT + 1


def test_a_killed_run_and_two_processes_give_the_same_bytes(cutouts, report):
    cutouts(*(f"{index}.png" for index in range(12)))
    Path("in/bad.png").write_bytes(b"no picture")
    batch = ["-m", "spotlight.batch", "in", *LIT.split(), "-o"]
    environment = os.environ | {"OMP_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": ""}

    with subprocess.Popen([sys.executable, *batch, "killed"], env=environment) as process:
        while process.poll() is None and len(pictures("killed")) < 2:
            time.sleep(0.01)
        process.kill()
    assert 2 <= len(pictures("killed")) < 12
    Path("killed/.spotlight-0123.tmp").touch()
    assert subprocess.run([sys.executable, *batch, "killed"], env=environment).returncode == 1
    assert {row["status"] for row in report("killed")} == {"up to date", "written", "failed"}
    assert not list(Path("killed").rglob("*.tmp"))

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    # --multi_gpu picks torchrun as the launcher, which also starts CPU processes.
    launch = f"-m accelerate.commands.launch --multi_gpu --num_processes 2 --main_process_port {port}".split()
    run = subprocess.run([sys.executable, *launch, *batch, "two"], env=environment)
    rows = report("two")
    assert run.returncode != 0 and [row["status"] for row in rows] == ["written"] * 12 + ["failed"]
    assert {row["process"] for row in rows} == {"0", "1"}
    assert pictures("two") == pictures("killed")
