"""The course or way that one vehicle is to drive, and what the zones ask of it there."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from paddock_core.site.site_map import SpeedZone, Stretch
from paddock_core.site.way import overlaps
from paddock_fleet_protocol.vda5050.restrictions import Restrictions
from paddock_fleet_server.domain.carts.followed_way import FollowedWay
from paddock_fleet_server.domain.day.zones import Zones
from paddock_fleet_server.domain.records import CommandRecord

_Zone = TypeVar("_Zone", Stretch, SpeedZone)


@dataclass(eq=False, slots=True)
class Wish:
    """Of a `set_course` or a `set_way` that has gone out."""

    command: CommandRecord
    way: FollowedWay | None = None
    _zones_seq: int | None = None
    _zones: Restrictions = field(default_factory=Restrictions)

    @property
    def name(self) -> str | None:
        """Of the course, or the way's id. None if the vehicle is to drive nothing."""
        name: str | None = self.command.args.get("course") or self.command.args.get("way_id")
        return name

    def restrictions(self, zones: Zones) -> Restrictions:
        if self._zones_seq != zones.seq:
            slow, closed = self._along(zones.slow), self._along(zones.closed)
            self._zones_seq, self._zones = zones.seq, Restrictions(slow, closed)
        return replace(self._zones, until_m=self.way.until_m) if self.way else self._zones

    def _along(self, by_course: Mapping[str, Sequence[_Zone]]) -> tuple[_Zone, ...]:
        if (way := self.way) is None:
            return tuple(by_course.get(self.name or "", ()))
        at_m = way.line.station_m
        return tuple(
            replace(zone, from_m=at_m(index, from_m), to_m=at_m(index, to_m))
            for index, leg in enumerate(way.line.way)
            for zone in by_course.get(leg.course, ())
            for from_m, to_m in overlaps(leg, way.site.courses[leg.course].line, zone)
        )
