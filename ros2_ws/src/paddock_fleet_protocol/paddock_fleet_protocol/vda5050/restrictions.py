"""What temporary zones and a queue ask of an order that is released a stretch at a time."""

import math
from dataclasses import dataclass

from paddock_core.site.centreline import Centreline
from paddock_core.site.site_map import SpeedZone, Stretch

# A node is the rear axle's place, and the vehicle's nose must stay outside too.
_SHORT_OF_CLOSED_M = 3.0
_WALKING_MPS = 1.0


@dataclass(frozen=True, slots=True)
class Restrictions:
    """In the stations of the order's course."""

    slow: tuple[SpeedZone, ...] = ()
    closed: tuple[Stretch, ...] = ()
    until_m: float = math.inf


class Restrictor:
    """`waits` is set at a closed road. Only `proceed` clears it once the vehicle stands there."""

    def __init__(self, line: Centreline, restrictions: Restrictions) -> None:
        self._line, self._now = line, restrictions
        self._slow = set(restrictions.slow)  # with those that have ended since it last stood
        self._leaving: Stretch | None = None
        self.waits = False

    def update(self, restrictions: Restrictions, stands: bool, at_boundary: bool) -> None:
        self._now = restrictions
        self._slow = {*restrictions.slow, *(() if stands or at_boundary else self._slow)}
        self.waits &= stands

    def free_m(self, station_m: float) -> float:
        """How far the base may go on from there."""
        return (
            0.0 if self.waits else min(self._now.until_m - station_m, self.to_closed_m(station_m))
        )

    def to_closed_m(self, station_m: float) -> float:
        if self._leaving is not None and not self._leaving.holds(station_m):
            self._leaving = None
        ahead_m = (
            0.0 if each.holds(station_m) else self._line.ahead_m(station_m, each.from_m)
            for each in self._now.closed
            if each != self._leaving
        )
        return min((m for m in ahead_m if m >= 0), default=math.inf) - _SHORT_OF_CLOSED_M

    def proceed(self, station_m: float) -> bool:
        """Past a road that is open again, or out of a closed zone that it stands in."""
        if not self.may_proceed(station_m):
            return False
        self._leaving = next((each for each in self._now.closed if each.holds(station_m)), None)
        self.waits = False
        return True

    def may_proceed(self, station_m: float) -> bool:
        inside = any(each.holds(station_m) for each in self._now.closed)
        return self.waits and (inside or self.to_closed_m(station_m) >= _SHORT_OF_CLOSED_M)

    def limit_mps(self, station_m: float, length_m: float) -> float:
        """For an edge, by the slowest zone that it touches."""
        line = self._line
        limits_mps = [
            zone.limit_mps
            for zone in self._slow
            if zone.holds(station_m) or 0 <= line.ahead_m(station_m, zone.from_m) < length_m
        ]
        if any(each.holds(station_m) for each in self._now.closed):
            limits_mps.append(_WALKING_MPS)
        return min(limits_mps, default=math.inf)
