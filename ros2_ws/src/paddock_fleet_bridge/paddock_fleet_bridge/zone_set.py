"""The temporary zones that the server last named, each until its end by the vehicle's own clock."""

import math

from paddock_core.site.route import TemporaryZone
from paddock_fleet_protocol.definition import Zones

# No message is overtaken for longer. After that, a lower number is of a server that began afresh.
_OVERTAKEN_S = 30.0


class ZoneSet:
    def __init__(self) -> None:
        self.seq: int | None = None
        self._heard_s, self._next_end_s = -math.inf, math.inf
        self._ends: list[tuple[TemporaryZone, float]] = []
        self._zones: tuple[TemporaryZone, ...] = ()

    def hear(self, zones: Zones, now_s: float) -> bool:
        """False if a later set has overtaken it."""
        if zones.zones_seq < (self.seq or 0) and now_s - self._heard_s < _OVERTAKEN_S:
            return False
        self.seq, self._heard_s, self._next_end_s, self._ends = zones.zones_seq, now_s, now_s, []
        for zone in zones.zones:
            lats, lons = zip(*zone.ring, strict=True)
            limit_mps = zone.limit_mps if zone.kind == "slow" else None
            self._ends.append((TemporaryZone(lats, lons, limit_mps or 0.0), now_s + zone.left_s))
        return True

    def in_force(self, now_s: float) -> tuple[TemporaryZone, ...]:
        if now_s >= self._next_end_s:
            self._ends = [(zone, end_s) for zone, end_s in self._ends if end_s > now_s]
            self._next_end_s = min((end_s for _, end_s in self._ends), default=math.inf)
            if (zones := tuple(zone for zone, _ in self._ends)) != self._zones:
                self._zones = zones
        return self._zones
