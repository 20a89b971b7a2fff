"""Serves the page on loopback. Every route only reads."""

import contextlib
import os
import socket
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote

import uvicorn
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response, StreamingResponse
from starlette.routing import Route

from adda import Finding, StudyError
from adda_viewer.files import listing, open_inside, transcript
from adda_viewer.page import as_json, page
from adda_viewer.runs import StudyRuns

_ADDRESS = "127.0.0.1"
_USUAL_PORT = 8765
_HEADERS = [
    ("Cache-Control", "no-store"),
    ("Cross-Origin-Resource-Policy", "same-origin"),
    ("X-Content-Type-Options", "nosniff"),
    ("X-Frame-Options", "DENY"),
]


def serve(study: StudyRuns, port: int | None) -> None:
    """Until it is interrupted."""
    if study.runs():
        study.feed(None)
    config = uvicorn.Config(
        _application(study), log_level="warning", lifespan="off", ws="none", headers=_HEADERS, proxy_headers=False
    )
    config.timeout_graceful_shutdown = 1
    with _listen(port) as listener:
        print(f"Showing {study.path} at http://{_ADDRESS}:{listener.getsockname()[1]}/ (Ctrl-C ends it)", flush=True)
        uvicorn.Server(config).run([listener])


def _listen(port: int | None) -> socket.socket:
    if port is None:
        with contextlib.suppress(OSError):
            return socket.create_server((_ADDRESS, _USUAL_PORT))
    try:
        return socket.create_server((_ADDRESS, port or 0))
    except OSError as error:
        problem = f"Port {port} cannot be used: {os.strerror(error.errno or 0)}."
        raise StudyError(Finding(problem, "Give another, or leave --port out to get a free one.")) from None


def _application(study: StudyRuns) -> Starlette:
    # Requests are served on threads, and the folds are not made for that.
    lock = threading.Lock()

    def route(path: str, answer: Callable[[str | None, str, Any], Any]) -> Route:
        def endpoint(request: Request) -> Response:
            query = request.query_params
            if _is_another_users(request):
                return PlainTextResponse("This page is only for the user who started adda view.", 403)
            with lock:
                try:
                    found = answer(query.get("run"), query.get("name", ""), query.get("after", ""))
                except (StudyError, OSError, UnicodeError) as error:
                    return PlainTextResponse(str(error) if isinstance(error, StudyError) else "No such file.", 404)
                return found if isinstance(found, Response) else Response(as_json(found), media_type="application/json")

        return Route(path, endpoint)

    routes = [
        route("/", lambda run, *_: Response(page(study.update(run)), media_type="text/html")),
        route("/update", lambda run, _, cursor: study.update(run, cursor)),
        route("/runs", lambda *_: study.side_by_side()),
        route("/panel", lambda run, name, _: study.feed(run).panel(name)),
        route("/transcript", lambda run, name, after: transcript(study.feed(run).run_dir, name, _offset(after))),
        route("/files", lambda run, name, _: listing(study.feed(run).run_dir, name)),
        route("/download", lambda run, name, _: _download(open_inside(study.feed(run).run_dir, name), name)),
    ]
    # A page elsewhere can point a name of its own at loopback, but its requests then carry that name.
    hosts = Middleware(TrustedHostMiddleware, allowed_hosts=[_ADDRESS, "localhost"], www_redirect=False)
    return Starlette(routes=routes, middleware=[hosts])


def _is_another_users(request: Request) -> bool:
    """Loopback is shared on a cluster's login node. Linux lists who owns the other end; root may forward ports."""
    sockets = Path("/proc/net/tcp")
    if not request.client or not sockets.exists():
        return False
    ends = f":{request.client.port:04X}", f":{request.scope['server'][1]:04X}"
    lines = (line.split() for table in sockets.parent.glob("tcp*") for line in table.read_text().splitlines()[1:])
    owners = {int(each[7]) for each in lines if (each[1][-5:], each[2][-5:]) == ends}
    return not owners <= {0, os.getuid()}


def _offset(text: str) -> int:
    return int(text[:18]) if text.isdecimal() else 0


def _download(file: IO[bytes], path: str) -> Response:
    """Always saved and never shown, since an agent may have written a page."""

    def chunks() -> Iterator[bytes]:
        with file:
            yield from iter(lambda: file.read(1024**2), b"")

    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(path.rpartition('/')[2])}"}
    return StreamingResponse(chunks(), headers=headers, media_type="application/octet-stream")
