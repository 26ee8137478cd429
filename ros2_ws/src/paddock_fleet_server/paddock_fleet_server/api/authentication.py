"""Turns away, before anything is parsed, each request without a valid token or with a huge body."""

from fastapi import HTTPException
from fastapi.responses import JSONResponse
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from paddock_core.site.site_map_file import MAX_MAP_BYTES
from paddock_fleet_server import clock
from paddock_fleet_server.accounts import AccountService
from paddock_fleet_server.api import cookie, pages
from paddock_maps.track import MAX_TRACK_BYTES

SETUP_PATH = "/api/setup"
OPEN_PATHS = ("/healthz", "/api/login", SETUP_PATH)
MAX_BODY_BYTES = 64 * 1024
# A browser cannot give a WebSocket a header, so it offers this protocol, and then the token.
BEARER_PROTOCOL = "bearer"


class Authentication:
    """A new route is closed unless it is named in `OPEN_PATHS`."""

    def __init__(self, app: ASGIApp, accounts: AccountService, tiles: str | None = None) -> None:
        self._app, self._accounts, self._headers = app, accounts, pages.guard_headers(tiles)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in self._headers.items():
                    headers.setdefault(name, value)
            await send(message)

        await self._admit(HTTPConnection(scope))(scope, _limited(scope, receive), send_guarded)

    def _admit(self, request: HTTPConnection) -> ASGIApp:
        scope, path = request.scope, request.scope["path"]
        is_open = scope["type"] == "http" and (path in OPEN_PATHS or pages.is_page(path))
        token = _bearer(request)
        if not token and not is_open and (token := cookie.token_in(request)):  # noqa: SIM102
            if objection := cookie.objection(request):
                return _refusal(scope, 403, objection)
        caller = self._accounts.current.caller(token, clock.now().wall_ms)
        if caller is None and not is_open:
            why = "the token is unknown or has expired" if token else "there is no token"
            return _refusal(scope, 401, f"{why}; send the header Authorization: Bearer TOKEN")
        scope["state"] = {**scope.get("state", {}), "caller": caller, "token": token}
        if path.endswith("/commands"):
            # A stop must not fail for want of a header, and the cookie has its own guard.
            MutableHeaders(scope=scope)["content-type"] = "application/json"
        return self._app


def _bearer(request: HTTPConnection) -> str:
    match request.scope.get("subprotocols"):
        case [scheme, str(token)] if scheme == BEARER_PROTOCOL:
            return token
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def _refusal(scope: Scope, status: int, detail: str) -> ASGIApp:
    if scope["type"] == "websocket":
        return WebSocketClose()
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return JSONResponse({"detail": detail}, status, headers)


def _limited(scope: Scope, receive: Receive) -> Receive:
    limit = _body_limit(scope["path"])
    size = 0

    async def receive_within_limit() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        if size > limit:
            raise HTTPException(413, f"the body is over {limit} bytes")
        return message

    return receive_within_limit


def _body_limit(path: str) -> int:
    if path.endswith("/maps/import"):
        return MAX_TRACK_BYTES
    return MAX_MAP_BYTES if path.endswith(("/maps", "/maps/check")) else MAX_BODY_BYTES
