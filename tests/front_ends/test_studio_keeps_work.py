"""History, mistakes, races and dropped files, in Chromium."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import huggingface_hub
import pytest
import trimesh
from PIL import Image

from shadows.errors import InputError
from spotlight.networks import dino, hub
from spotlight.serving import scenes


@pytest.fixture
def placed(person):
    """The command of a teapot in the room."""
    person.opens("room.png", insert="teapot.glb")
    return person.waits_for("--insert")


def test_undo_and_redo_outlast_a_reload_and_back(person, page, placed, studio):
    page.get_by_label("Azimuth").fill("70")
    person.waits_for("--light 70,35")
    page.get_by_label("Turn").fill("30")
    turned = person.waits_for("--yaw 30")
    page.reload()
    assert person.waits_for() == turned
    page.keyboard.press("Control+z")
    assert "--yaw" not in person.waits_for("--light 70,35")
    page.goto(f"{studio}/icon.svg")
    page.go_back()
    person.waits_for("--light 70,35")
    person.press("Undo")
    assert person.waits_for() == placed
    for _ in range(2):
        person.press("Undo")
    page.get_by_text("Drop a picture here").wait_for()
    for _ in range(4):
        person.press("Redo")
    assert person.waits_for() == turned and page.get_by_role("button", name="Redo").is_disabled()


def test_a_refused_change_is_explained_and_the_work_is_kept(person, page, placed, monkeypatch):
    Image.open("photo.png").save("photo.jpg")
    Image.open("mask.png").resize((96, 96)).save("square.png")
    person.choose("Insert…", "photo.jpg")
    person.is_told("photo.jpg has no transparency")
    assert person.waits_for() == placed
    person.choose("Use a mask…", "square.png")
    person.is_told("square.png is 96×96")
    assert person.waits_for() == placed

    def in_a_wall(image, **options):
        raise InputError("The object is wholly hidden behind nearer things.")

    person.press("Object")
    box = page.locator("#box").bounding_box()
    with monkeypatch.context() as patch:
        patch.setattr(scenes, "prepare", in_a_wall)
        person.drag((0.5, 0.7), (0.5, 0.2))
        page.get_by_label("Azimuth").fill("70")  # before the refusal is known
        person.is_told("hidden")
        assert person.waits_for("--light 70") == placed.replace("-55,35", "70,35")
    person.glances("refused")
    assert page.locator("#box").bounding_box() == box
    person.checks_the_command()
    person.press("Undo")
    assert person.waits_for() == placed


def test_the_command_copied_during_a_render_is_the_newest(person, page, placed):
    held = []
    page.route("**/api/render*", lambda route: held.append(route))
    page.get_by_label("Azimuth").fill("70")
    page.select_option("#format", "webp")
    person.press("Copy command")
    page.get_by_role("button", name="Copied").wait_for()
    assert page.evaluate("navigator.clipboard.readText()") == placed.replace("-55,35", "70,35").replace(
        "t.png", "t.webp"
    )
    page.unroute_all(behavior="ignoreErrors")


def test_of_two_quick_uploads_the_newer_wins(person, page):
    held = []
    page.route("**/api/uploads?*", lambda route: held.append(route), times=1)
    person.drops("room.png")
    while not held:
        page.wait_for_timeout(10)
    person.opens("photo.png")
    with page.expect_response("**/api/uploads?*"):
        held[0].continue_()
    person.drops("mask.png")
    assert "relight photo.png --mask mask.png" in person.waits_for("--mask")


def test_dropped_files_are_taken_for_what_they_are(person, page):
    Path("notes.png").write_text("words")
    person.drops("notes.png")
    person.is_told("notes.png")
    person.glances("welcome")
    person.drops("teapot.glb")
    person.is_told("Open a photo first")
    person.drops("mask.png", "photo.png")
    person.waits_for("relight photo.png --mask mask.png")
    person.drops("room.png")
    page.get_by_text("Click the object").wait_for()
    person.drops("cutout.png", at=(0.3, 0.9))
    at = person.waits_for("--insert cutout.png").split("--at ")[1].split()[0]
    assert [float(each) for each in at.split(",")] == pytest.approx([0.3, 0.9], abs=0.005)
    page.locator("#error").wait_for(state="hidden")


@pytest.mark.parametrize("suffix", ["gltf", "obj"])
def test_a_model_comes_with_its_side_files_or_its_folder(person, suffix):
    box = trimesh.creation.box()
    box.visual = trimesh.visual.TextureVisuals(box.vertices[:, :2] + 0.5, image=Image.new("RGB", (4, 4), "red"))
    Path("crate").mkdir()
    trimesh.Scene(box).export(model := f"crate/box.{suffix}")
    person.opens("room.png")
    person.drops(model)
    person.is_told("together with its side files")
    person.drops(*Path("crate").iterdir())
    person.waits_for(f"--insert box.{suffix}")
    person.press("Clear object")
    person.drops("crate")
    person.waits_for(f"--insert {model}")
    person.checks_the_command()


def test_a_first_download_shows_its_progress_and_a_failed_one_keeps_the_work(person, page, tmp_path, monkeypatch):
    chunk, seen = huggingface_hub.constants.DOWNLOAD_CHUNK_SIZE, threading.Event()

    class Hub(BaseHTTPRequestHandler):
        """Sends half of a file that is no model, and the rest once that has been seen."""

        def do_HEAD(self):
            self.send_response(200)
            for header in ("Content-Length", 2 * chunk), ("ETag", "b" * 40), ("X-Repo-Commit", "a" * 40):
                self.send_header(*header)
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(bytes(chunk))
            seen.wait(60)
            self.wfile.write(bytes(chunk))

    with HTTPServer(("127.0.0.1", 0), Hub) as stand_in:
        threading.Thread(target=stand_in.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{stand_in.server_port}/{{repo_id}}/resolve/{{revision}}/{{filename}}"
        settings = {
            "HUGGINGFACE_CO_URL_TEMPLATE": address,
            "HF_HUB_CACHE": str(tmp_path / "hub"),
            "HF_HUB_OFFLINE": False,
        }
        for name, value in settings.items():
            monkeypatch.setattr(huggingface_hub.constants, name, value)
        monkeypatch.setattr(dino, "hub_weights", hub.hub_weights.__wrapped__)  # as in a fresh process
        person.opens("cutout.png")
        before = person.waits_for("--flat-ground")
        page.get_by_label("Flat ground").uncheck()
        page.locator("#busy", has_text=f"Downloading {dino.MODEL}, {chunk / 1e6:.0f} of 88 MB").wait_for()
        person.glances("downloading")
        seen.set()
        message = person.is_told("Could not load")
        stand_in.shutdown()
    assert message.endswith("Switch on Flat ground to work with no download.")
    assert person.waits_for() == before and page.get_by_label("Flat ground").is_checked()
