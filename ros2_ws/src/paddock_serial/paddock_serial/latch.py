"""The emergency stops, latched per source, and the release of the board's own latch."""

from paddock_core.signals import Stop, Stops

BOARD_STOP = Stop("board", "the motor board is latched; send RESET")
SWITCH_STOP = Stop("switch", "the board's enable switch was turned off; turn it on, then RESET")
# A latched board complains about V within 0.5 s, so a second of telemetry proves a release.
_LINES_TO_CONFIRM = 40
_RELEASE_TRIES = 5


class StopLatch:
    def __init__(self) -> None:
        self._by_source: dict[str, Stop] = {}
        self._unconfirmed_lines = 0
        self._tries_left = 0

    @property
    def stops(self) -> Stops:
        return Stops(tuple(self._by_source.values()))

    @property
    def local_stops(self) -> Stops:
        return Stops(tuple(stop for stop in self._by_source.values() if stop.local))

    @property
    def stopped(self) -> bool:
        return bool(self._by_source)

    def add(self, stop: Stop) -> bool:
        """Latch a stop, and say whether its source is new. The first reason stays."""
        new = stop.source not in self._by_source
        self._by_source.setdefault(stop.source, stop)
        self._unconfirmed_lines = 0
        return new

    def clear(self, local: bool) -> bool:
        """Clear the local stops or the remote ones, and say whether there were any."""
        kept = {source: stop for source, stop in self._by_source.items() if stop.local != local}
        changed, self._by_source = kept != self._by_source, kept
        if changed and not kept:
            self._unconfirmed_lines, self._tries_left = _LINES_TO_CONFIRM, _RELEASE_TRIES
        return changed

    def count_telemetry(self) -> None:
        # Lines are counted and not seconds, so that an R into a dead port is still owed later.
        self._unconfirmed_lines = max(self._unconfirmed_lines - 1, 0)

    def retry_release(self) -> bool:
        """The board says that it is latched. Is that only because our R was lost, or is late?"""
        if not self._unconfirmed_lines or not self._tries_left:
            return False
        self._unconfirmed_lines = _LINES_TO_CONFIRM
        self._tries_left -= 1
        return True
