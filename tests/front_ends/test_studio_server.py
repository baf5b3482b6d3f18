import json
import socket
from http.client import HTTPConnection
from pathlib import Path

import numpy as np
import pytest

from spotlight import relight
from spotlight.preparation.shrink import shrunk
from spotlight.sample import sample_scene
from spotlight.studio import server, uploads

LIGHTS = [{"azimuth": 40, "elevation": 30}]


@pytest.fixture
def ask(studio):
    def ask(path, body=None, **headers):
        kind = "application/json" if isinstance(body, dict) else "application/octet-stream"
        connection = HTTPConnection(studio.removeprefix("http://"))
        data = json.dumps(body) if isinstance(body, dict) else body
        connection.request("GET" if body is None else "POST", path, data, {"Content-Type": kind, **headers})
        response = connection.getresponse()
        response.body = response.read()
        connection.close()
        return response

    return ask


def test_only_its_own_page_is_answered(ask, studio):
    assert ask("/api/setup", Origin=studio).status == 200
    assert ask("/api/setup", Origin="http://other.example").status == 403
    assert ask("/api/sample", {}, Origin="null").status == 403
    assert ask("/", Host="other.example").status == 400
    assert "default-src 'self'" in ask("/").headers["Content-Security-Policy"]


def test_a_path_in_a_request_is_never_read_or_written(here, ask):
    assert ask("/api/render?quality=screen", {"image": str(here / "cutout.png"), "lights": LIGHTS}).status == 400
    sent = json.loads(ask("/api/uploads?name=../kept.png", Path("photo.png").read_bytes()).body)
    assert not list(here.rglob("kept.png"))
    for name in ("mask", "depth"):
        shot = {"image": sent["id"], "lights": LIGHTS, name: str(here / "mask.png")}
        assert ask("/api/render?quality=screen", shot).status == 400


def test_a_request_takes_any_option_but_free_text_and_its_command_says_so(here, ask):
    key = json.loads(ask("/api/uploads?name=a.png", Path("cutout.png").read_bytes()).body)["id"]
    shot = {"image": key, "lights": LIGHTS, "flat_ground": True}
    answer = ask("/api/render?quality=preview", shot | {"seed": 123456789, "negative": "none", "steps": 2})
    command = json.loads(answer.headers["X-Facts"])["command"]
    assert all(words in command for words in ("--seed 123456789", "--negative none", "--steps 2", "--flat-ground"))
    assert ask("/api/render?quality=preview", shot | {"depth_model": "a/b"}).status == 400


def test_uploads_are_limited_in_size_and_number(here, ask):
    assert ask("/api/uploads?name=a.png", b"", **{"Content-Length": str(server.LARGEST_UPLOAD + 1)}).status == 413
    for _ in range(uploads.MOST_KEPT + 2):
        ask("/api/uploads?name=a.png", Path("mask.png").read_bytes())
    assert len(list(Path("uploads").iterdir())) == uploads.MOST_KEPT


def test_errors_use_the_file_s_own_name(here, ask):
    assert json.loads(ask("/api/uploads?name=notes.png", b"words").body)["detail"].startswith("notes.png ")
    assert json.loads(ask("/api/uploads?name=none.png", b"").body)["detail"].startswith("none.png is empty")
    key = json.loads(ask("/api/uploads?name=opaque.png", Path("photo.png").read_bytes()).body)["id"]
    refusal = ask("/api/render?quality=screen", {"image": key, "insert": key, "lights": LIGHTS})
    assert json.loads(refusal.body)["detail"].startswith("opaque.png has no transparency")


def test_a_busy_port_is_named(spotlight):
    with socket.create_server((server.LOOPBACK, 0)) as taken:
        run = spotlight(f"studio --no-browser --port {taken.getsockname()[1]}")
    assert run.status == 2 and "--port" in run.err


def test_the_preview_looks_like_the_full_picture():
    scene, pixels = sample_scene(320), 160 * 120
    preview = relight(shrunk(scene, pixels), (60, 30), steps=1).image
    same, other = (shrunk(relight(scene, (az, 30)).picture, pixels).srgb() for az in (60, -60))
    assert np.abs(preview - same).mean() < 0.25 * np.abs(preview - other).mean()
