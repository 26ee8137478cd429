"""Serves the tablet page, and carries its lines over a WebSocket once it has paired."""

import asyncio
import errno
import logging
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from itertools import count
from pathlib import Path
from typing import Any

from websockets.asyncio.server import ServerConnection, serve
from websockets.datastructures import Headers
from websockets.exceptions import ConnectionClosed
from websockets.http11 import Request, Response

from paddock_core.errors import InputError
from paddock_core.host_names import is_own_name
from paddock_core.settings.devices import TabletSettings
from paddock_ros.channels import Channel
from paddock_tablet.links import PAGE_JOINED, PAGE_LEFT, PAGE_RECEIVED, PageBytes
from paddock_tablet.pairing import NEW_CODE, Gate, Pairing, load_pairing, pairing_file

MEDIA_TYPES = {
    ".css": "text/css; charset=utf-8",
    ".html": "text/html; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
}
_WEB = Path(__file__).parent / "web"
MAX_PAGES = 8
MAX_MESSAGE_BYTES = 16_384
MAX_UNSENT_MESSAGES = 500
UNPAIRED, FULL = 4401, 4429
"""Close codes. After the first, the page asks for the code; after any other it tries again."""
_PORTS_TRIED = 10
_REQUEST_WITHIN_S = 60.0
_PAIR_WITHIN_S = 10.0
_PING_S = 5.0
_PAIRING_READ_EVERY_S = 0.2

_log = logging.getLogger(__name__)
# The library logs a traceback for each caller that hangs up early, as browsers do all the time.
_library_log = logging.getLogger(f"{__name__}.websockets")
_library_log.setLevel(logging.CRITICAL)


def page_files() -> dict[str, bytes]:
    files = sorted(file for file in _WEB.iterdir() if file.suffix in MEDIA_TYPES)
    return {file.name: file.read_bytes() for file in files}


def listen(settings: TabletSettings) -> socket.socket:
    """On the first free port from `page_port` up, so that simulations can run side by side."""
    host, first = settings.page_host, settings.page_port
    if not host.strip():
        raise InputError("tablet.page_host is empty; use 127.0.0.1, or 0.0.0.0 for the network")
    for port in range(first, first + _PORTS_TRIED):
        try:
            return socket.create_server((host, port))
        except (OSError, TypeError) as error:
            if getattr(error, "errno", None) != errno.EADDRINUSE:
                raise InputError(f"tablet.page_host {host}, port {port}: {error}") from error
    raise InputError(f"ports {first} to {port} are busy; set tablet.page_port")


def address(listener: socket.socket) -> str:
    host, port = listener.getsockname()
    return f"http://{f'{socket.gethostname()}.local' if host == '0.0.0.0' else host}:{port}/"


