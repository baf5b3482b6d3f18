"""Listening and refusing, for the studio and the service."""

from __future__ import annotations

import ipaddress
import signal
import socket
import sys
from collections.abc import Callable
from typing import Any

import uvicorn
from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from shadows.errors import InputError
from spotlight import ModelUnavailableError

LOOPBACK = "127.0.0.1"
LARGEST_UPLOAD = 256 * 2**20


def is_loopback(host: str | None) -> bool:
    try:
        return ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return host == "localhost"


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(f"Port {port} of {host} cannot be used ({error.strerror}). Choose another --port.") from None
    # Accepted connections inherit this. Without it each small reply waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


def run(app: FastAPI, listener: socket.socket) -> None:
    # Uvicorn finishes its requests and then raises the signal again, which by default would skip all cleaning up.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])


def check_local(request: Request) -> None:
    """A browser lets any site post to loopback, or rebind its own name to it. Those requests show in these headers."""
    own = f"http://{request.headers.get('host')}"
    if not is_loopback(request.url.hostname):
        raise HTTPException(400, "The Host header must name this computer.")
    if request.headers.get("origin", own) != own:
        raise HTTPException(403, "Pages from other origins are not answered.")


def new_app(worded: Callable[[str], str], **settings: Any) -> FastAPI:
    """An app whose errors are all {"detail": one line}. `worded` puts ours into its users' words."""
    app = FastAPI(docs_url=None, redoc_url=None, max_body_size=LARGEST_UPLOAD, **settings)

    @app.exception_handler(InputError)
    def bad_input(request: Request, error: InputError) -> Response:
        return refusal(worded(" ".join(str(error).split())), 400)

    @app.exception_handler(ModelUnavailableError)
    def no_model(request: Request, error: ModelUnavailableError) -> Response:
        return refusal(worded(" ".join(str(error).split())), 500)

    @app.exception_handler(RequestValidationError)
    def bad_request(request: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        return refusal(f"{first['loc'][-1]}: {first['msg']}", 400)

    @app.exception_handler(Exception)
    def failure(request: Request, error: Exception) -> Response:
        return refusal("SpotLight failed. The terminal or log of its server has the details.", 500)

    return app


def refusal(message: str, status: int) -> Response:
    return JSONResponse({"detail": message}, status)
