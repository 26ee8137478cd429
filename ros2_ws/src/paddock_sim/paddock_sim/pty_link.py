"""A pseudo-terminal that stands in for a serial port, under a name of the caller's choice."""

import fcntl
import os
import sys
import termios
import time
import tty
from contextlib import AbstractContextManager
from pathlib import Path

from paddock_core.errors import InputError
from paddock_core.settings.devices import AUTO

STALE_AFTER_S = 1.0
READ_BYTES = 4096


class PtyLink(AbstractContextManager["PtyLink"]):
    """Our end of a raw pty whose device is symlinked at `link`. Nothing here ever blocks.

    Output that nobody has read for a second is dropped, as a wire would lose it, and counted in
    `dropped_bytes`.
    """

    def __init__(self, link: Path) -> None:
        if str(link).lower() == AUTO:
            raise InputError("a simulated board needs a path as its serial.port, and not auto")
        self.link = link
        self.dropped_bytes = 0
        self.open()

    def open(self) -> None:
        """After `close`, this brings the port back."""
        # The device stays open here too. Otherwise our end would fail whenever no client has it.
        self._ours, self._theirs = os.openpty()
        self._device = Path(os.ttyname(self._theirs))
        self._closed = False
        self._caught_up_s = time.monotonic()
        tty.setraw(self._theirs)
        os.set_blocking(self._ours, False)
        os.set_blocking(self._theirs, False)
        try:
            self._publish()
        except InputError:
            self._close_pty()
            raise

    def __exit__(self, *_: object) -> None:
        self.close()

    def fileno(self) -> int:
        return self._ours

    def read(self) -> bytes:
        """Some or all of what the client has sent, or nothing."""
        return _read_waiting(self._ours)

    def write(self, data: bytes) -> None:
        self._drop_stale_output()
        try:
            self.dropped_bytes += len(data) - os.write(self._ours, data)
        except BlockingIOError:
            self.dropped_bytes += len(data)

    def close(self) -> None:
        if self._closed:
            return
        if self.link.is_symlink() and self.link.readlink() == self._device:
            self.link.unlink()
        self._close_pty()

    def _close_pty(self) -> None:
        self._closed = True
        os.close(self._ours)
        os.close(self._theirs)

    def _publish(self) -> None:
        try:
            if self._link_is_stale():
                self.link.unlink()
            self.link.symlink_to(self._device)
        except FileExistsError:
            raise InputError(
                f"{self.link} exists and is not a stale link; stop what uses it, or choose "
                "another path"
            ) from None
        except OSError as error:
            raise InputError(f"cannot make the link {self.link}: {error.strerror}") from None

    def _link_is_stale(self) -> bool:
        if not self.link.is_symlink():
            return False
        target = self.link.readlink()
        if not self.link.exists() or target == self._device:
            return True
        # Pty numbers are reused, so a dead owner's link may lead to a stranger's newer terminal.
        is_pty = target.parent == self._device.parent
        return is_pty and target.stat().st_ctime_ns > self.link.lstat().st_mtime_ns

    def _drop_stale_output(self) -> None:
        now_s = time.monotonic()
        if _unread_bytes(self._theirs):
            if now_s - self._caught_up_s < STALE_AFTER_S:
                return
            while stale := _read_waiting(self._theirs):
                self.dropped_bytes += len(stale)
        self._caught_up_s = now_s


def _read_waiting(descriptor: int) -> bytes:
    try:
        return os.read(descriptor, READ_BYTES)
    except BlockingIOError:
        return b""


def _unread_bytes(descriptor: int) -> int:
    return int.from_bytes(fcntl.ioctl(descriptor, termios.FIONREAD, bytes(4)), sys.byteorder)
