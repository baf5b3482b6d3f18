"""The service's routes, its queue and its token."""

import asyncio
import secrets
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

from fastapi import Depends, FastAPI, HTTPException, Request, Response
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from starlette.requests import ClientDisconnect

from shadows.errors import InputError
from spotlight import ModelUnavailableError
from spotlight.server.form import form_schema, read_form
from spotlight.server.worker import HEADERS, Worker
from spotlight.serving.files import in_senders_words
from spotlight.serving.http import LOOPBACK, address_of, check_local, is_loopback, listen, new_app, run
from spotlight.serving.output import MEDIA_TYPES

UPLOAD_SECONDS = 120  # a stalled client would otherwise keep its place in the queue
CLIENT_LEFT = 499
_REFUSALS = {
    400: "Bad input.",
    401: "The token is missing or wrong.",
    408: "The upload took too long.",
    413: "The request is too large.",
    500: "A model could not be loaded, or SpotLight failed.",
    503: "The queue is full. Try again after Retry-After seconds.",
}


def serve(worker: Worker, port: int, queue: int, host: str = LOOPBACK, token: str | None = None) -> None:
    if not token and not is_loopback(host):
        raise InputError(f"Other computers could reach {host}, so it needs a token. Set SPOTLIGHT_TOKEN.")
    with listen(host, port) as listener, TemporaryDirectory(prefix="spotlight-serve-") as folder:
        worker.warm_up()
        print(f"Serving at {address_of(listener)} (Ctrl+C stops it)", flush=True)
        run(make_app(Path(folder), worker, queue, token), listener)


def make_app(folder: Path, worker: Worker, queue: int, token: str | None = None) -> FastAPI:
    """`folder` holds each request's files until it is answered. `queue` requests may wait behind the one at work."""
    app = new_app(str, title="SpotLight", version=version("spotlight-relight"))
    # One thread, since one picture already uses every core, and each further thread would keep a heap of its own.
    thread, turn, admitted = ThreadPoolExecutor(1), asyncio.Lock(), 0

    def check_token(
        given: Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))],
    ) -> None:
        if given is None or not secrets.compare_digest(given.credentials.encode(), (token or "").encode()):
            raise HTTPException(401, "Send the token, as Authorization: Bearer TOKEN.", {"WWW-Authenticate": "Bearer"})

    @app.get("/health")
    async def health() -> dict[str, Any]:
        """Answers once the models are loaded, also while a picture is being made. It needs no token."""
        return {"status": "ok", "requests": admitted, "capacity": 1 + queue}

    guard = Depends(check_token if token else check_local)

    @app.post("/relight", dependencies=[guard], operation_id="relight", response_class=Response, **_description())
    async def relight(request: Request) -> Response:
        """Relight the object in a picture, or one inserted into it. Fields are spelled as on the command line."""
        nonlocal admitted
        if admitted > queue:
            raise HTTPException(503, "The queue is full. Try again shortly.", {"Retry-After": "1"})
        admitted += 1
        try:
            with TemporaryDirectory(dir=folder) as own:
                return await answer(request, Path(own))
        except InputError as error:
            kind = ModelUnavailableError if isinstance(error, ModelUnavailableError) else InputError
            raise kind(in_senders_words(Path(own), str(error))) from None
        except ClientDisconnect:
            return Response(status_code=CLIENT_LEFT)
        finally:
            admitted -= 1

    async def answer(request: Request, own: Path) -> Response:
        try:
            async with asyncio.timeout(UPLOAD_SECONDS), request.form() as form:
                image, values = await asyncio.to_thread(read_form, form, own)
        except TimeoutError:
            raise HTTPException(408, f"The upload took over {UPLOAD_SECONDS} seconds.") from None
        if "light" not in values and "shadow" not in values:
            raise InputError("No light is given. Send one, such as light=-45,30, or a drawn shadow.")
        async with turn:
            if await request.is_disconnected():
                raise ClientDisconnect
            return await asyncio.wrap_future(thread.submit(worker.answer, image, values))

    return app


def _description() -> dict[str, Any]:
    detail = {"type": "object", "properties": {"detail": {"type": "string"}}}
    refusals = {
        status: {"description": about, "content": {"application/json": {"schema": detail}}}
        for status, about in _REFUSALS.items()
    }
    picture = {
        "description": "The relit picture.",
        "content": {kind: {"schema": {"type": "string", "format": "binary"}} for kind in MEDIA_TYPES.values()},
        "headers": {name: {"description": about, "schema": {"type": "string"}} for name, about in HEADERS.items()},
    }
    body = {"required": True, "content": {"multipart/form-data": {"schema": form_schema()}}}
    return {"responses": {200: picture, **refusals}, "openapi_extra": {"requestBody": body}}
