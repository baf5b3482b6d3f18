import csv
import os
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
