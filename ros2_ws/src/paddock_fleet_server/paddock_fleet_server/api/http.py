"""Serves the API with uvicorn inside the server's own event loop."""

import asyncio
import os
import resource
import socket
from collections.abc import AsyncIterator
from contextlib import AbstractContextManager, asynccontextmanager, nullcontext

import uvicorn
from starlette.types import ASGIApp, Receive, Scope, Send
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from paddock_fleet_server.api.app import make_app
from paddock_fleet_server.api.connections import MOST_CONNECTIONS, Listener
from paddock_fleet_server.services import Services
from paddock_fleet_server.tls import Certificate

_GRACE_S = 6
_LARGEST_ANSWER_BYTES = 1024  # of a page to its feed


class _Uvicorn(uvicorn.Server):
    def capture_signals(self) -> AbstractContextManager[None]:  # type: ignore[override]
        """Signals belong to whoever runs the whole server."""
        return nullcontext()


@asynccontextmanager
async def serving(
    services: Services, bound: socket.socket, certificate: Certificate | None = None
) -> AsyncIterator[None]:
    app = make_app(services)

    async def until_cut_off(scope: Scope, receive: Receive, send: Send) -> None:
        """uvicorn cancels what outlasts the grace, and would log a traceback for each."""
        try:
            await app(scope, receive, send)
        except asyncio.CancelledError:
            if not app.state.closing:
                raise

    # A connection may hold a page's file too, and database and broker need theirs.
    files = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    listener = Listener(bound, min(MOST_CONNECTIONS, files // 3))
    config = uvicorn.Config(
        listener.watch(_behind_proxies(until_cut_off)),
        lifespan="off",
        log_config=None,
        log_level="error",
        access_log=False,
        server_header=False,
        ssl_certfile=str(certificate.chain) if certificate else None,
        ssl_keyfile=str(certificate.key) if certificate else None,
        proxy_headers=False,
        ws="websockets-sansio",
        ws_max_size=_LARGEST_ANSWER_BYTES,
        ws_ping_interval=None,
        timeout_graceful_shutdown=_GRACE_S,
    )
    # Accepted sockets inherit it. Without it, each answer on a kept connection waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    server = _Uvicorn(config)
    task = asyncio.create_task(server.serve([listener]))
    expiry = asyncio.create_task(listener.expire())
    try:
        yield
    finally:
        app.state.closing = server.should_exit = True
        expiry.cancel()
        await task


def _behind_proxies(app: ASGIApp) -> ASGIApp:
    """Only if some are named, or any program here could choose an address for the login limit."""
    if (trusted := os.environ.get("FORWARDED_ALLOW_IPS")) is None:
        return app
    return ProxyHeadersMiddleware(app, trusted)  # type: ignore[arg-type, return-value]
