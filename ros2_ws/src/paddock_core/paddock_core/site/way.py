"""A way over a site's courses, as the server plans it and a cart drives it."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from paddock_core.errors import InputError
from paddock_core.geometry import Point, clamp
from paddock_core.site.centreline import Centreline
from paddock_core.site.site_map import Course, SiteMap, Stretch

JOIN_M = 1.0
"""Courses that come this near each other, the same way, are one road."""
MAX_LEGS = 500
# A cart is placed to a few centimetres, and stations travel rounded.
_GAP_M, _ROUNDING_M = 1.5 * JOIN_M, 0.05
# A step to the side is spread over this many times its size.
_BLEND = 5.0
_Zone = TypeVar("_Zone", bound=Stretch)


@dataclass(frozen=True, slots=True, order=True)
class Spot:
    course: str
    station_m: float


@dataclass(frozen=True, slots=True)
class Leg:
    """On a loop, `to_m` may count on past the seam, for one lap.

    Holes and waiting zones count only on a leg that `plays`. Speed zones always do.
    """

    course: str
    from_m: float
    to_m: float
    plays: bool = False

    @property
    def length_m(self) -> float:
        return self.to_m - self.from_m


Way = tuple[Leg, ...]


def length_m(way: Sequence[Leg]) -> float:
    return sum(leg.length_m for leg in way)


def overlaps(leg: Leg, line: Centreline, zone: Stretch) -> Iterator[tuple[float, float]]:
    """The parts of a zone that a leg drives through, in the leg's own stations."""
    for lap_m in (0.0, line.length_m) if line.loop else (0.0,):
        from_m, to_m = max(zone.from_m + lap_m, leg.from_m), min(zone.to_m + lap_m, leg.to_m)
        if from_m < to_m:
            yield from_m, to_m


class WayLine:
    """A way as one open `course`, with stations of its own."""

    def __init__(self, site: SiteMap, way: Sequence[Leg], name: str = "way") -> None:
        if not 0 < len(way) <= MAX_LEGS:
            raise InputError(f"a way has 1 to {MAX_LEGS} legs, not {len(way)}")
        self.way = tuple(way)
        self._courses = [_course_of(site, leg) for leg in way]
        self.starts_m: list[float] = []
        self._ends_m: list[float] = []
        points, station_m = list[Point](), 0.0
        for leg, course in zip(way, self._courses, strict=True):
            self.starts_m.append(station_m)
            for point in _points(leg, course.line, points[-1] if points else None):
                station_m += math.dist(points[-1], point) if points else 0.0
                points.append(point)
            self._ends_m.append(station_m)
        line = Centreline(points, loop=False)
        if len(line.points) < 2:
            raise InputError("the way has no length")
        legs = list(enumerate(self._courses))
        played = [(index, course) for index, course in legs if way[index].plays]
        self.course = Course(
            name,
            line,
            self._carried([(index, course.holes) for index, course in played]),
            self._carried([(index, course.speed_zones) for index, course in legs]),
            self._carried([(index, course.waiting_zones) for index, course in played]),
        )

    def spot_at(self, station_m: float) -> tuple[int, Spot]:
        """The leg's index, and the place on that leg's course."""
        index = max(bisect_right(self.starts_m, station_m) - 1, 0)
        leg, line = self.way[index], self._courses[index].line
        along_m = clamp(leg.to_m - (self._ends_m[index] - station_m), leg.from_m, leg.to_m)
        return index, Spot(leg.course, line.wrap(along_m))

    def station_m(self, index: int, along_m: float) -> float:
        """The reverse of `spot_at`, for a station between the leg's `from_m` and `to_m`."""
        to_go_m = self.way[index].to_m - along_m
        return max(self._ends_m[index] - to_go_m, self.starts_m[index])

    def _carried(self, zones: Sequence[tuple[int, Sequence[_Zone]]]) -> tuple[_Zone, ...]:
        return tuple(
            replace(zone, from_m=self.station_m(index, from_m), to_m=self.station_m(index, to_m))
            for index, of_leg in zones
            for zone in of_leg
            for from_m, to_m in overlaps(self.way[index], self._courses[index].line, zone)
        )


def _course_of(site: SiteMap, leg: Leg) -> Course:
    if (course := site.courses.get(leg.course)) is None:
        raise InputError(f"the map has no course {leg.course!r}")
    line = course.line
    last_m = (leg.from_m if line.loop else 0.0) + line.length_m + _ROUNDING_M
    if not (0 <= leg.from_m <= leg.to_m <= last_m and leg.from_m <= line.length_m + _ROUNDING_M):
        raise InputError(
            f"a leg from {leg.from_m:g} to {leg.to_m:g} m must run forwards within the "
            f"{line.length_m:.1f} m of {leg.course!r}"
        )
    return course


def _points(leg: Leg, line: Centreline, last: Point | None) -> Iterator[Point]:
    gap_m = math.dist(last, line.pose_at(leg.from_m).point) if last else 0.0
    if gap_m > _GAP_M:
        raise InputError(
            f"the leg on {leg.course!r} begins {gap_m:.1f} m from the end of the one before"
        )
    from_m = min(leg.from_m + _BLEND * gap_m, leg.to_m)
    yield line.pose_at(from_m).point
    for lap_m in (0.0, line.length_m) if line.loop else (0.0,):
        first = bisect_right(line.stations_m, from_m - lap_m)
        yield from line.points[first : bisect_left(line.stations_m, leg.to_m - lap_m)]
    yield line.pose_at(leg.to_m).point
