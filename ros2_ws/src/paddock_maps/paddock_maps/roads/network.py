"""The directed network that a map's courses make, and the ways over it."""

import heapq
import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count

import numpy as np
import shapely

from paddock_core.errors import InputError
from paddock_core.geometry import Point, wrap_angle
from paddock_core.site.site_map import Course, SiteMap, Stretch
from paddock_core.site.way import JOIN_M, Leg, Spot, Way, overlaps
from paddock_maps.roads.junctions import Join, Junctions, Roads

ON_COURSE_M = 4.0
"""A destination this near a course is on the network."""
# The stray on a corner of one radian, in least radii, and the most that the map's check allows.
_STRAY_RADII, _STRAY_M = 0.17, 0.5
_SHARPEST = math.radians(100)
# What a way pays, in metres. Carts stand at a home for hours, and at a charger for less.
_JOIN_COST_M, _CHARGER_COST_M, _HOME_COST_M, _CLOSED_COST_M = 2.0, 300.0, 1e5, 1e7

Stretches = Mapping[str, Sequence[Stretch]]
"""By course."""
_State = tuple[Spot, Join | None]
"""A place, and the join that led there, until it is too far back to matter for the next."""


class NoWayError(InputError):
    """Names the course that cannot be reached."""


@dataclass(frozen=True, slots=True)
class Berth:
    """A destination, on each course that passes it."""

    name: str
    spots: tuple[Spot, ...]


