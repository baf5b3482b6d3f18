"""That the benchmark reports what it ran. No time is judged here."""

import json

import numpy as np
import pytest

from shadows import Camera, Receiver, cast_shadow, ground_depth
from shadows.primitives import placed
from spotlight.cli import main
from spotlight.speed import peers
from spotlight.speed.clock import Cost, Row, measure
from spotlight.speed.inputs import LIGHT, heap


def test_the_warm_up_is_not_timed_and_the_median_is_taken(monkeypatch):
    ticks = iter([0, 100, 0, 1, 0, 9, 0, 2])
    monkeypatch.setattr("spotlight.speed.clock.perf_counter", lambda: next(ticks))
    assert measure(lambda: None, 3).seconds == 2


def test_memory_that_the_work_takes_is_seen():
    kept = []
    assert measure(lambda: kept.append(np.ones(200_000_000, np.uint8)), 1, warm=False).gigabytes > 0.1


def test_a_row_says_which_side_is_faster():
    assert "4.00× faster than them" in str(Row("work", Cost(1, 0), "them", 4))
    assert "2.00× slower than them" in str(Row("work", Cost(1, 0), "them", 0.5))
    assert "×" not in str(Row("work", Cost(1, 0)))


def test_embree_is_timed_on_the_same_shadow():
    camera, mesh = Camera.from_fov(96, 72, 50, pitch=30), placed(heap(4000), (0, -1.8, -3))
    floor = Receiver.from_depth(ground_depth(camera, 1.8), camera)
    traced = peers.traced_shadow(mesh, floor.points.view(-1, 3).numpy(), LIGHT)
    assert traced.sum() == pytest.approx(float(cast_shadow(mesh, floor, LIGHT).sum()), rel=0.02)


def test_the_command_prints_a_job_as_data(capsys):
    assert main(["benchmark", "soft-shadow", "--json", "--device", "cpu"]) == 0
    row = json.loads(capsys.readouterr().out)
    assert row["speedup"] == row["peer_seconds"] / row["ours"]["seconds"] and "Embree" in row["peer"]


def test_an_unknown_job_is_refused(capsys):
    assert main(["benchmark", "shadows"]) == 2
    assert "soft-shadow" in capsys.readouterr().err
