"""Listens on a port, and runs an app there until Ctrl-C."""

import asyncio
import errno
import ipaddress
import logging
import queue
import socket
import threading
from collections.abc import Callable

import uvicorn
from starlette.types import ASGIApp

from paddock_core.errors import InputError
from paddock_fleet_server.api.connections import Listener

Say = Callable[[str], None]
# Each may hold an upload's file too, and macOS gives a process 256 files.
MOST_CONNECTIONS = 64
_GRACE_S = 2
_MOST_LINES_WAITING = 1000
_AIRPLAY_PORT = 5000


def listen(host: str, port: int) -> socket.socket:
    if not host.strip():
        raise InputError("--listen is empty; use 127.0.0.1, or 0.0.0.0 for the network")
    family = socket.AF_INET6 if host.count(":") > 1 else socket.AF_INET
    try:
        bound = socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:
        raise InputError(_why_not(host, port, getattr(error, "errno", None))) from error
    # Accepted sockets inherit it. Without it, each answer on a kept connection waits 40 ms.
    bound.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return bound


def _why_not(host: str, port: int, number: int | None) -> str:
    if number not in (errno.EADDRINUSE, errno.EACCES):
        return f"--listen {host} is no address of this machine; use 127.0.0.1 or 0.0.0.0"
    cause = "is taken" if number == errno.EADDRINUSE else "is reserved by the system"
    airplay = ". On macOS, AirPlay Receiver takes it; turn that off in System Settings"
    return f"port {port} {cause}; choose another with --port{airplay * (port == _AIRPLAY_PORT)}"


def addresses(bound: socket.socket) -> list[str]:
    """The URLs by which it is reached; for 0.0.0.0, one on each of the machine's networks."""
    host, port = bound.getsockname()[:2]
    hosts = [host]
    if ipaddress.ip_address(host).is_unspecified:
        import psutil

        own = (each for links in psutil.net_if_addrs().values() for each in links)
        hosts = [each.address for each in own if each.family == bound.family]
    return [f"http://[{each}]:{port}" if ":" in each else f"http://{each}:{port}" for each in hosts]


def is_loopback(bound: socket.socket) -> bool:
    return ipaddress.ip_address(bound.getsockname()[0]).is_loopback


def in_background(say: Say) -> Say:
    """A terminal that is paused, as a click pauses Windows's, must hold up no answer."""
    lines, lost = queue.Queue[tuple[int, str]](_MOST_LINES_WAITING), 0

    def write() -> None:
        while True:
            skipped, line = lines.get()
            say(f"({skipped} lines left out)\n{line}" if skipped else line)

    def post(line: str) -> None:
        nonlocal lost
        try:
            lines.put_nowait((lost, line))
            lost = 0
        except queue.Full:
            lost += 1

    threading.Thread(target=write, name="terminal", daemon=True).start()
    return post


class HttpServer:
    def __init__(self, app: ASGIApp, bound: socket.socket) -> None:
        self._listener = Listener(bound, MOST_CONNECTIONS)
        config = uvicorn.Config(
            self._listener.watch(app),
            lifespan="off",
            log_config=None,
            log_level="error",
            access_log=False,
            server_header=False,
            proxy_headers=False,
            ws="none",
            timeout_graceful_shutdown=_GRACE_S,
        )
        self._server = uvicorn.Server(config)

    def run(self) -> None:
        """Until a signal, or `stop`."""
        (log := logging.getLogger("uvicorn.error")).addFilter(self._is_before_the_end)
        try:
            # Windows's default loop would not call the listener's `accept`.
            with self._listener, asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
                runner.run(self._serve())
        finally:
            log.removeFilter(self._is_before_the_end)

    def stop(self) -> None:
        self._server.should_exit = True

    async def _serve(self) -> None:
        expiry = asyncio.create_task(self._listener.expire())
        try:
            await self._server.serve([self._listener])
        finally:
            expiry.cancel()

    def _is_before_the_end(self, _: logging.LogRecord) -> bool:
        """uvicorn cancels what outlasts the grace, and would log a traceback for each."""
        return not self._server.should_exit
