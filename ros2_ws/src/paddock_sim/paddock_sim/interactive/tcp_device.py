"""A loopback TCP port in the place of the tablet's serial port, for an app under development."""

import selectors
import socket
import threading
from collections.abc import Callable
from contextlib import suppress

from paddock_core.errors import os_errors_as
from paddock_core.signals import Health
from paddock_ros.channels import Priority, Write

MAX_BACKLOG_BYTES = 1_000_000
_POLL_S = 0.05
_READ_BYTES = 4096


def listen_on_loopback(port: int) -> socket.socket:
    with os_errors_as(f"cannot listen on 127.0.0.1:{port}"):
        return socket.create_server(("127.0.0.1", port))


class TcpDevice:
    """As `SerialDevice`. It has one app at a time: a new connection takes the last one's place."""

    def __init__(
        self,
        listener: socket.socket,
        on_state: Callable[[Health], None],
        on_data: Callable[[bytes], None],
    ) -> None:
        self._listener, self._on_state, self._on_data = listener, on_state, on_data
        self._selector, self._lock = selectors.DefaultSelector(), threading.Lock()
        self._app: socket.socket | None = None
        self._backlog = bytearray()

    def serve(self, stop: threading.Event) -> None:
        with self._selector:
            self._selector.register(self._listener, selectors.EVENT_READ)
            while not stop.is_set():
                ready = [key.fileobj for key, _ in self._selector.select(_POLL_S)]
                if self._app in ready:
                    self._read()
                elif self._listener in ready:
                    self._accept()
                with self._lock:
                    self._flush()
                if len(self._backlog) > MAX_BACKLOG_BYTES:
                    self._hang_up("the app has stopped reading")
            self._hang_up("the simulation has ended")

    def write(self, write: Write) -> None:
        with self._lock:
            if self._app and not (write.priority is Priority.PERISHABLE and self._backlog):
                self._backlog += write.data
                self._flush()

    def _accept(self) -> None:
        self._hang_up("another app has connected")
        with suppress(ConnectionError):
            app, _ = self._listener.accept()
            app.setblocking(False)
            self._selector.register(app, selectors.EVENT_READ)
            self._app = app
            self._on_state(Health(True))

    def _read(self) -> None:
        data = b""
        with suppress(OSError):
            data = self._app.recv(_READ_BYTES) if self._app else b""
        if data:
            self._on_data(data)
        else:
            self._hang_up("the app has gone")

    def _flush(self) -> None:
        # A full buffer is tried again, and the next read tells of a connection that is lost.
        with suppress(OSError):
            if self._app and self._backlog:
                del self._backlog[: self._app.send(self._backlog)]

    def _hang_up(self, reason: str) -> None:
        with self._lock:
            app, self._app = self._app, None
            self._backlog.clear()
        if app:
            self._selector.unregister(app)
            app.close()
            self._on_state(Health(False, reason))
