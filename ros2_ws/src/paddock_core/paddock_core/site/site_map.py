"""A facility's map in metres: its courses, with their holes, speed zones and waiting zones."""

from collections.abc import Mapping
from dataclasses import dataclass

from paddock_core.geometry import Point
from paddock_core.site.centreline import Centreline
from paddock_core.site.geodesy import LocalFrame


@dataclass(frozen=True, slots=True)
class Stretch:
    from_m: float
    to_m: float

    def holds(self, station_m: float) -> bool:
        return self.from_m <= station_m < self.to_m


@dataclass(frozen=True, slots=True)
class Hole(Stretch):
    number: int


@dataclass(frozen=True, slots=True)
class SpeedZone(Stretch):
    limit_mps: float


@dataclass(frozen=True, slots=True)
class Course:
    name: str
    line: Centreline
    holes: tuple[Hole, ...] = ()
    speed_zones: tuple[SpeedZone, ...] = ()
    waiting_zones: tuple[Stretch, ...] = ()

    def hole_at(self, station_m: float) -> int | None:
        return next((hole.number for hole in self.holes if hole.holds(station_m)), None)


@dataclass(frozen=True, slots=True, kw_only=True)
class Destination:
    """A `stop` or a `charger`. Carts wait at a stop that is `home`."""

    name: str
    kind: str
    home: bool
    point: Point


@dataclass(frozen=True, slots=True)
class SiteMap:
    name: str
    frame: LocalFrame
    courses: Mapping[str, Course]
    destinations: tuple[Destination, ...] = ()
