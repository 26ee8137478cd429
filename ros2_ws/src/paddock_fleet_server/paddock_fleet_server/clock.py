"""The one place where the server reads the time."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from paddock_fleet_server.domain.records import Now


def _machines() -> Now:
    return Now(time.monotonic(), time.time_ns() // 1_000_000)


now: Callable[[], Now] = _machines


@contextmanager
def replaced(source: Callable[[], Now]) -> Iterator[None]:
    """For a simulated day. It holds for every server of this process."""
    global now
    before, now = now, source
    try:
        yield
    finally:
        now = before
