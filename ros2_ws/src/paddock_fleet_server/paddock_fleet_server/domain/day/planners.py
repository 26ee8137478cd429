"""Plans a cart's way: freely, or from course end to course end for one that takes no way."""

import heapq
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Protocol

from paddock_core.site.site_map import Course
from paddock_core.site.way import JOIN_M, Leg, Spot, Way
from paddock_fleet_server.domain.day.roads import AT_CHARGER_M, PAST_BERTH_M
from paddock_maps.roads.network import ON_COURSE_M, Berth, Network, NoWayError, Stretches
from paddock_maps.roads.network import played_leg as holes_leg

_PAST_HOME_COST_M, _CLOSED_COST_M = 1e5, 1e7
_ONE_AT_A_TIME = "it takes one course at a time, and changes only where a course ends"


class Planner(Protocol):
    """Each method raises a NoWayError with the reason."""

    def play(self, starts: Sequence[Spot], course: str) -> Way:
        """To the course, and through its holes."""

    def rest_of(self, course: Course, from_m: float) -> Leg:
        """Of a course that is being played."""

    def reach(self, starts: Sequence[Spot], berth: Berth) -> Way:
        """Empty for a cart that is there."""


@dataclass(frozen=True, slots=True)
class WayPlanner:
    network: Network
    closed: Stretches

    def play(self, starts: Sequence[Spot], course: str) -> Way:
        whole = holes_leg(_course(self.network, course))
        for start in starts:
            # One that stands at the first tee is not sent round to come to it again.
            if start.course == course and 0 <= start.station_m - whole.from_m <= ON_COURSE_M:
                return (whole,)
        approach = self._way_to(starts, [Spot(course, whole.from_m)])
        if approach is None:
            raise NoWayError(f"no way leads to the start of {course!r}")
        return (*approach, whole)

    def rest_of(self, course: Course, from_m: float) -> Leg:
        return Leg(course.name, from_m, max(holes_leg(course).to_m, from_m), plays=True)

    def reach(self, starts: Sequence[Spot], berth: Berth) -> Way:
        if (way := self._way_to(starts, berth.spots)) is None:
            raise NoWayError(f"no way leads to {berth.name!r}")
        return way

    def _way_to(self, starts: Sequence[Spot], goals: Sequence[Spot]) -> Way | None:
        """A closed road opens again, but a detour through the carts at home would never end."""
        network = self.network
        direct = network.way_to(starts, goals)
        if direct is None or not network.crosses(direct, self.closed):
            return direct
        detour = network.way_to(starts, goals, self.closed) or direct
        return direct if homes_passed(network, detour) > homes_passed(network, direct) else detour


@dataclass(frozen=True, slots=True)
class CoursePlanner:
    """Every leg runs to its course's end. `own` is the course that the cart is on already."""

    network: Network
    closed: Stretches
    proceeds: bool
    own: str | None = None

    def play(self, starts: Sequence[Spot], course: str) -> Way:
        played = _course(self.network, course)
        if played.line.loop:
            raise NoWayError(f"{course!r} is a loop, but {_ONE_AT_A_TIME}")
        if played.waiting_zones and not self.proceeds:
            raise NoWayError(f"{course!r} has a waiting zone, and its dialect has no proceed")
        way = self._search(starts, {course: holes_leg(played).from_m + ON_COURSE_M}, True)
        if way is None:
            raise NoWayError(f"no way leads to the start of {course!r}: {_ONE_AT_A_TIME}")
        return (*way[:-1], replace(way[-1], plays=True))

    def rest_of(self, course: Course, from_m: float) -> Leg:
        return Leg(course.name, from_m, course.line.length_m, plays=True)

    def reach(self, starts: Sequence[Spot], berth: Berth) -> Way:
        past_m = PAST_BERTH_M if berth in self.network.homes else AT_CHARGER_M
        lines = {spot.course: self.network.site.courses[spot.course].line for spot in berth.spots}
        goals = {
            spot.course: math.inf
            for spot in berth.spots
            if lines[spot.course].length_m - spot.station_m <= past_m
        }
        if (way := self._search(starts, goals, False)) is None:
            raise NoWayError(
                f"no course that it can reach ends at {berth.name!r}: {_ONE_AT_A_TIME}"
            )
        return tuple(leg for leg in way if leg.length_m > JOIN_M)

    def _search(self, starts: Sequence[Spot], goals: dict[str, float], plays: bool) -> Way | None:
        """`goals` are courses, each with the last station at which it may be joined."""
        order, done = count(), set[str]()
        heap: list[tuple[float, int, bool, Way]] = []

        def branch(cost_m: float, way: Way, spots: Sequence[Spot]) -> None:
            # A cart that is given a course that passes it twice takes the first place.
            first_m = {spot.course: spot.station_m for spot in sorted(spots, reverse=True)}
            for name, from_m in first_m.items():
                course = self.network.site.courses[name]
                leg = Leg(name, from_m, course.line.length_m)
                arrives = from_m <= goals.get(name, -1.0) and not course.line.loop
                if (arrives and plays) or self._passable(course, from_m, not way):
                    more_m = leg.length_m if arrives else self._cost_m(leg)
                    heapq.heappush(heap, (cost_m + more_m, next(order), arrives, (*way, leg)))

        branch(0.0, (), starts)
        while heap:
            cost_m, _, arrives, way = heapq.heappop(heap)
            if arrives:
                return tuple(leg for leg in way[:-1] if leg.length_m > JOIN_M) + way[-1:]
            if way[-1].course not in done:
                done.add(way[-1].course)
                branch(cost_m, way, self.network.end_of(way))
        return None

    def _passable(self, course: Course, from_m: float, first: bool) -> bool:
        line = course.line
        if line.loop:
            return False
        if (first and course.name == self.own) or line.length_m - from_m <= JOIN_M:
            return True
        # Given on its last stretch, a course that ends at its own start is driven once more.
        again = math.dist(line.points[0], line.points[-1]) <= ON_COURSE_M
        if again and course.holes and from_m >= holes_leg(course).to_m:
            return False
        return self.proceeds or all(zone.to_m < from_m for zone in course.waiting_zones)

    def _cost_m(self, leg: Leg) -> float:
        homes = (spot for berth in self.network.homes for spot in berth.spots)
        passes = any(s.course == leg.course and s.station_m >= leg.from_m for s in homes)
        crosses = self.network.crosses([leg], self.closed)
        return leg.length_m + passes * _PAST_HOME_COST_M + crosses * _CLOSED_COST_M


def homes_passed(network: Network, way: Way) -> int:
    """Not counting one at which it ends."""
    legs = [replace(leg, to_m=leg.to_m + (-JOIN_M if leg is way[-1] else JOIN_M)) for leg in way]
    return sum(network.passes(legs, home.spots) for home in network.homes)


def _course(network: Network, name: str) -> Course:
    if (course := network.site.courses.get(name)) is None:
        raise NoWayError(f"the published map has no course {name!r}")
    return course
