"""Metrics, test sets and `spotlight evaluate`."""

import csv
import importlib.util
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

from shadows import Camera, Light, Receiver, cast_shadow, ground_depth, rasterize
from shadows.primitives import placed, sphere
from spotlight.cli import main
from spotlight.evaluation.case import Case
from spotlight.evaluation.environment import environment_map
from spotlight.evaluation.lpips import Lpips
from spotlight.evaluation.metrics import score
from spotlight.evaluation.sets import procedural, read_set
from spotlight.io import read_picture
from spotlight.io.exr import encode_exr
from spotlight.lighting.panorama import panorama_lights, read_panorama

BENCH = Path(__file__).parents[3] / "shared/bench"
needs_benchmark = pytest.mark.skipif(not BENCH.is_dir(), reason="the shared benchmark is absent")


def evaluated(source, output, flags):
    assert main(["evaluate", str(source), "-o", str(output), *flags.split()]) == 0
    with (output / "summary.csv").open(encoding="utf-8-sig") as file:
        return {name: float(value) for name, value in next(csv.DictReader(file)).items()}


def test_metrics_have_their_closed_forms():
    mask, background = np.zeros((20, 20)), np.full((20, 20, 3), 0.8)
    mask[:5] = 1
    truth = background.copy()
    truth[:5], truth[5:9] = 0.4, 0.3
    picture = truth.copy()
    picture[:5], picture[7:9] = 0.6, 0.8
    ramp = np.linspace(0, 0.1, 20)[:, None]
    scores = score(picture, Case("a", truth, mask, background, truth + ramp, None), picture - 2 * ramp)
    frame = np.sqrt(0.25 * 0.2**2 + 0.1 * 0.5**2)
    expected = {"psnr": -20 * np.log10(frame), "rmse": frame, "mae": 0.1, "shadow_iou": 0.5, "control": -1}
    expected |= {"object_rmse": 0.2, "object_mae": 0.2, "object_si_rmse": 0}
    expected |= {"background_rmse": 0.5 * np.sqrt(2 / 15), "background_mae": 1 / 15}
    assert scores.pop("ssim") < 0.9
    assert scores == pytest.approx(expected, abs=1e-6)


@pytest.mark.download
def test_lpips_is_zero_for_equal_pictures_and_grows_with_noise(tmp_path):
    widths = enumerate((64, 128, 256, 512, 512))
    torch.save({f"lin{stage}.model.1.weight": torch.ones(1, width, 1, 1) for stage, width in widths}, tmp_path / "h")
    picture, noise = np.random.default_rng(0).random((2, 32, 32, 3))
    same, near, far = (Lpips(tmp_path / "h")(picture + amount * (noise - picture), picture) for amount in (0, 0.1, 0.6))
    assert same == pytest.approx(0, abs=1e-6) and 1e-4 < near < far


