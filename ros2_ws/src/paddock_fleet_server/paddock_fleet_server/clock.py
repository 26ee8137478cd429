"""The one place where the server reads the time."""

import time

from paddock_fleet_server.domain.records import Now


def now() -> Now:
    return Now(time.monotonic(), time.time_ns() // 1_000_000)
