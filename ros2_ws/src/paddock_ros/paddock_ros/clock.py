"""The time on a ROS graph. Stamps look like wall time, and never step when that is set."""

import fcntl
import os
import struct
import time
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote

_STORED = struct.Struct("d")
_simulated: list[Callable[[], float]] = []


def _wall_at_boot_s() -> float:
    """The best of three readings: the process may be held up between the two clocks."""
    return max(time.time() - time.monotonic() for _ in range(3))


def _shared_epoch_s() -> float:
    """That of the domain's running nodes on this machine, or the wall's if there are none.

    A Pi has no clock of its own, so its wall clock is set just while the nodes start.
    """
    domain = quote(os.environ.get("ROS_DOMAIN_ID") or "0", safe="")
    file = Path("/dev/shm", f"paddock-epoch-{os.getuid()}-{domain}")
    # It stays open, and so locked, until the process ends.
    descriptor = os.open(file, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        pass
    else:
        os.pwrite(descriptor, _STORED.pack(_wall_at_boot_s()), 0)
    fcntl.flock(descriptor, fcntl.LOCK_SH)
    return float(*_STORED.unpack(os.pread(descriptor, _STORED.size, 0)))


_EPOCH_S = _shared_epoch_s()


def now_s() -> float:
    return _simulated[0]() if _simulated else _EPOCH_S + time.monotonic()


def wall_ahead_s() -> float:
    """How far the wall clock has been set forward since the first of the nodes started."""
    return 0.0 if _simulated else round(_wall_at_boot_s() - _EPOCH_S, 3)


def follow(source: Callable[[], float]) -> None:
    """From now on, this process's time is a simulator's."""
    _simulated[:] = [source]