def test_procedural_rooms_score_the_same_from_their_saved_pictures(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(procedural, "WIDTH", 64)
    own = evaluated("procedural", tmp_path / "own", "--every 12 --backbone shader")
    assert own["psnr"] > 30 and own["control"] > 0.7 and "lpips" not in own
    assert "LPIPS is left out" in capsys.readouterr().err
    assert Image.open(tmp_path / "own/sheet.jpg").width > 3 * 256
    again = evaluated("procedural", tmp_path / "again", f"--every 12 --pictures {tmp_path}/own/pictures")
    assert again == {name: value for name, value in own.items() if not name.endswith("_cpu_s")}


def test_one_run_writes_the_whole_ablation(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(procedural, "WIDTH", 64)
    evaluated("procedural", tmp_path, "--every 12 --gamma 1,7 --beta 0,0.2")
    with (tmp_path / "summary.csv").open(encoding="utf-8-sig") as file:
        rows = {(float(row["gamma"]), float(row["beta"])): row for row in csv.DictReader(file)}
    assert list(rows) == [(1, 0), (1, 0.2), (7, 0), (7, 0.2)]
    assert len({row["psnr"] for row in rows.values()}) == 4
    assert len(capsys.readouterr().out.splitlines()) == 5
    (tmp_path / "one.yaml").write_text("gamma: 7\nbeta: 0,2\n")
    alone = evaluated("procedural", tmp_path / "alone", f"--every 12 --config {tmp_path}/one.yaml")
    assert alone["psnr"] == float(rows[7, 0.2]["psnr"])
    assert (tmp_path / "gamma7_beta0.2/pictures/room_00.png").exists()
    assert main(["evaluate", "procedural", "-o", str(tmp_path / "bad"), "--beta", "0,0.05,2"]) != 0
    assert not (tmp_path / "bad/summary.csv").exists()


@needs_benchmark
def test_scores_agree_with_the_benchmarks_own_scorer_and_the_preview_beats_the_textbook(tmp_path):
    spec = importlib.util.spec_from_file_location("score", BENCH / "score.py")
    spec.loader.exec_module(scorer := importlib.util.module_from_spec(spec))
    ours = evaluated(BENCH / "cases", tmp_path, "--every 8 --backbone shader")
    folders = [path.parent for path in sorted(BENCH.glob("cases/*/case.json"))[::8]]
    theirs = scorer.mean([scorer.compare(scorer.read(tmp_path / f"pictures/{f.name}.png"), f) for f in folders])
    assert {name: ours[name] for name in theirs} == pytest.approx(theirs, abs=3e-4)
    assert ours["psnr"] > 32.64 and ours["object_rmse"] < 0.079


@needs_benchmark
def test_photographs_left_unchanged_get_the_benchmarks_baseline():
    scores = [score(case.other, case) for case in read_set(str(BENCH / "cases"), "real")]
    assert np.mean([each["object_si_rmse"] for each in scores]) == pytest.approx(0.148, abs=1e-3)
    assert all(each["control"] == 0 for each in scores)


@pytest.fixture
def released(tmp_path):
    """A Lambert ball on a floor before a wall, in the authors' layout."""
    camera, light = Camera.from_fov(64, 64, 50, pitch=25), Light(60, 45)
    ball, rays = placed(sphere(0.3), (0, -0.7, -2)), camera.rays()
    depth = np.minimum(ground_depth(camera), -5 / rays[..., 2])
    floor, seen = Receiver.from_depth(depth, camera), vars(rasterize(ball, camera))
    seen, shadow = (
        {name: np.atleast_3d(each.numpy()) for name, each in seen.items() if each is not None},
        cast_shadow(ball, floor, light).numpy(),
    )
    alpha, background, albedo = seen["coverage"], np.full((64, 64, 3), 0.4, np.float32), np.float32([0.6, 0.3, 0.1])
    lit = (0.72 / light.direction[1]) * (seen["normals"] @ light.direction).clip(0)[..., None] + 0.3
    layers = {"background": background}
    layers["composite"] = alpha * albedo * lit + (1 - alpha) * background * (1 - 0.72 * shadow[..., None])
    layers |= {"albedo": alpha * albedo, "normals": alpha * seen["normals"] @ camera.to_level}
    layers |= {name: alpha * seen[name] * [0, 0, 1] for name in ("depth", "roughness", "metallic")}
    channels = {
        f"{name}.{letter}": np.float32(plane)
        for name, values in layers.items()
        for letter, plane in zip("RGBA", np.dstack([values, alpha]).transpose(2, 0, 1), strict=True)
    }
    x, y, z = (light.direction @ camera.to_level).tolist()
    frames = [{"name": "gt_dir", "blender_light_xyz_position_object_space": [x, -z, y]}]
    files = {
        "rendered/n/n_bundle0001.exr": encode_exr(channels | {"mask.V": alpha[..., 0]}),
        "rendered/n/n_light_path_dto.json": json.dumps({"light_frames": frames}).encode(),
        "rendered/n/n_blender_dto.json": json.dumps(
            {"camera": {"rotation_world_space": [np.radians(65), 0, 1]}}
        ).encode(),
        "depth/n/obj/n_bg_depth_depthanythingv2_relative_matched.exr": encode_exr({"Y": depth}),
        "estimates/n/n_bg_normal.png": floor.normals.numpy() @ camera.to_level * [-0.5, 0.5, 0.5] + 0.5,
        "estimates/n/n_bg_diffuse.png": background,
        "shadows/n/shadow_positive_gt_dir.png": (shadow * (1 - alpha[..., 0]))[..., None] * [1, 0, 0],
    }
    for name, content in files.items():
        path = tmp_path / "set" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, bytes):
            path.write_bytes(content)
        else:
            Image.fromarray(np.uint8(content * 255 + 0.5)).save(path)
    return tmp_path / "set"


def test_the_released_layout_gives_its_light_its_object_and_its_shadow(released, tmp_path):
    task = next(read_set(str(released))).task(None)
    assert (task.light.azimuth, task.light.elevation) == pytest.approx((60, 45), abs=0.01)
    assert task.scene.stage.irradiance.tolist() == pytest.approx([1] * 3, abs=0.03)
    scores = evaluated(released, tmp_path / "out", "--gamma 1")
    assert scores["object_rmse"] < 0.06 and scores["shadow_iou"] > 0.7 and "control" not in scores


def test_a_missing_archive_is_named_but_not_needed_to_score_pictures(released, tmp_path, capsys):
    shutil.rmtree(released / "shadows")
    assert main(f"evaluate {released} -o {tmp_path}/out".split()) == 2
    assert "Unpack shadows.zip" in capsys.readouterr().err
    Image.fromarray(np.uint8(next(read_set(str(released))).truth * 255 + 0.5)).save(tmp_path / "n.png")
    assert evaluated(released, tmp_path / "out", f"--pictures {tmp_path}")["psnr"] > 50


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("evaluate set", "--output is missing"),
        ("evaluate absent -o out", "absent is not a folder"),
        ("evaluate set/shadows -o out", "holds no cases"),
        ("evaluate set -o out --track all", "track is 'all'"),
        ("evaluate set -o out --every 0", "every is 0"),
        ("evaluate set -o out --pictures set", "no picture for the case n"),
        ("evaluate set -o out --pictures set --gamma 2", "--gamma does nothing"),
        ("evaluate set -o out --lpips grey.png", "not valid LPIPS weights"),
        ("evaluate set -o out --pictures .", "Save it at 64×64"),
        ("envmap grey.png --light 1,2 -o a.png", "End it in .exr"),
        ("envmap grey.png --light match -o a.exr", "one light"),
        ("envmap grey.png --light 1,2 --strength 1 -o a.exr", "give k"),
    ],
)
def test_bad_input_is_named(released, monkeypatch, capsys, command, message):
    monkeypatch.chdir(released.parent)
    for name in ("grey.png", "n.png"):
        Image.new("RGB", (8, 8), "grey").save(name)
    assert main(command.split()) == 2
    assert message in capsys.readouterr().err


def test_an_exported_map_reads_back_as_its_light(tmp_path):
    Image.new("RGB", (8, 8), (200, 150, 100)).save(tmp_path / "room.png")
    assert main(f"envmap {tmp_path}/room.png --light -70,40 --strength 0.6 -o {tmp_path}/sky.exr".split()) == 0
    (light,), _ = panorama_lights(read_panorama(tmp_path / "sky.exr"))
    assert (light.azimuth, light.elevation) == pytest.approx((-70, 40), abs=0.3)
    assert light.strength == pytest.approx(0.6, abs=0.01)


def test_the_map_follows_the_papers_formula():
    background = np.full((4, 4, 3), (0.8, 0.5, 0.2), np.float32)
    ambient = read_picture(background).linear()[0, 0]
    radiance = environment_map(Light(0, 90), background, width=720, k=7)
    lobe = np.exp(300 * (np.cos(np.radians(5.25)) - 1))
    np.testing.assert_allclose(radiance[10, 33], 7 * ambient / np.linalg.norm(ambient) * lobe + ambient, rtol=1e-4)
    np.testing.assert_allclose(radiance[-1, 0], ambient, rtol=1e-5)
