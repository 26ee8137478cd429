"""Owns a real serial port: waits for it, survives its loss, and never blocks its user."""

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from paddock_core.signals import Health
from paddock_ros.channels import URGENT_REPEAT_S, Priority, Write
from paddock_ros.serial_wire import PORT_ERRORS, Wire, opened

MAX_BACKLOG_BYTES = 1_000_000
_RETRY_S = 0.25
_BITS_PER_BYTE = 10
_PTY_MASTERS = {"/dev/ptmx", "/dev/pts/ptmx"}


class SerialDevice:
    """The callbacks come from the thread that calls `serve`. Any thread may `write`.

    `path` may be a function that finds the motor board before each opening, or raises an `OSError`.
    """

    def __init__(
        self,
        path: str | Callable[[], str],
        baud: int,
        on_state: Callable[[Health], None],
        on_data: Callable[[bytes], None],
    ) -> None:
        self._path, self._baud = path, baud
        self._on_state, self._on_data = on_state, on_data
        self._lock = threading.Lock()
        self._wire: Wire | None = None
        self._backlog = bytearray()
        self._failure: OSError | None = None

    def serve(self, stop: threading.Event, on_close: bytes = b"") -> None:
        """Keep the port open until `stop` is set. `on_close` is the last thing written."""
        last_reason = ""
        while not stop.is_set():
            path = "the board's port"
            try:
                path = self._path() if callable(self._path) else self._path
                with opened(path, self._baud) as wire:
                    last_reason = ""
                    self._pump(wire, stop, on_close)
            except PORT_ERRORS as error:
                reason = f"{path}: {cause_of(error)}"
                if reason != last_reason:
                    self._on_state(Health(False, reason))
                last_reason = reason
                stop.wait(_RETRY_S)

    def write(self, write: Write) -> None:
        with self._lock:
            if self._wire is None:
                return
            try:
                if write.priority is Priority.URGENT:
                    self._write_urgently(self._wire, write.data)
                elif write.priority is Priority.NORMAL or not self._backlog:
                    self._backlog += write.data
                    self._flush(self._wire)
            except PORT_ERRORS as error:
                self._failure = OSError(*error.args)

    def _pump(self, wire: Wire, stop: threading.Event, on_close: bytes) -> None:
        self._wire, self._failure = wire, None
        try:
            self._on_state(Health(True))
            while not stop.is_set():
                data = wire.receive(sending=bool(self._backlog))
                if self._failure:
                    raise self._failure
                if self._backlog:
                    with self._lock:
                        self._flush(wire)
                if data:
                    self._on_data(data)
            with self._lock:
                self._wire = None
                if on_close:
                    self._write_urgently(wire, on_close)
        finally:
            with self._lock:
                self._wire = None
                self._backlog.clear()

    def _write_urgently(self, wire: Wire, data: bytes) -> None:
        # Flushing may cut a frame; the pause before the repeat is what lets the board recover.
        if self._backlog:
            wire.discard_unsent()
        self._backlog[:] = data
        self._flush(wire)
        time.sleep(URGENT_REPEAT_S + 2 * len(data) * _BITS_PER_BYTE / self._baud)
        self._backlog += data
        self._flush(wire)

    def _flush(self, wire: Wire) -> None:
        try:
            del self._backlog[: wire.send(self._backlog)]
        except BlockingIOError:
            if len(self._backlog) > MAX_BACKLOG_BYTES:
                raise OSError("the other end has stopped reading") from None


def usb_ports(vendor: int, product: int) -> list[str]:
    # Only here, as it loads the system's device libraries.
    from serial.tools import list_ports

    ports = list_ports.comports()
    return sorted(port.device for port in ports if (port.vid, port.pid) == (vendor, product))


def holders(path: str) -> list[str]:
    """The processes that have a device open. Most take no lock, and an opening disturbs them."""
    device, found = Path(path).resolve(), []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            files = _open_files(process)
            # An emulator keeps both ends of its pty open.
            far_end = device.parent.name == "pts" and files & _PTY_MASTERS
            if str(device) in files and not far_end:
                found.append(f"{(process / 'comm').read_text().strip()} (pid {process.name})")
    return found


def _open_files(process: Path) -> set[str]:
    files = set()
    for descriptor in (process / "fd").iterdir():
        with suppress(OSError):
            files.add(str(descriptor.readlink()))
    return files


def cause_of(error: Exception) -> str:
    match error.args:
        case (int(number), _) if "exclusively" in str(error):
            return f"another program has it open ({os.strerror(number)})"
        case (int(number), _):
            return os.strerror(number)
    return str(error)
