"""The studio's routes. It listens on loopback and answers only its own page."""

import json
import mimetypes
import secrets
import time
import webbrowser
from collections.abc import Awaitable, Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

from fastapi import FastAPI, HTTPException, Request, Response, UploadFile
from fastapi.staticfiles import StaticFiles

from spotlight import choose_device, sample, shrunk
from spotlight.io import encode_picture, read_picture
from spotlight.serving.files import in_senders_words
from spotlight.serving.http import LARGEST_UPLOAD, LOOPBACK, address_of, check_local, listen, new_app, refusal, run
from spotlight.serving.output import as_file
from spotlight.studio.downloads import downloading
from spotlight.studio.drawing import BRUSH
from spotlight.studio.renderer import PIXELS, Renderer
from spotlight.studio.shot import DRAWING, MOST_LIGHTS, SELECTION, Shot
from spotlight.studio.uploads import Uploads
from spotlight.studio.views import box_round, for_browser, outlined, view_of
from spotlight.studio.wording import for_the_page

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}
# Python takes these from the system, and a Windows registry may call scripts text/plain, which browsers will not run.
_PAGE_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def serve(port: int, browser: bool, flat_ground: bool, device: str | None) -> None:
    choose_device(device)
    with listen(LOOPBACK, port) as listener, TemporaryDirectory(prefix="spotlight-studio-") as folder:
        print(f"The studio is at {address_of(listener)} (Ctrl+C stops it)", flush=True)
        if browser:
            webbrowser.open(address_of(listener))
        run(make_app(Path(folder), flat_ground, device), listener)


def make_app(folder: Path, flat_ground: bool = False, device: str | None = None) -> FastAPI:
    """`folder` holds the uploads."""

    def worded(message: str) -> str:
        return for_the_page(in_senders_words(folder, message))

    app, uploads = new_app(worded, openapi_url=None), Uploads(folder)
    renderer, started, run_id = Renderer(uploads, device), time.time(), secrets.token_hex(8)

    @app.middleware("http")
    async def own_page_only(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        try:
            check_local(request)
        except HTTPException as error:
            return refusal(error.detail, error.status_code)
        response = await answer(request)
        response.headers.update(_HEADERS)
        return response

    @app.get("/api/setup")
    def setup() -> dict[str, Any]:
        limits = {"largest_upload": LARGEST_UPLOAD, "most_lights": MOST_LIGHTS}
        return limits | {"run": run_id, "flat_ground": flat_ground, "brush": BRUSH}

    @app.get("/api/downloads")
    def downloads() -> list[str]:
        return downloading(started, renderer.logged("spotlight.networks"))

    @app.post("/api/uploads")
    def upload(files: list[UploadFile]) -> dict[str, Any]:
        return uploads.add([(each.filename or "file", each.file) for each in files])

    @app.get("/api/uploads/{key}")
    def original(key: str) -> Response:
        return _reply(*for_browser(shrunk(read_picture(uploads[key].path), PIXELS["screen"])))

    @app.post("/api/sample")
    def open_sample() -> dict[str, Any]:
        return uploads.sample() | {"options": {"at": sample.AT, "size": sample.SIZE, "yaw": sample.YAW}}

    @app.post("/api/render")
    def render(shot: Shot, quality: Literal["preview", "screen"], view: str = "result") -> Response:
        result, facts = renderer.render(shot, quality)
        facts["doubts"] = [worded(doubt) for doubt in facts["doubts"]]
        return _reply(*for_browser(view_of(result, view)), **facts)

    @app.post("/api/outline")
    def outline(shot: Shot) -> Response:
        mask = renderer.selection(shot)
        return _reply(*for_browser(outlined(mask)), box=box_round(mask))

    @app.post("/api/command")
    def command(shot: Shot) -> str:
        return shot.command(uploads)

    @app.post("/api/download")
    def download(shot: Shot, part: Literal["result", "drawing", "selection"] = "result") -> Response:
        if part == "result":
            file = as_file(renderer.render(shot, "full")[0], shot.values(uploads))
            return _reply(*file, name=shot.output_name(uploads))
        mask, name = (renderer.drawing(shot), DRAWING) if part == "drawing" else (renderer.selection(shot), SELECTION)
        return _reply(encode_picture(read_picture(mask), ".png"), "image/png", name=name)

    for suffix, kind in _PAGE_TYPES.items():
        mimetypes.add_type(kind, suffix)
    app.mount("/", StaticFiles(directory=Path(__file__).parent / "static", html=True))
    return app


def _reply(data: bytes, kind: str, **facts: Any) -> Response:
    return Response(data, media_type=kind, headers={"X-Facts": json.dumps(facts)})
