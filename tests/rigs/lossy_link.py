"""A pty that behaves as a poor Bluetooth link does: it is slow, spoils bytes and drops out."""

import os
import re
import time
from contextlib import suppress
from pathlib import Path

from paddock_sim.pty_link import PtyLink

BLUETOOTH_BYTES_PER_S = 11_520
"""115,200 bit/s, the usual speed of a Bluetooth serial module."""
_PACKET_S = 0.005
_BASE64 = re.compile(rb"[A-Za-z0-9+/]{20}")


class LossyLink:
    """What it has not carried yet waits in the kernel's buffer, as it does on a real port."""

    def __init__(self, link: Path, bytes_per_s: float = BLUETOOTH_BYTES_PER_S) -> None:
        self._pty, self._bytes_per_s = PtyLink(link), bytes_per_s
        self._read_s = time.monotonic()
        self._spoil = False

    def read(self) -> bytes:
        """Takes the time of one packet, and gives what has crossed since the last call."""
        time.sleep(_PACKET_S)
        before_s, self._read_s = self._read_s, time.monotonic()
        data = bytearray()
        with suppress(BlockingIOError):
            data += os.read(self._pty.fileno(), int((self._read_s - before_s) * self._bytes_per_s))
        if self._spoil and (found := _BASE64.search(data)):
            place, self._spoil = found.start() + 10, False
            data[place] = ord("B" if data[place] == ord("A") else "A")
        return bytes(data)

    def write(self, data: bytes) -> None:
        os.write(self._pty.fileno(), data)

    def spoil_a_chunk(self) -> None:
        """Changes one letter of base64 to another, which only the CRC can show."""
        self._spoil = True

    def drop_out(self) -> None:
        """The device goes, with all that it held, and a new one takes its name."""
        self._pty.close()
        self._pty = PtyLink(self._pty.link)

    def close(self) -> None:
        self._pty.close()
