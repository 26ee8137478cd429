"""Notices a broker that swallows what the server publishes, of which MQTT 3.1.1 gives no sign."""

from collections.abc import Iterable

from paddock_fleet_server.domain.servers.other_servers import BEACON_PERIOD_S

_BEATS_TO_WAIT = 2


class BeaconCheck:
    """The server subscribes to its own beacons. It counts beats, as it may itself have stalled."""

    def __init__(self, facilities: Iterable[str]) -> None:
        self._missed = dict.fromkeys(facilities, 0)
        self._beat_at_s: float | None = None
        self.untried = set(self._missed)  # no beacon of these has returned, and none is overdue
        self.swallowed: set[str] = set()

    def hear(self, facility: str) -> None:
        if facility in self._missed:
            self._missed[facility] = 0
        self.untried.discard(facility)
        self.swallowed.discard(facility)

    def tick(self, now_s: float) -> None:
        """Call it only while beacons go out."""
        if self._beat_at_s is not None and now_s < self._beat_at_s:
            return
        self._beat_at_s = now_s + BEACON_PERIOD_S
        for facility in self._missed:
            self._missed[facility] += 1
            if self._missed[facility] > _BEATS_TO_WAIT:
                self.untried.discard(facility)
                self.swallowed.add(facility)

    def relinked(self) -> None:
        self._missed = dict.fromkeys(self._missed, 0)
