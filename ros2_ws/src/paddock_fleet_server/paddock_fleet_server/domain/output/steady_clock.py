"""The time of day for what cannot be undone, such as deleting by age and numbering by time."""

from paddock_fleet_server.domain.records import Now

TRUSTED_AFTER_S = 6 * 3600.0
_STEP_MS = 60_000  # less is an ordinary correction
_RESTART_MS = 3_600_000  # less is an ordinary pause between two runs


class SteadyClock:
    """Follows a step forwards only once it has lasted. `last_ms` is the last run's last reading."""

    def __init__(self, last_ms: int | None = None) -> None:
        self._last_ms = last_ms
        self._offset_ms: int | None = None  # from the monotonic clock
        self._doubted_since_s = 0.0
        self.ahead_ms = 0  # by how much the wall clock is, while it is doubted

    def read_ms(self, now: Now) -> int:
        running_ms = round(1000 * now.s)
        if self._offset_ms is None:
            last_ms = self._last_ms
            follows = last_ms is None or now.wall_ms - last_ms <= _RESTART_MS
            self._offset_ms = (now.wall_ms if follows else last_ms or 0) - running_ms
        ahead_ms = now.wall_ms - running_ms - self._offset_ms
        if ahead_ms > self.ahead_ms + _STEP_MS:
            self._doubted_since_s = now.s
        if ahead_ms <= _STEP_MS or now.s - self._doubted_since_s >= TRUSTED_AFTER_S:
            self._offset_ms, ahead_ms = self._offset_ms + ahead_ms, 0
        self.ahead_ms = ahead_ms
        return now.wall_ms - ahead_ms
