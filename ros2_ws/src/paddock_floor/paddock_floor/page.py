"""Serves the technician's page, which shows the floor and changes nothing."""

import errno
import logging
import threading
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from importlib.resources import files
from socketserver import ThreadingTCPServer

import msgspec

from paddock_core.errors import InputError
from paddock_core.network import is_loopback
from paddock_core.site.floor import FloorStatus

_LOG = logging.getLogger(__name__)
_FILES = {
    "/": ("index.html", "text/html"),
    "/floor.css": ("floor.css", "text/css"),
    "/floor.js": ("floor.js", "text/javascript"),
    "/words.js": ("words.js", "text/javascript"),
}
_POLICY = "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'"


class FloorPage(ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True
    timeout = 0.1

    def __init__(self, host: str, port: int) -> None:
        super().__init__((host, port), _Request)
        self.status: FloorStatus | None = None
        self.private = is_loopback(self.socket.getsockname()[0])

    @staticmethod
    def open(host: str, port: int) -> "FloorPage":
        """A page is not worth a robot that does not start, so a taken port gives way to any."""
        try:
            return FloorPage(host or "127.0.0.1", port)
        except (OSError, TypeError) as error:
            if not (port and isinstance(error, OSError) and error.errno == errno.EADDRINUSE):
                where = f"floor.page_host {host!r}, floor.page_port {port}"
                raise InputError(f"cannot serve the floor's page on {where}: {error}") from None
        _LOG.warning("floor.page_port %d is in use, so the floor's page takes another", port)
        return FloorPage.open(host, 0)

    @property
    def url(self) -> str:
        host, port = self.socket.getsockname()
        return f"http://{host}:{port}/"

    def show(self, status: FloorStatus) -> None:
        self.status = status

    def serve(self, stop: threading.Event) -> None:
        with self:
            while not stop.is_set():
                self.handle_request()


class _Request(BaseHTTPRequestHandler):
    server: FloorPage
    timeout = 5

    def handle(self) -> None:
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self) -> None:
        path = self.path.partition("?")[0]
        if self.server.private and not is_loopback(self.headers.get("Host", "").rsplit(":", 1)[0]):
            # Else any web site could read the page, by pointing its own name at 127.0.0.1.
            self.send_error(HTTPStatus.FORBIDDEN, "Open this page as localhost")
        elif path in _FILES:
            name, kind = _FILES[path]
            self._reply((files("paddock_floor") / "web" / name).read_bytes(), kind)
        elif path != "/status.json":
            self.send_error(HTTPStatus.NOT_FOUND)
        elif self.server.status is None:
            self.send_error(HTTPStatus.SERVICE_UNAVAILABLE, "The floor layer is starting")
        else:
            self._reply(msgspec.json.encode(self.server.status), "application/json")

    def log_message(self, *_: object) -> None:
        """The page asks once a second, which would fill the robot's log."""

    def _reply(self, body: bytes, kind: str) -> None:
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Content-Security-Policy", _POLICY)
        self.send_header("X-Content-Type-Options", "nosniff")
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(body)