class PageServer:
    """`feed` is called from the thread that runs `serve`. Any thread may `send`."""

    def __init__(
        self,
        listener: socket.socket,
        settings: TabletSettings,
        feed: Callable[[Channel[Any], Any], None],
    ) -> None:
        self._listener, self._settings, self._feed = listener, settings, feed
        self._files = page_files()
        self._gate = Gate()
        self._numbers = count(1)
        self._pages: dict[int, Callable[[bytes], object]] = {}

    def serve(self, stop: threading.Event) -> None:
        asyncio.run(self._serve(stop))

    def send(self, sent: PageBytes) -> None:
        if post := self._pages.get(sent.page):
            post(sent.data)

    async def _serve(self, stop: threading.Event) -> None:
        server = await serve(
            self._attend,
            sock=self._listener,
            process_request=self._answer,
            compression=None,
            max_size=MAX_MESSAGE_BYTES,
            open_timeout=_REQUEST_WITHIN_S,
            close_timeout=0.5,
            ping_interval=_PING_S,
            ping_timeout=_PING_S,
            server_header=None,
            logger=_library_log,
        )
        await asyncio.to_thread(stop.wait)
        server.close()
        # Browsers open connections ahead of need, and those must not hold up the node's end.
        with suppress(TimeoutError):
            await asyncio.wait_for(server.wait_closed(), 1.0)

    def _answer(self, connection: ServerConnection, request: Request) -> Response | None:
        name = request.path.partition("?")[0].removeprefix("/") or "index.html"
        hosts = request.headers.get_all("Host")
        if not all(is_own_name(host, self._settings.page_host) for host in hosts):
            text = "Open the car by its address or its .local name, or set tablet.page_host.\n"
            return connection.respond(HTTPStatus.FORBIDDEN, text)
        if name == "link":
            # Another site, open in a browser on this network, must not use up the guesses.
            origins = {origin.partition("://")[2] for origin in request.headers.get_all("Origin")}
            if origins <= set(request.headers.get_all("Host")):
                return None
            return connection.respond(HTTPStatus.FORBIDDEN, "Only the car's own page may link.\n")
        if name not in self._files:
            return connection.respond(HTTPStatus.NOT_FOUND, "There is no such file.\n")
        headers = {
            "Content-Type": MEDIA_TYPES[Path(name).suffix],
            "Content-Length": str(len(self._files[name])),
            # The rest of the policy is in the page, which the offline app shares.
            "Content-Security-Policy": "frame-ancestors 'none'",
            "X-Content-Type-Options": "nosniff",
            "Cache-Control": "no-cache",
            "Connection": "close",
        }
        return Response(HTTPStatus.OK, "OK", Headers(headers), self._files[name])

    async def _attend(self, connection: ServerConnection) -> None:
        with suppress(ConnectionClosed):
            if pairing := await self._admit(connection):
                await self._relay(connection, pairing)

    async def _admit(self, connection: ServerConnection) -> Pairing | None:
        try:
            first = await asyncio.wait_for(connection.recv(decode=False), _PAIR_WITHIN_S)
            # Read each time, so that a new code needs no restart.
            pairing = load_pairing(pairing_file(self._settings))
        except TimeoutError:
            return None
        except InputError:
            await connection.close(UNPAIRED, "the car has no code; run `paddock tablet code` on it")
            return None
        if refusal := self._gate.refusal(first.decode(errors="replace"), pairing, time.monotonic()):
            await connection.close(UNPAIRED, refusal)
        elif len(self._pages) >= MAX_PAGES:
            await connection.close(FULL, f"{MAX_PAGES} pages are connected already")
        else:
            await connection.send(f"PAIRED,{pairing.key}\n")
            return pairing
        return None

    def _still_holds(self, pairing: Pairing) -> bool:
        try:
            return load_pairing(pairing_file(self._settings)) == pairing
        except InputError:
            return False

    async def _relay(self, connection: ServerConnection, pairing: Pairing) -> None:
        page, loop, outbox = next(self._numbers), asyncio.get_running_loop(), asyncio.Queue[bytes]()

        def post(data: bytes) -> None:
            if outbox.qsize() < MAX_UNSENT_MESSAGES:
                outbox.put_nowait(data)
            elif not connection.transport.is_closing():
                _log.warning("a tablet page has stopped reading, and is dropped")
                connection.transport.abort()

        async def write() -> None:
            with suppress(ConnectionClosed):
                while True:
                    await connection.send(await outbox.get(), text=True)

        async def read() -> None:
            with suppress(ConnectionClosed):
                while True:
                    # The end of a message is the end of a line.
                    data = await connection.recv(decode=False) + b"\n"
                    self._feed(PAGE_RECEIVED, PageBytes(page, data))
                    # Messages that are waiting come without a pause, and would starve other pages.
                    await asyncio.sleep(0)

        self._pages[page] = lambda data: loop.call_soon_threadsafe(post, data)
        reader, writer = asyncio.create_task(read()), asyncio.create_task(write())
        try:
            self._feed(PAGE_JOINED, page)
            while not reader.done() and self._still_holds(pairing):
                await asyncio.wait([reader], timeout=_PAIRING_READ_EVERY_S)
        finally:
            reader.cancel()
            writer.cancel()
            self._feed(PAGE_LEFT, page)
            del self._pages[page]
        await connection.close(UNPAIRED, NEW_CODE)
