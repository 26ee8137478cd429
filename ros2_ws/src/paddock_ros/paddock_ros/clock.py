"""The time on a ROS graph. Stamps look like wall time, and never step when that is set."""

import atexit
import errno
import os
import re
import secrets
import socket
import time
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote

_simulated: list[Callable[[], float]] = []


def _wall_at_boot_s() -> float:
    """The best of three readings: the process may be held up between the two clocks."""
    return max(time.time() - time.monotonic() for _ in range(3))


def _shared_epoch_s(holder: socket.socket) -> float:
    """That of the domain's running nodes on this machine, or the wall's if there are none.

    A Pi has no clock of its own, so its wall clock is set just while the nodes start. Each process
    shows the epoch in the name of an abstract socket. Unlike a file, that needs no permission, is
    the same for all users, outlasts a logout, and ends with the process.
    """
    prefix = f"paddock-epoch/{quote(os.environ.get('ROS_DOMAIN_ID') or '0', safe='')}/"
    with socket.socket(socket.AF_UNIX) as turn:
        while not _bind(turn, f"{prefix}turn"):
            time.sleep(0.005)
        names = Path("/proc/net/unix").read_text("latin-1")
        shown = re.search(rf"@{re.escape(prefix)}(-?[0-9.]+)/", names)
        epoch = shown[1] if shown else f"{_wall_at_boot_s():.6f}"
        holder.bind(f"\0{prefix}{epoch}/{secrets.token_hex(8)}")
    return float(epoch)


def _bind(lock: socket.socket, name: str) -> bool:
    try:
        lock.bind(f"\0{name}")
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            raise
        return False
    return True


_HOLDER = socket.socket(socket.AF_UNIX)
atexit.register(_HOLDER.close)
_EPOCH_S = _shared_epoch_s(_HOLDER)


def now_s() -> float:
    return _simulated[0]() if _simulated else _EPOCH_S + time.monotonic()


def wall_ahead_s() -> float:
    """How far the wall clock has been set forward since the first of the nodes started."""
    return 0.0 if _simulated else round(_wall_at_boot_s() - _EPOCH_S, 3)


def follow(source: Callable[[], float]) -> None:
    """From now on, this process's time is a simulator's."""
    _simulated[:] = [source]
