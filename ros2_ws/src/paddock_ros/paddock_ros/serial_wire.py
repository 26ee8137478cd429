"""The bytes of an open serial port: through its descriptor, or on Windows through pyserial."""

import os
import re
import select
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from serial import Serial

_termios: ModuleType | None = None
with suppress(ImportError):
    _termios = import_module("termios")

PORT_ERRORS: tuple[type[Exception], ...] = (OSError, _termios.error) if _termios else (OSError,)
WAKE_S = 0.05
_READ_BYTES = 4096
_STUCK_S = 0.5


class Wire(Protocol):
    def receive(self, sending: bool = False) -> bytes:
        """What comes within `WAKE_S`. If `sending`, it returns as soon as more can be sent."""

    def send(self, data: bytearray) -> int:
        """How many bytes were taken. Raises `BlockingIOError` if there is room for none."""

    def discard_unsent(self) -> None: ...


def is_com_port(path: str) -> bool:
    """Windows's name for a real port, which is no file."""
    return bool(re.fullmatch(r"(\\\\\.\\)?COM\d+", path, re.IGNORECASE))


@contextmanager
def opened(path: str, baud: int) -> Iterator[Wire]:
    with open_serial(path, baud) as port:
        yield _Descriptor(port) if _termios else _ComPort(port)


@contextmanager
def borrowed(path: str, baud: int) -> Iterator[Wire]:
    """Another program's port, perhaps, so the speed and mode that pyserial changes are put back."""
    if not _termios:
        with opened(path, baud) as wire:
            yield wire
        return
    flags = os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK  # type: ignore[attr-defined, unused-ignore]
    descriptor = os.open(path, flags)
    try:
        before = _termios.tcgetattr(descriptor)
        with opened(path, baud) as wire:
            try:
                yield wire
            finally:
                _termios.tcsetattr(descriptor, _termios.TCSANOW, before)
    finally:
        os.close(descriptor)


def open_serial(path: str, baud: int) -> "Serial":
    # Only here, so that a command with no port loads no driver.
    from serial import Serial

    port = Serial(baudrate=baud, timeout=WAKE_S, write_timeout=_STUCK_S, exclusive=True)
    # On the motor board's flashing port, RTS without DTR is a reset. Linux raises both at an
    # opening, and pyserial 3.5 sets DTR before RTS, so DTR has to stay up.
    port.port, port.rts = path, False
    port.open()
    return port


class _Descriptor:
    def __init__(self, port: "Serial") -> None:
        self._descriptor = port.fileno()
        self.discard_unsent = port.reset_output_buffer

    def receive(self, sending: bool = False) -> bytes:
        ours = [self._descriptor]
        if not select.select(ours, ours if sending else [], [], WAKE_S)[0]:
            return b""
        if not (data := os.read(self._descriptor, _READ_BYTES)):
            raise OSError("the other end has gone")
        return data

    def send(self, data: bytearray) -> int:
        return os.write(self._descriptor, data)


class _ComPort:
    """A write waits for the driver. pyserial 3.5 loses track of one that it leaves pending."""

    def __init__(self, port: "Serial") -> None:
        self._port = port
        self.discard_unsent = port.reset_output_buffer

    def receive(self, sending: bool = False) -> bytes:
        return self._port.read(self._port.in_waiting or 1)

    def send(self, data: bytearray) -> int:
        return self._port.write(bytes(data)) or 0
