import json
import re
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

from spotlight import Light, pipeline, relight
from spotlight.cli import demo
from spotlight.composite import kernels
from spotlight.evaluation import backbone_timing
from spotlight.evaluation.random_models import Architecture
from spotlight.io import read_picture
from spotlight.training import recipes

PHOTO = "relight photo.png --mask mask.png --flat-ground"


def test_help_and_bad_input_do_not_import_torch(here):
    script = """
import sys
from spotlight.cli import main, spotlight
statuses = [main([*name, "--help"]) for name in [[], *zip(spotlight.commands)]]
assert set(statuses) == {0} and main("relight photo.png --light 1,2 -o a.xyz".split()) == 2
assert "torch" not in sys.modules
"""
    assert "--flat-ground" in subprocess.check_output([sys.executable, "-c", script], text=True)


def test_the_command_makes_the_picture_that_python_does(here, spotlight):
    run = spotlight(f"{PHOTO} --light -45,30 --light 70,20:color=1,0.5,0.2 --softness 9 --gamma 2 -o lit.png")
    assert (run.status, run.out) == (0, "lit.png\n")
    lights = [Light(-45, 30), Light(70, 20, color=(1, 0.5, 0.2))]
    expected = relight("photo.png", lights, mask="mask.png", flat_ground=True, softness=9, gamma=2).save("python.png")
    assert Path("lit.png").read_bytes() == expected.read_bytes()


def test_flags_win_over_the_config_and_bits_and_layers_are_written(here, spotlight, monkeypatch):
    calls = []
    monkeypatch.setattr(
        pipeline, "relight", lambda image, **options: calls.append(options) or relight(image, **options)
    )
    Path("c.yaml").write_text("light: [10, 50]\nbeta: 0.2\ngamma: 3\nfull_scene: yes\nbits: 16\noutput: out/a.png\n")
    assert spotlight(f"{PHOTO} --config c.yaml --gamma 1 --no-full-scene --layers out/layers").status == 0
    assert calls[0].items() >= {"beta": 0.2, "gamma": 1, "full_scene": False, "light_dir": [Light(10, 50)]}.items()
    assert read_picture("out/a.png").file_bits == 16
    assert Path("out/layers/shadow_multiply.png").is_file()


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("relight missing.png --light 1,2 -o a.png", "missing.png does not exist"),
        ("relight photo.png -o a.png", "--light"),
        ("relight photo.png --light 1,2", "-o"),
        ("relight photo.png --light left -o a.png", "--light cannot be 'left'"),
        ("relight photo.png --light 1,2 --softness 99 -o a.png", "softness is 99"),
        ("relight photo.png --light 1,2 --sofness 9 -o a.png", "--softness"),
        ("relight photo.png --light 1,2 --mask gone.png -o a.png", "gone.png"),
        ("relight photo.png --light 1,2 -o a.xyz", "a.xyz"),
        ("relight photo.png --light 1,2 -o a.jpg --bits 16", "bits=16"),
        ("relight photo.png --light 1,2 -o photo.png/a.png", "cannot be written"),
        ("relight photo.png --light 1,2 -o ./photo.png", "never overwritten"),
        ("relight photo.png --light 1,2 --mask mask.png -o mask.png", "never overwritten"),
        ("relight photo.png --light 1,2 --mask mask.png -o a.png --layers .", "never overwritten"),
        ("relight room.png --light 1,2 --insert m.obj -o albedo.png", "never overwritten"),
        ("relight room.png --light 1,2 --insert m.obj -o a.png --layers .", "never overwritten"),
        ("relight photo.png --light 1,2 -o photo.jpg --format jpg,png", "never overwritten"),
        ("relight photo.png --light 1,2 -o a.jpg --quality 0", "from 1 to 100"),
        ("relight photo.png --light 1,2 -o a --format jpg,gif", "--format"),
        ("sweep room.png --insert m.obj -o albedo.png", "never overwritten"),
        ("relight photo.png --light 1,2 -o a.exr --layers a.exr", "different places"),
        ("relight photo.png --light 1,2 -o a.png --config nothing", "neither a file nor a preset"),
        ("relight photo.png --light 1,2 -o room.png --config bad.yaml", "Did you mean 'gamma'?"),
        ("sweep photo.png -o a.mp4", "a.mp4"),
        ("sweep photo.png -o photo.png", "never overwritten"),
        ("sweep photo.png --beta 0,1 --gamma 1,2 --softness 1,2 -o a.png", "one or two"),
        ("sweep photo.png --azimuth 0:360:0 -o a.png", "START:STOP:STEP"),
        ("demo -o .", "is a folder"),
        ("train missing.yaml -o run", "missing.yaml"),
    ],
)
def test_bad_input_is_one_line_before_any_work(here, spotlight, monkeypatch, line, named):
    monkeypatch.setattr(pipeline, "relight", None)
    Path("bad.yaml").write_text("gama: 2\n")
    Path("m.obj").write_text("mtllib m.mtl\n")
    Path("m.mtl").write_text("newmtl a\nmap_Kd albedo.png\n")
    before = {path: path.read_bytes() for path in here.iterdir()}
    run = spotlight(line)
    assert run.status == 2 and run.err.count("\n") == 1 and named in run.err
    assert {path: path.read_bytes() for path in here.iterdir()} == before


