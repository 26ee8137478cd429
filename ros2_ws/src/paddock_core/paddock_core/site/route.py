"""What the fleet bridge, the route mission and the satellite receiver tell each other."""

import zlib
from dataclasses import dataclass
from enum import Enum

from paddock_core.signals import Stop
from paddock_core.site.way import Way

BOOTED = Stop("fleet", "a vehicle in a fleet boots halted")
PLACE = "place"
"""The source of the stop of a vehicle that no longer knows its place. `resume` clears it."""


@dataclass(frozen=True, slots=True)
class Fix:
    """Of the rear axle. `point` is latitude and longitude, or None if the receiver has no fix.

    `deviation_m` is the greater of the standard deviations east and north, if the driver gives any.
    """

    stamp_s: float
    point: tuple[float, float] | None
    deviation_m: float | None = None


@dataclass(frozen=True, slots=True)
class Heading:
    """In the convention of `route.heading`. `yaw` is None if the receiver does not know it."""

    stamp_s: float
    yaw: float | None


def map_crc(text: str) -> int:
    return zlib.crc32(text.encode())


@dataclass(frozen=True, slots=True)
class WayOrder:
    """The map travels on another topic, so `map_crc` names it. The vehicle is about `near_m` on."""

    id: str
    map_crc: int
    legs: Way
    near_m: float


@dataclass(frozen=True, slots=True)
class TemporaryZone:
    """An area by its corners. It is closed if `limit_mps` is 0."""

    lats: tuple[float, ...]
    lons: tuple[float, ...]
    limit_mps: float


@dataclass(frozen=True, slots=True)
class RouteOrders:
    """With a course or a way, never both. `halting` asks for a standstill, to change the way."""

    course: str = ""
    speed_reduction_pct: float = 0.0
    released: bool = False
    way: WayOrder | None = None
    zones: tuple[TemporaryZone, ...] = ()
    paused: bool = False
    halting: bool = False

    @property
    def task(self) -> tuple[str, str]:
        """What is to be driven: the way's id and the course, of which one at most is not empty."""
        return (self.way.id, "") if self.way else ("", self.course)


class RoutePhase(Enum):
    IDLE = "IDLE"
    HELD = "HELD"
    DRIVING = "DRIVING"
    WAITING = "WAITING"
    FINISHED = "FINISHED"
    FAILED = "FAILED"


class Hold(Enum):
    """Why a vehicle that could drive brakes or stands."""

    NONE = "NONE"
    PAUSED = "PAUSED"
    NEW_WAY = "NEW_WAY"
    CLOSED_ROAD = "CLOSED_ROAD"
    OPEN_ROAD = "OPEN_ROAD"  # the closed zone has ended, or the vehicle is in it: it may `proceed`
    GIVING_WAY = "GIVING_WAY"


@dataclass(frozen=True, slots=True)
class RouteState:
    """On a `way`, `course` and `station_m` are those of the leg that the vehicle is on."""

    phase: RoutePhase = RoutePhase.IDLE
    detail: str = ""
    course: str = ""
    station_m: float | None = None
    hole: int | None = None
    in_waiting_zone: bool = False
    hold: Hold = Hold.NONE
    way: str = ""
    way_leg: int | None = None
    way_m: float | None = None

    @property
    def task(self) -> tuple[str, str]:
        """As `RouteOrders.task`."""
        return (self.way, "") if self.way else ("", self.course)


@dataclass(frozen=True, slots=True)
class GapAhead:
    """`verdict` is `ahead`, `none` or `unknown`, which is no proof of a clear path."""

    verdict: str = "unknown"
    leader: str = ""
    gap_m: float | None = None
    leader_speed_mps: float | None = None