class Network:
    def __init__(self, site: SiteMap, radius_m: float) -> None:
        """`radius_m` is the vehicles' least turning radius."""
        self.site, self._radius_m, self._roads = site, radius_m, Roads(site)
        self._most_turn = min(_STRAY_M / (_STRAY_RADII * radius_m), _SHARPEST)
        self.junctions = Junctions(self._roads, radius_m)
        self._exits: dict[Spot, list[Join]] = defaultdict(list)
        self.too_sharp: list[Join] = []
        for join in self.junctions.joins:
            can_turn = self._can_turn(join.yaw_before, join.yaw_after)
            (self._exits[join.source] if can_turn else self.too_sharp).append(join)
        self._exits_m = _by_course(self._exits)
        berths = [
            (each, Berth(each.name, tuple(spots)))
            for each in site.destinations
            if (each.home or each.kind == "charger") and (spots := self.spots(each.point, None))
        ]
        self.homes = tuple(berth for each, berth in berths if each.home)
        self.chargers = tuple(berth for each, berth in berths if not each.home)
        self._tolls = [
            (_by_course(spot for berth in kind for spot in berth.spots), cost_m)
            for kind, cost_m in ((self.homes, _HOME_COST_M), (self.chargers, _CHARGER_COST_M))
        ]

    def spots(self, point: Point, yaw: float | None, within_m: float = ON_COURSE_M) -> list[Spot]:
        """Where a vehicle is on the nearest road that runs its way, on each course of that road."""
        _, course, station_m, offset_m = self._roads.near(np.array([point]), within_m)
        if not len(course):
            return []
        yaws = self._roads.yaw(course, station_m - JOIN_M, station_m + JOIN_M)
        off = np.zeros(len(yaws)) if yaw is None else np.abs(np.angle(np.exp(1j * (yaws - yaw))))
        # At a crossing, the heading tells the road.
        order = np.argsort(offset_m + np.where(off > self._most_turn, within_m, 0), kind="stable")
        rows = [row for row in order if off[row] < math.pi / 2]
        return [
            Spot(self._roads.names[course[row]], float(station_m[row]))
            for row in rows
            if offset_m[row] <= offset_m[rows[0]] + JOIN_M
            and self._can_turn(yaws[rows[0]], yaws[row])
        ]

    def within(self, areas: Iterable[Sequence[Point]]) -> dict[str, list[Stretch]]:
        """What some outlines cover of each course."""
        covered: dict[str, list[Stretch]] = {}
        ground = shapely.union_all([shapely.make_valid(shapely.Polygon(ring)) for ring in areas])
        for name, from_m, to_m in sorted(self._roads.within(ground)):
            stretches = covered.setdefault(name, [])
            if stretches and from_m - stretches[-1].to_m < 1e-6:
                from_m = stretches.pop().from_m
            stretches.append(Stretch(from_m, to_m))
        return covered

    def crosses(self, way: Iterable[Leg], stretches: Stretches) -> bool:
        return any(self._covered_m(leg, stretches.get(leg.course, ())) for leg in way)

    def stations_m(self, spot: Spot) -> tuple[float, ...]:
        """At which a leg may pass it: on a loop, also in the next lap."""
        line = self.site.courses[spot.course].line
        return (spot.station_m, spot.station_m + line.length_m) if line.loop else (spot.station_m,)

    def passes(self, way: Iterable[Leg], spots: Sequence[Spot]) -> bool:
        return any(
            leg.from_m <= station_m <= leg.to_m
            for leg in way
            for spot in spots
            if spot.course == leg.course
            for station_m in self.stations_m(spot)
        )

    def way_to(
        self, starts: Iterable[Spot], goals: Iterable[Spot], closed: Stretches | None = None
    ) -> Way | None:
        """The best way to any goal. It is empty for a cart that is there, or None if there is none.

        It keeps off holes and parked carts where a road will do, and crosses a closed road only if
        no way leads round.
        """
        starts, goals = list(starts), set(goals)
        if any(self._is_at(start, goal) for start in starts for goal in goals):
            return ()
        goals_m, order = _by_course(goals), count()
        came: dict[_State, tuple[_State, Leg | None] | None] = {}
        heap: list[tuple[float, int, _State, tuple[_State, Leg | None] | None]] = [
            (0.0, next(order), (start, None), None) for start in starts
        ]
        while heap:
            cost_m, _, state, step = heapq.heappop(heap)
            if state in came:
                continue
            came[state] = step
            if state[0] in goals:
                return self._traced(came, state)
            for then, leg in self._steps(state, goals_m):
                more_m = self._cost_m(leg, closed or {}) if leg else _JOIN_COST_M
                heapq.heappush(heap, (cost_m + more_m, next(order), then, (state, leg)))
        return None

    def way_through(
        self, starts: Iterable[Spot], courses: Iterable[str], closed: Stretches | None = None
    ) -> Way:
        """Plays each course in turn, from its first hole to its last, and ends there."""
        way: Way = ()
        origin = "the cart"
        for name in courses:
            if name not in self.site.courses:
                raise NoWayError(f"the map has no course {name!r}")
            played = played_leg(self.site.courses[name])
            approach = self.way_to(starts, [Spot(name, played.from_m)], closed)
            if approach is None:
                raise NoWayError(f"no way leads from {origin} to the start of {name!r}")
            way += (*approach, played)
            starts, origin = self.end_of(way), f"the end of {name!r}"
        return way

    def end_of(self, way: Way) -> list[Spot]:
        """On each course that shares the road there."""
        line = self.site.courses[way[-1].course].line
        own, pose = Spot(way[-1].course, line.wrap(way[-1].to_m)), line.pose_at(way[-1].to_m)
        return [own, *(spot for spot in self.spots(pose.point, pose.yaw, JOIN_M) if spot != own)]

    def queue(self, berth: Berth, spacing_m: float, most: int) -> list[Spot]:
        """The places one behind the other from a berth, for as far back as its course goes."""
        courses = self.site.courses

        def fitness(spot: Spot) -> tuple[bool, bool, float]:
            """Not a course that only begins there. Of the others, one with no holes is the lane."""
            course = courses[spot.course]
            arrives = course.line.loop or spot.station_m > ON_COURSE_M
            return arrives, not course.holes, spot.station_m

        head = max(berth.spots, key=fitness)
        line = courses[head.course].line
        room = int(line.length_m / spacing_m if line.loop else head.station_m / spacing_m + 1)
        places_m = (head.station_m - number * spacing_m for number in range(min(most, room)))
        return [Spot(head.course, line.wrap(station_m)) for station_m in places_m]

    def leads_on(self, spot: Spot) -> bool:
        return spot in self._exits

    def courses_that_lead_to(self, goals: Iterable[Spot]) -> set[str]:
        """Those from whose end, or from anywhere on whose loop, some goal can be reached."""
        arrivals = defaultdict(list)
        for joins in self._exits.values():
            for join in joins:
                arrivals[join.target.course].append(join)
        # A goal can be reached from each course up to this station.
        until_m: dict[str, float] = {}
        todo = list(goals)
        while todo:
            spot = todo.pop()
            last_m = math.inf if self.site.courses[spot.course].line.loop else spot.station_m
            if (known_m := until_m.get(spot.course, -1.0)) < last_m:
                until_m[spot.course] = last_m
                todo += [
                    j.source
                    for j in arrivals[spot.course]
                    if known_m < j.target.station_m <= last_m
                ]
        return {name for name, m in until_m.items() if m >= self.site.courses[name].line.length_m}

    def _can_turn(self, from_yaw: float, to_yaw: float) -> bool:
        return abs(wrap_angle(to_yaw - from_yaw)) <= self._most_turn

    def _is_at(self, start: Spot, goal: Spot) -> bool:
        """A cart that has overshot a little must not be sent round again."""
        line = self.site.courses[start.course].line
        return (
            start.course == goal.course
            and -JOIN_M <= line.shift_m(start.station_m, goal.station_m) <= 0
        )

    def _steps(
        self, state: _State, goals_m: Mapping[str, list[float]]
    ) -> Iterator[tuple[_State, Leg | None]]:
        spot, last = state
        name, here_m, line = spot.course, spot.station_m, self.site.courses[spot.course].line
        for join in self._exits.get(spot, ()):
            # Two joins in one place make one corner.
            if last is None or self._can_turn(last.yaw_before, join.yaw_after):
                yield (
                    (join.target, replace(join, yaw_before=last.yaw_before) if last else join),
                    None,
                )
        ahead = [
            (marks_m[index], 0.0) if index < len(marks_m) else (marks_m[0], line.length_m)
            for marks_m in (self._exits_m.get(name), goals_m.get(name))
            if marks_m and ((index := bisect_right(marks_m, here_m)) < len(marks_m) or line.loop)
        ]
        if ahead:
            mark_m, lap_m = min(ahead, key=sum)
            leg = Leg(name, here_m, mark_m + lap_m)
            since_m = (
                leg.length_m + line.ahead_m(last.target.station_m, here_m) if last else math.inf
            )
            yield (Spot(name, mark_m), last if since_m < self._radius_m else None), leg

    def _cost_m(self, leg: Leg, closed: Stretches) -> float:
        cost_m = leg.length_m + self._covered_m(leg, self.site.courses[leg.course].holes)
        if self._covered_m(leg, closed.get(leg.course, ())):
            cost_m += _CLOSED_COST_M
        lap_m = self.site.courses[leg.course].line.length_m
        for berths_m, toll_m in self._tolls:
            if marks_m := berths_m.get(leg.course):
                passed = bisect_left(marks_m, leg.to_m) + bisect_left(marks_m, leg.to_m - lap_m)
                cost_m += toll_m * (passed - bisect_left(marks_m, leg.from_m))
        return cost_m

    def _covered_m(self, leg: Leg, stretches: Iterable[Stretch]) -> float:
        line = self.site.courses[leg.course].line
        return sum(end - start for each in stretches for start, end in overlaps(leg, line, each))

    def _traced(self, came: Mapping[_State, tuple[_State, Leg | None] | None], end: _State) -> Way:
        legs: list[Leg] = []
        goes_on = False
        while step := came[end]:
            end, leg = step
            if leg and goes_on:
                leg = replace(leg, to_m=leg.to_m + legs.pop().length_m)
            legs += [leg] if leg else []
            goes_on = leg is not None
        return tuple(reversed(legs))


def played_leg(course: Course) -> Leg:
    """From the first hole or waiting zone to the last, or all of a course with no holes."""
    if not course.holes:
        return Leg(course.name, 0.0, course.line.length_m, plays=True)
    parts = [*course.holes, *course.waiting_zones]
    return Leg(course.name, min(p.from_m for p in parts), max(p.to_m for p in parts), plays=True)


def _by_course(spots: Iterable[Spot]) -> dict[str, list[float]]:
    stations_m = defaultdict(list)
    for spot in sorted(spots):
        stations_m[spot.course].append(spot.station_m)
    return dict(stations_m)
