"""Finds where a map's courses meet: joins, merges, and roads that are driven both ways."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import shapely
from numpy.typing import NDArray

from paddock_core.geometry import Point
from paddock_core.site.site_map import SiteMap
from paddock_core.site.way import JOIN_M, Spot

MAX_CONTACTS = 3_000_000
_STEP_M = 2.0
# Lines run along each other where they stay together this far to both sides. Others cross.
_ALONG_M = 3.0
# A shared road gets one join each way in every such length.
_JOIN_EVERY_M = 40.0
# Noisy lines part and meet again. Over a shorter gap, they are still one road.
_SAME_ROAD_M = 20.0
_OPPOSITE = math.radians(150)

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]


@dataclass(frozen=True, slots=True)
class Join:
    """A cart can change from `source` to `target`, if it can turn from the one yaw to the other."""

    source: Spot
    target: Spot
    yaw_before: float
    yaw_after: float


@dataclass(frozen=True, slots=True)
class SharedRoad:
    """From `start`, one course lies on the `other` as far as `to_m`."""

    start: Spot
    to_m: float
    other: Spot


class Roads:
    """All courses' segments, for questions about many points at once."""

    def __init__(self, site: SiteMap) -> None:
        self.names = list(site.courses)
        lines = [course.line for course in site.courses.values()]
        self.lengths_m = np.array([line.length_m for line in lines])
        self.loops = np.array([line.loop for line in lines], bool)
        # One axis holds the stations of all, with a gap between courses.
        self._zero_m = np.cumsum(self.lengths_m + 1) - self.lengths_m
        course = np.repeat(np.arange(len(lines)), [len(line.points) for line in lines])
        stations_m = np.array([station for line in lines for station in line.stations_m])
        self._points = np.array([point for line in lines for point in line.points]).reshape(-1, 2)
        self._axis_m = stations_m + self._zero_m[course]
        self._first = first = np.flatnonzero(course[:-1] == course[1:])
        self._course, self._from_m = course[first], stations_m[first]
        ends = np.stack([self._points[first], self._points[first + 1]], axis=1)
        self._tree = shapely.STRtree(np.asarray(shapely.linestrings(ends)))

    def at(self, course: Ints, station_m: Floats) -> Floats:
        length_m = self.lengths_m[course]
        held_m = np.where(self.loops[course], station_m % length_m, station_m.clip(0, length_m))
        axis_m = held_m + self._zero_m[course]
        return np.stack([np.interp(axis_m, self._axis_m, each) for each in self._points.T], -1)

    def yaw(self, course: Ints, from_m: Floats, to_m: Floats) -> Floats:
        """Of the chord, which a drawn line's noise hardly turns."""
        step = self.at(course, to_m) - self.at(course, from_m)
        return np.arctan2(step[:, 1], step[:, 0])

    def near(self, points: Floats, within_m: float) -> tuple[Ints, Ints, Floats, Floats]:
        """For each pass of a course by a point: the point's index, course, station and distance."""
        asked, segment = self._tree.query(shapely.points(points), "dwithin", within_m)
        order = np.lexsort((segment, asked))
        asked, segment = asked[order], segment[order]
        start = self._points[self._first[segment]]
        step, off = self._points[self._first[segment] + 1] - start, points[asked] - start
        length_m = np.hypot(*step.T)
        share = ((off * step).sum(1) / length_m**2).clip(0, 1)
        offset_m = np.hypot(*(off - step * share[:, None]).T)
        course, station_m = self._course[segment], self._from_m[segment] + share * length_m
        apart = (np.diff(asked) != 0) | (np.diff(course) != 0) | (np.diff(station_m) > 2 * within_m)
        best = _least_of_each(np.concatenate([[0], np.cumsum(apart)])[: len(asked)], offset_m)
        return asked[best], course[best], station_m[best], offset_m[best]

    def within(self, area: shapely.Geometry) -> Iterator[tuple[str, float, float]]:
        """The pieces of courses that lie in an area, segment by segment."""
        for segment in np.sort(self._tree.query(area, "intersects")):
            line, from_m = self._tree.geometries[segment], float(self._from_m[segment])
            start: Point = line.coords[0]
            for piece in shapely.get_parts(line.intersection(area)):
                if piece.length:
                    ends = sorted(from_m + math.dist(start, end) for end in piece.coords)
                    yield self.names[self._course[segment]], ends[0], ends[-1]


