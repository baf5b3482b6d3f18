import csv
import io
import os
import shlex
import shutil
import threading
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
import uvicorn
from PIL import Image

from spotlight.cli import main
from spotlight.sample import sample_scene
from spotlight.sample.files import write_sample
from spotlight.serving.http import LOOPBACK, listen
from spotlight.studio.server import make_app

WIDTH = 128


@dataclass
class Run:
    status: int
    out: str
    err: str


@pytest.fixture(scope="session")
def scene():
    return sample_scene(WIDTH)


@pytest.fixture(scope="session")
def sample_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sample")
    write_sample(folder, WIDTH)
    return folder


@pytest.fixture
def here(sample_folder, tmp_path, monkeypatch):
    """A working folder with the sample's files."""
    shutil.copytree(sample_folder, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def spotlight(capsys):
    """Runs the command in this process."""

    def run(line, *more):
        capsys.readouterr()
        return Run(main([*line.split(), *more]), *capsys.readouterr())

    return run


@pytest.fixture
def cutouts(here):
    """Fills the folder "in" with different cutouts."""

    def make(*names):
        for index, name in enumerate(names):
            Path("in", name).parent.mkdir(parents=True, exist_ok=True)
            Image.open("cutout.png").resize((64 + index, 48)).save(Path("in", name))

    return make


@pytest.fixture
def report():
    def rows(folder="out"):
        with open(f"{folder}/report.csv", encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    return rows


@pytest.fixture
def statuses(report):
    return lambda: {row["output"]: row["status"] for row in report()}


@pytest.fixture
def pixels():
    return lambda path: np.asarray(Image.open(path)).astype(int)


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = os.environ.get("CHROMIUM") or shutil.which("chromium")
    if not chromium:
        pytest.skip("Chromium is not on PATH, and CHROMIUM does not name it")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def page(browser):
    """Fails the test on a script error."""
    context = browser.new_context(
        viewport={"width": 1360, "height": 860}, permissions=["clipboard-read", "clipboard-write"]
    )
    context.set_default_timeout(60_000)
    page, errors = context.new_page(), []
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    context.close()
    assert not errors


@pytest.fixture
def served():
    """Runs an app in this process until the test ends, and gives its address."""
    running = []

    def serve(app):
        listener, server = listen(LOOPBACK, 0), uvicorn.Server(uvicorn.Config(app, log_config=None))
        running.append((server, threading.Thread(target=server.run, args=([listener],))))
        running[-1][1].start()
        return f"http://{LOOPBACK}:{listener.getsockname()[1]}"

    yield serve
    for server, thread in running:
        server.should_exit = True
        thread.join()


@pytest.fixture
def studio(tmp_path, served):
    """The address of a studio with no downloads."""
    (tmp_path / "uploads").mkdir()
    return served(make_app(tmp_path / "uploads", flat_ground=True))


class Person:
    """Uses the studio in Chromium. Set SPOTLIGHT_SCREENSHOTS to a folder to keep pictures of it."""

    def __init__(self, page):
        self.page = page

    def choose(self, button, *paths):
        with self.page.expect_file_chooser() as chooser:
            self.press(button)
        chooser.value.set_files(paths)

    def opens(self, picture, insert=None):
        self.choose("Open…", picture)
        self.page.locator("#file-name", has_text=picture).wait_for()
        if insert:
            self.choose("Insert…", insert)

    def drops(self, *paths, at=None):
        """Through the browser's own drag, so that a folder arrives as it would from a file manager."""
        x, y = (60, 20) if at is None else self.place(*at)
        data = {"items": [], "files": [str(Path(path).resolve()) for path in paths], "dragOperationsMask": 1}
        session = self.page.context.new_cdp_session(self.page)
        for kind in ("dragEnter", "dragOver", "drop"):
            session.send("Input.dispatchDragEvent", {"type": kind, "x": x, "y": y, "data": data})

    def press(self, button):
        self.page.get_by_role("button", name=button, exact=True).click()

    def place(self, x, y):
        box = self.page.locator("#stage").bounding_box()
        return box["x"] + x * box["width"], box["y"] + y * box["height"]

    def drag(self, start, end=None):
        self.page.mouse.move(*self.place(*start))
        self.page.mouse.down()
        self.page.mouse.move(*self.place(*(end or start)), steps=3)
        self.page.mouse.up()

    def waits_for(self, words="", quality="screen"):
        """Until the picture is up to date, and its command has these words. Returns the command."""
        self.page.locator("#command", has_text=words).wait_for()
        self.page.locator(f"#picture[data-quality={quality}]").wait_for()
        return self.page.text_content("#command").strip()

    def is_told(self, words):
        self.page.locator("#error", has_text=words).wait_for()
        return self.page.inner_text("#error span")

    def sees(self, name):
        """The picture's brightness, at 128×96."""
        self.glances(name)
        shown = Image.open(io.BytesIO(self.page.locator("#picture").screenshot()))
        return np.asarray(shown.convert("L").resize((128, 96)), float)

    def glances(self, name):
        if folder := os.environ.get("SPOTLIGHT_SCREENSHOTS"):
            self.page.screenshot(path=Path(folder, f"{name}.png"))

    def downloads(self, button):
        with self.page.expect_download() as download:
            self.press(button)
        download.value.save_as(Path("downloads", download.value.suggested_filename))
        return Path("downloads", download.value.suggested_filename)

    def checks_the_command(self):
        """The copied command makes the downloaded file."""
        self.press("Copy command")
        self.page.get_by_role("button", name="Copied").wait_for()
        command, download = self.page.evaluate("navigator.clipboard.readText()"), self.downloads("Download")
        assert main(words := shlex.split(command)[1:]) == 0
        assert Path(words[-1]).read_bytes() == download.read_bytes()
        return command


@pytest.fixture
def person(here, studio, page):
    addresses = []
    page.on("request", lambda request: addresses.append(request.url.removeprefix("blob:")))
    page.goto(studio)
    page.get_by_text("Drop a picture here").wait_for()
    yield Person(page)
    assert all(address.startswith(studio) for address in addresses)
