import json
import mimetypes
import socket
from pathlib import Path

import httpx2
import numpy as np
import pytest
from fastapi.testclient import TestClient
from PIL import Image

from spotlight import relight
from spotlight.estimators.transparency import is_cutout
from spotlight.io import read_picture
from spotlight.preparation.shrink import shrunk
from spotlight.sample import sample_scene
from spotlight.serving.http import LARGEST_UPLOAD, LOOPBACK
from spotlight.studio import server, uploads
from spotlight.studio.wording import for_the_page


@pytest.fixture
def client(here, studio):
    with httpx2.Client(base_url=studio, timeout=60, trust_env=False) as client:
        yield client


def send(client, path, name=None):
    return client.post("/api/uploads", files={"files": (name or path, Path(path).read_bytes())}).json()


def render(client, image, **shot):
    options = {"flat_ground": True} | shot.pop("options", {})
    shot = {"image": image, "lights": [{"azimuth": 40, "elevation": 30}], "options": options, **shot}
    return client.post("/api/render?quality=preview", json=shot)


def test_only_its_own_page_is_answered(client, studio):
    assert client.get("/api/setup", headers={"Origin": studio}).status_code == 200
    assert client.get("/api/setup", headers={"Origin": "http://other.example"}).status_code == 403
    assert client.post("/api/sample", headers={"Origin": "null"}).status_code == 403
    assert client.get("/", headers={"Host": "other.example"}).status_code == 400
    assert "default-src 'self'" in client.get("/").headers["Content-Security-Policy"]


def test_scripts_are_served_as_scripts_whatever_the_system_says(tmp_path):
    for suffix in (".js", ".css"):
        mimetypes.add_type("text/plain", suffix)
    client = TestClient(server.make_app(tmp_path), "http://localhost")
    assert client.get("/main.js").headers["Content-Type"].startswith("text/javascript")
    assert client.get("/style.css").headers["Content-Type"].startswith("text/css")


def test_a_path_in_a_request_is_never_read_or_written(here, client):
    assert render(client, str(here / "cutout.png")).status_code == 400
    key = send(client, "photo.png", "../../kept.png")["id"]
    assert list(here.rglob("kept.png")) == [here / "uploads" / key / "kept.png"]
    for place in ("files", "options"):
        for name in ("mask", "depth", "light"):
            assert render(client, key, **{place: {name: str(here / "mask.png")}}).status_code == 400


def test_a_request_takes_any_option_but_free_text_and_its_command_says_so(client):
    key = send(client, "cutout.png")["id"]
    answer = render(client, key, options={"seed": 123456789, "negative": "none", "steps": 2})
    command = json.loads(answer.headers["X-Facts"])["command"]
    assert all(words in command for words in ("--seed 123456789", "--negative none", "--steps 2", "--flat-ground"))
    assert render(client, key, options={"depth_model": "a/b"}).status_code == 400


def test_uploads_are_limited_in_size(client, monkeypatch):
    with socket.create_connection((LOOPBACK, client.base_url.port)) as raw:
        headers = f"Host: localhost\r\nContent-Length: {LARGEST_UPLOAD + 1}"
        raw.sendall(f"POST /api/uploads HTTP/1.1\r\n{headers}\r\n\r\n".encode())
        assert b" 413 " in raw.recv(99)
    monkeypatch.setattr(uploads, "MOST_BYTES", 3 * Path("mask.png").stat().st_size)
    keys = [send(client, "mask.png")["id"] for _ in range(5)]
    assert {path.name for path in Path("uploads").iterdir()} == set(keys[2:])


def test_errors_use_the_file_s_own_name(client):
    Path("notes.png").write_text("words")
    Path("none.png").touch()
    assert send(client, "notes.png")["detail"].startswith("notes.png ")
    assert send(client, "none.png")["detail"].startswith("none.png is empty")
    key = send(client, "photo.png", "opaque.png")["id"]
    assert render(client, key, files={"insert": key}).json()["detail"].startswith("opaque.png has no transparency")


def test_what_is_only_logged_reaches_the_page_too(client):
    Image.new("RGB", (128, 96), "grey").save("grey.png")
    files = {"insert": send(client, "teapot.glb")["id"]}
    answer = render(client, send(client, "grey.png")["id"], files=files, match=True)
    assert any("guess" in doubt for doubt in json.loads(answer.headers["X-Facts"])["doubts"])


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("a_b.glb is not valid GLB (AssertionError). Export it again.", "a_b.glb is not valid GLB. Export it again."),
        (
            "None found. Mark it with mask=, point= or box=.",
            "None found. Click the object, draw a box round it, or use a mask.",
        ),
        (
            "shadow lies wholly on the object. Draw it beside it.",
            "The drawing lies wholly on the object. Draw it beside it.",
        ),
        ("pad=2 makes the picture huge. Lower it.", "The margin makes the picture huge. Lower it."),
        ("full_scene relights a background. Pass insert= too.", "Full scene relights a background."),
        ("shadow.png is empty. Copy full_scene.png again.", "shadow.png is empty. Copy full_scene.png again."),
    ],
)
def test_messages_name_no_keyword(message, shown):
    assert for_the_page(message) == shown


def test_only_a_mask_is_like_one(client):
    white = Image.new("RGBA", (128, 96), "white")
    white.putalpha(Image.open("mask.png").convert("L"))
    white.save("white.png")
    Image.open("mask.png").convert("L").save("mask.jpg")
    Image.open("photo.png").convert("L").save("grey.png")
    Image.alpha_composite(Image.new("RGBA", (128, 96), "black"), Image.open("cutout.png")).save("on_black.png")
    names = "mask.png", "mask.jpg", "white.png", "photo.png", "grey.png", "cutout.png", "on_black.png"
    assert [name for name in names if send(client, name)["like_mask"]] == ["mask.png", "mask.jpg", "white.png"]


@pytest.mark.parametrize("clear_rows", [0, 4, 6, 50])
def test_a_cutout_is_what_prepare_takes_for_one(clear_rows):
    pixels = np.full((100, 10, 4), 255, np.uint8)
    pixels[:clear_rows] = 0
    picture = read_picture(pixels)
    assert is_cutout(picture) == (clear_rows > 5)


def test_a_busy_port_is_named(spotlight):
    with socket.create_server((LOOPBACK, 0)) as taken:
        run = spotlight(f"studio --no-browser --port {taken.getsockname()[1]}")
    assert run.status == 2 and "--port" in run.err


def test_the_preview_looks_like_the_full_picture():
    scene, pixels = sample_scene(320), 160 * 120
    preview = relight(shrunk(scene, pixels), (60, 30), steps=1).image
    same, other = (shrunk(relight(scene, (az, 30)).picture, pixels).srgb() for az in (60, -60))
    assert np.abs(preview - same).mean() < 0.25 * np.abs(preview - other).mean()
