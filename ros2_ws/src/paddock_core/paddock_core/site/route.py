"""What the fleet bridge, the route mission and the satellite receiver tell each other."""

from dataclasses import dataclass
from enum import Enum

from paddock_core.signals import Stop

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


@dataclass(frozen=True, slots=True)
class RouteOrders:
    course: str = ""
    speed_reduction_pct: float = 0.0
    released: bool = False


class RoutePhase(Enum):
    IDLE = "IDLE"
    HELD = "HELD"
    DRIVING = "DRIVING"
    WAITING = "WAITING"
    FINISHED = "FINISHED"
    FAILED = "FAILED"


@dataclass(frozen=True, slots=True)
class RouteState:
    phase: RoutePhase = RoutePhase.IDLE
    detail: str = ""
    course: str = ""
    station_m: float | None = None
    hole: int | None = None
    in_waiting_zone: bool = False


@dataclass(frozen=True, slots=True)
class GapAhead:
    """`verdict` is `ahead`, `none` or `unknown`, which is no proof of a clear path."""

    verdict: str = "unknown"
    leader: str = ""
    gap_m: float | None = None