def test_one_render_is_written_in_several_formats(here, spotlight):
    run = spotlight(f"{PHOTO} --light 60,35 -o lit --format jpg,psd,png --quality 60 --bits 16")
    assert run.out.split() == ["lit.jpg", "lit.psd", "lit.png"]
    result = relight("photo.png", (60, 35), mask="mask.png", flat_ground=True)
    for name, saving in (("lit.jpg", {"quality": 60}), ("lit.psd", {"bits": 16}), ("lit.png", {"bits": 16})):
        assert Path(name).read_bytes() == result.save(f"python/{name}", **saving).read_bytes()


@pytest.mark.parametrize("allocate", [lambda: np.empty(2**50, np.uint8), lambda: torch.empty(2**50)])
def test_running_out_of_memory_is_one_line(here, spotlight, monkeypatch, allocate):
    monkeypatch.setattr(pipeline, "prepare", lambda *_, **__: allocate())
    run = spotlight(f"{PHOTO} --light 60,35 -o a.png")
    assert run.status == 2 and run.err.count("\n") == 1 and "not enough memory" in run.err


def test_fetch_downloads_and_then_compiles(spotlight, monkeypatch):
    monkeypatch.setattr("spotlight.networks.hub.pinned_folder", Path)
    monkeypatch.setattr("spotlight.cli.fetch.WIDTH", 64)
    run = spotlight("fetch")
    assert run.status == 0 and len(run.out.splitlines()) == 3 and kernels.lay_over.signatures


def test_the_demo_shows_different_lights(here, spotlight, pixels, monkeypatch):
    monkeypatch.setattr(demo, "WIDTH", 96)
    assert spotlight("demo").status == 0
    cells = [cell[:76] for row in np.split(pixels("demo.png"), 2) for cell in np.split(row, 3, axis=1)]
    assert all(np.abs(cell - cells[0]).max() > 40 for cell in cells[1:])


def test_train_hands_over_its_arguments(here, spotlight, monkeypatch):
    monkeypatch.setattr(
        recipes, "train", lambda config, run, workers, assets, **_: run / assets / f"{config.stem}{workers}"
    )
    assert spotlight("train room.yaml -o runs --workers 3 --assets pool").out == f"{Path('runs/pool/room3')}\n"


def test_benchmark_reports_both_loops(spotlight, monkeypatch):
    tiny = Architecture((16, 32), (1, 2), (8, 8, 8, 8), (4, 4, 4, 4), text_width=8, layers=1, groups=4)
    monkeypatch.setattr(backbone_timing, "time_backbone", partial(backbone_timing.time_backbone, architecture=tiny))
    run = spotlight("benchmark --backbone rgbx --device cpu --lights 1 --steps 2 --size 64 --repeats 1 --json")
    report = json.loads(run.out)
    assert report["speedup"] == report["plain_seconds"] / report["seconds"] and report["largest_difference"] < 1e-3


def test_a_drawn_shadow_s_light_is_reported(here, spotlight):
    drawing = relight("cutout.png", (-120, 40), flat_ground=True).shadow
    Image.fromarray(drawing > 0.5).save("drawn.png")
    run = spotlight("relight cutout.png --flat-ground --shadow drawn.png -o a.png")
    assert int(re.search(r"found is (-?\d+),", run.err)[1]) == pytest.approx(-120, abs=15)
