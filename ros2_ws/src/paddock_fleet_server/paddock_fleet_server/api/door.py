"""Turns away, before anything is parsed, each request without a valid token or with a huge body."""

from fastapi import HTTPException
from fastapi.responses import JSONResponse
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from paddock_core.site_map_file import MAX_MAP_BYTES
from paddock_fleet_server import clock
from paddock_fleet_server.keyring import Keyring

OPEN_PATHS = ("/healthz", "/api/login")
MAX_BODY_BYTES = 64 * 1024


class Door:
    """A new route is closed unless it is named in `OPEN_PATHS`."""

    def __init__(self, app: ASGIApp, keyring: Keyring) -> None:
        self._app, self._keyring = app, keyring

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scheme, _, token = Headers(scope=scope).get("authorization", "").partition(" ")
        token = token.strip() if scheme.lower() == "bearer" else ""
        caller = self._keyring.accounts.caller(token, clock.now().wall_ms)
        if caller is None and scope["path"] not in OPEN_PATHS:
            why = "the token is unknown or has expired" if token else "there is no token"
            detail = f"{why}; send the header Authorization: Bearer TOKEN"
            refusal = JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})
            await refusal(scope, receive, send)
            return
        scope["state"] = {**scope.get("state", {}), "caller": caller, "token": token}
        limit = MAX_MAP_BYTES if scope["path"].endswith("/maps") else MAX_BODY_BYTES
        size = 0

        async def receive_within_limit() -> Message:
            nonlocal size
            message = await receive()
            size += len(message.get("body", b""))
            if size > limit:
                raise HTTPException(413, f"the body is over {limit} bytes")
            return message

        await self._app(scope, receive_within_limit, send)
