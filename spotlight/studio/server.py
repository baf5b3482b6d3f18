"""The studio's routes. It listens on loopback and answers only its own page."""

import json
import socket
import webbrowser
from collections.abc import Awaitable, Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal

import uvicorn
from fastapi import Body, FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from shadows.errors import InputError
from shadows.files import one_line
from shadows.light import Light
from spotlight import choose_device, sample, shrunk
from spotlight.io import encode_picture, read_picture
from spotlight.studio.renderer import PIXELS, Renderer
from spotlight.studio.shot import MOST_LIGHTS, Shot
from spotlight.studio.uploads import Uploads
from spotlight.studio.views import for_browser, view_of

LOOPBACK = "127.0.0.1"
LARGEST_UPLOAD = 256 * 2**20
FIRST_LIGHT = Light(-55, 35)
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def serve(port: int, browser: bool, flat_ground: bool, device: str | None) -> None:
    choose_device(device)
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise InputError(f"Port {port} cannot be used ({error.strerror}). Choose another with --port.") from None
    # Accepted connections inherit this. Without it each small reply waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with listener, TemporaryDirectory(prefix="spotlight-studio-") as folder:
        address = f"http://{LOOPBACK}:{listener.getsockname()[1]}/"
        print(f"The studio is at {address} (Ctrl+C stops it)", flush=True)
        if browser:
            webbrowser.open(address)
        app = make_app(Path(folder), flat_ground, device)
        uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])


def make_app(folder: Path, flat_ground: bool = False, device: str | None = None) -> FastAPI:
    """`folder` holds the uploads."""
    app = FastAPI(openapi_url=None, max_body_size=LARGEST_UPLOAD)
    uploads = Uploads(folder)
    renderer = Renderer(uploads, device)

    @app.middleware("http")
    async def own_page_only(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        own = f"http://{request.headers['host']}"
        if request.headers.get("origin", own) != own:
            return _refusal("Only the studio's own page may use it.", 403)
        response = await answer(request)
        response.headers.update(_HEADERS)
        return response

    app.add_middleware(TrustedHostMiddleware, allowed_hosts=[LOOPBACK, "localhost"])

    @app.exception_handler(InputError)
    def bad_input(request: Request, error: InputError) -> Response:
        return _refusal(uploads.in_users_words(str(error)), 400)

    @app.exception_handler(RequestValidationError)
    def bad_request(request: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        return _refusal(f"{first['loc'][-1]}: {first['msg']}", 400)

    @app.exception_handler(Exception)
    def failure(request: Request, error: Exception) -> Response:
        return _refusal(f"SpotLight failed: {one_line(error)}. The terminal has the details.", 500)

    @app.get("/api/setup")
    def setup() -> dict[str, Any]:
        limits = {"largest_upload": LARGEST_UPLOAD, "most_lights": MOST_LIGHTS}
        return limits | {"flat_ground": flat_ground, "light": FIRST_LIGHT}

    @app.post("/api/uploads")
    def upload(name: Annotated[str, Query(max_length=255)], data: Annotated[bytes, Body()] = b"") -> dict[str, Any]:
        return uploads.add(name, data)

    @app.get("/api/uploads/{key}")
    def original(key: str) -> Response:
        data, kind = for_browser(shrunk(read_picture(uploads[key].path), PIXELS["screen"]))
        return Response(data, media_type=kind)

    @app.post("/api/sample")
    def open_sample() -> dict[str, Any]:
        return uploads.sample() | {"at": sample.AT, "size": sample.SIZE, "yaw": sample.YAW}

    @app.post("/api/render")
    def render(shot: Shot, quality: Literal["preview", "screen"], view: str = "result") -> Response:
        result, facts = renderer.render(shot, quality)
        data, kind = for_browser(view_of(result, view))
        return Response(data, media_type=kind, headers={"X-Facts": json.dumps(facts)})

    @app.post("/api/download")
    def download(shot: Shot, suffix: Literal[".png", ".jpg", ".webp", ".tif", ".exr"]) -> Response:
        data = encode_picture(renderer.render(shot, "full")[0].picture, suffix)
        facts = {"name": shot.output_name(uploads, suffix)}
        return Response(data, media_type="application/octet-stream", headers={"X-Facts": json.dumps(facts)})

    app.mount("/", StaticFiles(directory=Path(__file__).parent / "static", html=True))
    return app


def _refusal(message: str, status: int) -> Response:
    return JSONResponse({"detail": message}, status)
