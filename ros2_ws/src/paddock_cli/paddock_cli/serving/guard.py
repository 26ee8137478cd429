"""Refuses requests from other sites' pages, and gives every refusal its cause."""

import re
import reprlib
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.applications import Starlette
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from paddock_cli.serving.host import Say
from paddock_core.errors import InputError
from paddock_core.host_names import is_own_name

_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
_SHOWN, _LONGEST_CAUSE = 200, 500


def parse_origin(text: str) -> str:
    """As a browser would send it."""
    with suppress(ValueError):
        parts = urlsplit(text.strip().lower())
        if (usual := {"http": 80, "https": 443}.get(parts.scheme)) and parts.hostname:
            host = parts.netloc.removesuffix(f":{usual}") if parts.port else parts.netloc
            return f"{parts.scheme}://{host}"
    raise InputError(f"--allow-origin is {reprlib.repr(text)}, and not as http://localhost:3000")


def guarded(routes: Sequence[Route], named: str, origins: Collection[str], say: Say) -> ASGIApp:
    """`named` is the host that the user gave. The pages of `origins` may call it too."""
    offered = ", ".join(f"{min(route.methods or ())} {route.path}" for route in routes)

    def refusal(
        scope: Scope, status: int, cause: str, headers: Mapping[str, str] | None = None
    ) -> Response:
        if len(cause) > _LONGEST_CAUSE:
            cause = f"{cause[:_SHOWN]}...{cause[-_SHOWN:]}"
        # A team's program seldom shows the body of a refusal. A browser asks for an icon unbidden.
        if scope["path"] != "/favicon.ico" and "Refresh" not in (headers or ()):
            say(f"{scope['method']} {scope['path'][:_SHOWN]!r} refused with {status}: {cause}")
        return JSONResponse({"data": None, "error": cause}, status, headers)

    async def on_error(request: Request, error: Exception) -> Response:
        if isinstance(error, ClientDisconnect):
            return refusal(request.scope, 400, "the client left before the end of its request")
        if not isinstance(error, HTTPException):
            # Half a surrogate pair, from a JSON escape, cannot be sent.
            return refusal(request.scope, 400, str(error).encode(errors="replace").decode())
        is_astray = error.status_code == 405 or "endpoint" not in request.scope
        cause = f"there is no such route; use {offered}" if is_astray else error.detail
        return refusal(request.scope, error.status_code, cause, error.headers)

    kinds = HTTPException, InputError, ClientDisconnect
    app = Starlette(routes=routes, exception_handlers=dict.fromkeys(kinds, on_error))
    shared = CORSMiddleware(app, list(origins), ("GET", "POST"), ("*",))

    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                marks = MutableHeaders(scope=message)
                marks.update(_HEADERS | {"Content-Security-Policy": "frame-ancestors 'none'"})
                if not origins:
                    marks["Cross-Origin-Resource-Policy"] = "same-origin"
            await send(message)

        # An address that ends in a slash is often joined to a route that begins with one.
        scope["path"] = "/" + re.sub("/+", "/", scope["path"]).strip("/")
        cause = _foreign(Headers(scope=scope), named, origins)
        await (refusal(scope, 403, cause) if cause else shared)(scope, receive, send_marked)

    return guard


def _foreign(headers: Headers, named: str, origins: Collection[str]) -> str:
    host, origin = headers.get("host", ""), headers.get("origin")
    if not is_own_name(host, named):
        return f"the name {host[:_SHOWN]!r} is not this machine's own; use its address"
    if origin is None or origin in origins or origin.partition("://")[2] == host:
        return ""
    return f"a page of {origin[:_SHOWN]!r} may not call this; `serve --allow-origin` lets one"


def capped(request: Request, most_mb: int) -> Request:
    """The same request, whose body is refused as soon as it is known to be too large."""
    too_large = HTTPException(413, f"the request is over {most_mb} MB")
    left = most_mb * 1_000_000
    if int(request.headers.get("content-length", 0)) > left:
        raise too_large

    async def receive() -> Message:
        nonlocal left
        message = await request.receive()
        if (left := left - len(message.get("body", b""))) < 0:
            raise too_large
        return message

    return Request(request.scope, receive)
