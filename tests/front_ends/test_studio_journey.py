"""The studio as a person uses it, in Chromium. Set SPOTLIGHT_SCREENSHOTS to a folder to keep pictures of it."""

import io
import os
import shlex
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from spotlight.io import read_mask
from spotlight.preparation import selection


class Person:
    def __init__(self, page):
        self.page = page

    def choose(self, button, path):
        with self.page.expect_file_chooser() as chooser:
            self.page.get_by_role("button", name=button).click()
        chooser.value.set_files(path)

    def press(self, button):
        self.page.get_by_role("button", name=button, exact=True).click()

    def point_at(self, x, y, steps=1):
        box = self.page.locator("#stage").bounding_box()
        self.page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"], steps=steps)

    def drag(self, start, end):
        self.point_at(*start)
        self.page.mouse.down()
        self.point_at(*end, steps=5)
        self.page.mouse.up()

    def waits_for(self, words, quality="screen"):
        """Until the picture is up to date, and its command has these words. Returns the command."""
        self.page.locator("#command", has_text=words).wait_for()
        self.page.locator(f"#picture[data-quality={quality}]").wait_for()
        return self.page.text_content("#command").strip()

    def sees(self, name):
        """The picture's brightness, at 128×96."""
        if folder := os.environ.get("SPOTLIGHT_SCREENSHOTS"):
            self.page.screenshot(path=Path(folder, f"{name}.png"))
        shown = Image.open(io.BytesIO(self.page.locator("#picture").screenshot()))
        return np.asarray(shown.convert("L").resize((128, 96)), float)

    def downloads(self, button):
        with self.page.expect_download() as download:
            self.press(button)
        download.value.save_as(Path("downloads", download.value.suggested_filename))
        return Path("downloads", download.value.suggested_filename)


@pytest.fixture
def person(here, studio, page):
    addresses = []
    page.on("request", lambda request: addresses.append(request.url.removeprefix("blob:")))
    page.goto(studio)
    yield Person(page)
    assert all(address.startswith(studio) for address in addresses)


def assert_command_makes(download, command, spotlight):
    written = spotlight("", *shlex.split(command)[1:]).out.strip()
    assert Path(written).read_bytes() == download.read_bytes()


def test_from_the_sample_to_a_drawn_shadow(person, page):
    page.get_by_text("Drop a picture here").wait_for()
    person.press("Try the sample")
    person.waits_for("--light -55,35")
    before = person.sees("sample")

    renders = []
    page.on("request", lambda request: renders.append(request) if "/render" in request.url else None)
    person.point_at(0.3, 0.6)
    page.mouse.down()
    page.evaluate("""() => {
        const stage = document.getElementById("stage"), { left, top, width, height } = stage.getBoundingClientRect();
        for (let step = 1; step <= 50; step++) stage.dispatchEvent(
            new PointerEvent("pointermove", {clientX: left + width * (0.3 + step / 100), clientY: top + height * 0.7}));
    }""")
    person.waits_for("--light 7", quality="preview")
    assert len(renders) == 2  # the first position and the last
    person.sees("dragging")
    page.mouse.up()
    person.waits_for("--light 7")
    after = person.sees("released")
    left, right = np.s_[72:78, 20:40], np.s_[68:74, 88:104]
    assert after[left].mean() < before[left].mean() - 10 and after[right].mean() > before[right].mean() + 10

    person.press("+ Add")
    page.get_by_label("Softness").fill("20")
    page.get_by_label("Colour").fill("#ff8000")
    page.get_by_label("Gamma").fill("3")
    assert ":softness=20:color=1,0.2159,0" in person.waits_for("--gamma 3")
    person.sees("two-lights")

    person.press("Before / after")
    person.drag((0.5, 0.5), (0.9, 0.5))
    assert person.sees("compare")[55, 50] > after[55, 50] + 20  # the wall, where the teapot now is

    person.press("Draw shadow")
    person.drag((0.55, 0.8), (0.8, 0.93))
    person.waits_for("--shadow shadow.png")
    assert -170 < int(page.get_by_label("Azimuth").input_value()) < -90
    person.sees("drawn")

    person.press("Light")
    for view in ("shadow", "negative_shadow", "albedo", "shading", "normals", "depth", "mask"):
        page.select_option("#view", view)
        person.waits_for("--shadow")
    shown = person.sees("mask")
    assert shown[60, 64] > 250 and shown[5, 64] < 5


def test_an_inserted_model_is_moved_resized_and_downloaded(person, page, spotlight):
    Path("room.png").rename(room := "my room's <b>.png")
    person.choose("Choose a picture", room)
    assert page.locator("#file-name", has_text=room).inner_text() == f"{room} · 128 × 96"
    person.choose("Insert…", "teapot.glb")
    person.waits_for("--insert teapot.glb")
    person.press("Object")
    first = page.locator("#box").bounding_box()
    person.drag((0.5, 0.7), (0.35, 0.7))
    person.waits_for("--at 0.3")
    page.drag_and_drop("#handle", "#stage", target_position={"x": 500, "y": 150})
    page.get_by_label("Turn").fill("30")
    command = person.waits_for("--yaw 30")
    assert page.locator("#box").bounding_box()["height"] > 1.2 * first["height"]
    person.sees("object")

    person.press("Copy command")
    assert page.evaluate("navigator.clipboard.readText()") == command
    assert_command_makes(person.downloads("Download"), command, spotlight)


def test_a_click_picks_the_object(person, page, spotlight, monkeypatch):
    clicks = []

    def find_object(picture, device, point, *rest):
        clicks.append(point)
        return read_mask("mask.png", (picture.height, picture.width)), ()

    monkeypatch.setattr(selection, "find_object", find_object)
    person.choose("Open…", "photo.png")
    page.get_by_text("Click the object").wait_for()
    person.drag((0.5, 0.6), (0.5, 0.6))
    person.waits_for("--point")
    person.press("Draw shadow")
    person.drag((0.45, 0.8), (0.2, 0.9))
    command = person.waits_for("--shadow")
    assert clicks == [pytest.approx((0.5, 0.6), abs=0.01)]
    person.downloads("Save drawing").rename("shadow.png")
    assert_command_makes(person.downloads("Download"), command, spotlight)


def test_a_dropped_file_opens_and_a_bad_one_is_explained(person, page):
    def drop(name, data):
        script = """([name, bytes]) => {
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
            document.dispatchEvent(new DragEvent("drop", { dataTransfer }));
        }"""
        page.evaluate(script, [name, list(data)])

    page.get_by_text("Drop a picture here").wait_for()
    drop("notes.png", b"words")
    page.locator("#error", has_text="notes.png").wait_for()
    if folder := os.environ.get("SPOTLIGHT_SCREENSHOTS"):
        page.screenshot(path=Path(folder, "welcome.png"))
    drop("cutout.png", Path("cutout.png").read_bytes())
    person.waits_for("cutout.png")
    page.get_by_label("Margin").fill("0.25")
    person.waits_for("--pad 0.25")
    person.sees("cutout")
    assert page.locator("#error").is_hidden()
    assert Image.open(person.downloads("Download")).size == (192, 160)


def test_open_cannot_be_pressed_before_it_works(studio, page):
    held = []
    page.route("**/api/setup", lambda route: held.append(route))
    with page.expect_request("**/api/setup"):
        page.goto(studio, wait_until="commit")
    assert page.get_by_role("button", name="Open…").is_disabled()
    held[0].continue_()
    with page.expect_file_chooser():
        page.get_by_role("button", name="Open…").click()