class Junctions:
    """`reach_m` is how far before and after a join its yaws are taken."""

    def __init__(self, roads: Roads, reach_m: float) -> None:
        self._roads, self._reach_m = roads, reach_m
        self.joins: list[Join] = []
        self.merges: list[tuple[Spot, Spot]] = []
        """Where two courses that came from different sides become one road."""
        self.two_way: list[SharedRoad] = []
        self.too_many = False
        """So many courses lie on one another that none is joined. Such a map must still open."""
        contacts = 0
        for course in range(len(roads.names)):
            if (contacts := contacts + self._survey(course)) > MAX_CONTACTS:
                self.joins, self.merges, self.two_way, self.too_many = [], [], [], True
                break

    def _survey(self, course: int) -> int:
        roads, length_m = self._roads, self._roads.lengths_m[course]
        steps_m = np.linspace(0, length_m, math.ceil(length_m / _STEP_M) + 1)
        points = roads.at(np.full(len(steps_m), course), steps_m)
        step, other, there_m, offset_m = roads.near(points, JOIN_M + 1e-3)
        here_m, own = steps_m[step], np.full(len(step), course)
        shift_m = np.abs(here_m - there_m)
        shift_m = np.minimum(shift_m, length_m - shift_m) if roads.loops[course] else shift_m
        elsewhere = (other != course) | (shift_m > 2 * _ALONG_M)

        def runs(sense: int) -> Ints:
            gaps = (
                roads.at(own, here_m + side_m) - roads.at(other, there_m + sense * side_m)
                for side_m in (-_ALONG_M, _ALONG_M)
            )
            together = np.all([np.hypot(*gap.T) <= JOIN_M + 1e-3 for gap in gaps], axis=0)
            return np.flatnonzero(elsewhere & together)

        along = runs(1)
        keys = other[along], here_m[along] // _JOIN_EVERY_M, (there_m - here_m)[along] // 100
        group = np.unique(np.stack(keys), axis=1, return_inverse=True)[1].ravel()
        chosen = along[_least_of_each(group, offset_m[along])]
        self._join(own[chosen], here_m[chosen], other[chosen], there_m[chosen])
        self.two_way += self._shared(course, runs(-1), here_m, other, there_m, -1)
        shared = self._shared(course, along, here_m, other, there_m, 1)
        met = [(road.start, road.other) for road in shared]
        if not roads.loops[course]:
            ends = np.flatnonzero(elsewhere & (here_m == length_m))
            begins = np.flatnonzero(elsewhere & (step == 0))
            self._join(other[begins], there_m[begins], own[begins], here_m[begins])
            merged = {road.other.course for road in shared if length_m - road.to_m < _SAME_ROAD_M}
            met += [
                (join.source, join.target)
                for join in self._join(own[ends], here_m[ends], other[ends], there_m[ends])
                if join.target.course not in merged
            ]
        self.merges += [pair for pair in met if all(map(self._has_approach, pair))]
        return len(step)

    def _has_approach(self, spot: Spot) -> bool:
        loop = self._roads.loops[self._roads.names.index(spot.course)]
        return bool(loop) or spot.station_m > _ALONG_M + 2 * _STEP_M

    def _join(self, source: Ints, from_m: Floats, target: Ints, to_m: Floats) -> list[Join]:
        roads, names = self._roads, self._roads.names
        before = roads.yaw(source, from_m - self._reach_m, from_m)
        after = roads.yaw(target, to_m, to_m + self._reach_m)
        # Two courses that only begin together, or end together, lead nowhere new.
        leads = (roads.loops[source] | (from_m > JOIN_M)) & (
            roads.loops[target] | (roads.lengths_m[target] - to_m > JOIN_M)
        )
        leads &= np.cos(after - before) > math.cos(_OPPOSITE)
        columns = (each[leads].tolist() for each in (source, from_m, target, to_m, before, after))
        joins = [
            Join(Spot(names[a], a_m), Spot(names[b], b_m), yaw_before, yaw_after)
            for a, a_m, b, b_m, yaw_before, yaw_after in zip(*columns, strict=True)
        ]
        self.joins += joins
        return joins

    def _shared(
        self, course: int, rows: Ints, here_m: Floats, other: Ints, there_m: Floats, sense: int
    ) -> list[SharedRoad]:
        names, found = self._roads.names, list[SharedRoad]()
        under_way: dict[int, list[int]] = {}
        columns = (column[rows].tolist() for column in (here_m, other, there_m))
        for at_m, index, other_m in zip(*columns, strict=True):
            open_roads = under_way.setdefault(index, [])
            open_roads[:] = [n for n in open_roads if at_m - found[n].to_m <= _SAME_ROAD_M]
            for number in open_roads:
                road = found[number]
                expected_m = road.other.station_m + sense * (at_m - road.start.station_m)
                lap_m = self._roads.lengths_m[index] if self._roads.loops[index] else math.inf
                if abs(math.remainder(other_m - expected_m, lap_m)) <= _SAME_ROAD_M:
                    found[number] = SharedRoad(road.start, at_m, road.other)
                    break
            else:
                open_roads.append(len(found))
                found.append(
                    SharedRoad(Spot(names[course], at_m), at_m, Spot(names[index], other_m))
                )
        return found


def _least_of_each(group: Ints, values: Floats) -> Ints:
    order = np.lexsort((values, group))
    return order[np.unique(group[order], return_index=True)[1]]
