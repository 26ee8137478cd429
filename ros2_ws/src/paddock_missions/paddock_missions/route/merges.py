"""Finds on a map where another road runs into a course, or across it.

Places are complex numbers, x + iy. Two carts that carry one map find the same merge, each from its
own side, and so agree on who is nearer to it.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import shapely
from numpy.typing import NDArray

from paddock_core.scan import Points
from paddock_core.settings.vehicle import Vehicle
from paddock_core.site.centreline import Centreline
from paddock_core.site.site_map import SiteMap
from paddock_core.site.way import JOIN_M, WayLine

# In the vehicle's widths. Carts on roads that are `_CLEAR` apart pass each other.
_STEP, _CLEAR, _MEETING, _GUARDED = 0.4, 1.7, 1.1, 0.6
# In steps: what is watched before a merge, how far the roads may take to meet, and a merge's size.
_BEFORE, _AFTER, _SAME = 64, 80, 12
_CHORD = 16
_ONCOMING = math.cos(math.radians(140))


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Merge:
    """Each road has its *mark*: the last place where it is clear of the other."""

    station_m: float  # of the own road's mark
    length_m: float  # from there to where the roads meet
    own: Points
    other: Points
    other_to_mark_m: NDArray[np.float64]  # of each place in `other`; negative past its mark
    other_mark: complex
    from_right: bool  # the other road comes from that side


class Merges:
    """A course's merges are found when they are first asked for."""

    def __init__(self, site: SiteMap, vehicle: Vehicle) -> None:
        self._site, self._width_m, self._step_m = site, vehicle.width_m, _STEP * vehicle.width_m
        self._known: dict[str, list[Merge]] = {}

    def of_course(self, name: str) -> list[Merge]:
        if name not in self._known:
            self._known[name] = self._distinct(self._find(name))
        return self._known[name]

    def of_way(self, way: WayLine) -> list[Merge]:
        found = []
        for index, leg in enumerate(way.way):
            line = self._site.courses[leg.course].line
            for merge in self.of_course(leg.course):
                along_m = leg.from_m - JOIN_M + line.ahead_m(leg.from_m - JOIN_M, merge.station_m)
                if leg.from_m - JOIN_M <= along_m <= leg.to_m + JOIN_M:
                    found.append(replace(merge, station_m=way.station_m(index, along_m)))
        return self._distinct(found)

    def _distinct(self, merges: list[Merge]) -> list[Merge]:
        """Courses that share a road each bring the same merge."""
        kept: list[Merge] = []
        same_m = 3 * self._step_m
        for merge in sorted(merges, key=lambda each: each.station_m):
            rivals = (each for each in kept if merge.station_m - each.station_m < same_m)
            if all(abs(each.other_mark - merge.other_mark) > same_m for each in rivals):
                kept.append(merge)
        return kept

    @cached_property
    def _roads(self) -> dict[str, tuple[Points, int]]:
        """Each course in even steps, after a lead-in of so many on the road before it."""
        roads = {}
        for name, course in self._site.courses.items():
            lead_in = self._lead_in(course.line)
            stations_m = np.arange(0.0, course.line.length_m + self._step_m, self._step_m)
            roads[name] = np.append(lead_in, _places(course.line, stations_m)), len(lead_in)
        return roads

    def _lead_in(self, line: Centreline) -> Points:
        start, back_m = line.pose_at(0.0), self._step_m * np.arange(-_BEFORE, 0)
        longest = np.zeros(0, complex)
        for before in [line] if line.loop else [c.line for c in self._site.courses.values()]:
            if place := before.locate(start.point, JOIN_M, start.yaw):
                stations_m = place.station_m + back_m
                places = _places(before, stations_m if before.loop else stations_m[stations_m >= 0])
                longest = max(longest, places, key=len)
        return longest

    @cached_property
    def _trees(self) -> dict[str, shapely.STRtree]:
        return {
            name: shapely.STRtree(np.asarray(shapely.points(places.real, places.imag)))
            for name, (places, _) in self._roads.items()
        }

    def _find(self, name: str) -> list[Merge]:
        own, lead = self._roads[name]
        line, found = self._site.courses[name].line, []
        for other_name, (other, _) in self._roads.items():
            near = self._trees[other_name].query(
                self._trees[name].geometries, "dwithin", _CLEAR * self._width_m
            )
            for i, j in _first_contacts(own, other, near):
                station_m = (i - lead) * self._step_m
                is_corner = other_name == name and abs(i - j) <= _SAME
                if 0 <= station_m < line.length_m and not is_corner:
                    found.append(self._merge(own, i, other, j, station_m))
        return [merge for merge in found if merge]

    def _merge(self, own: Points, i: int, other: Points, j: int, station_m: float) -> Merge | None:
        """None if the roads only come near each other, as the lanes of a barn do."""
        apart_m = np.abs(own[i : i + _AFTER, None] - other[j : j + _AFTER])
        if apart_m.min() > _MEETING * self._width_m:
            return None
        met = apart_m <= max(apart_m.min() + self._step_m / 4, _GUARDED * self._width_m)
        own_steps, other_steps = int(met.any(1).argmax()), int(met.any(0).argmax())
        watched = np.arange(max(j - _BEFORE, 0), j + other_steps + 1)
        middle = (own[i] + other[j]) / 2
        turn = (middle - other[max(j - _CHORD, 0)]) * (middle - own[max(i - _CHORD, 0)]).conjugate()
        return Merge(
            station_m=station_m,
            length_m=own_steps * self._step_m,
            own=own[max(i - _SAME, 0) : i + own_steps + _SAME],
            other=other[watched],
            other_to_mark_m=(j - watched).astype(np.float64) * self._step_m,
            other_mark=complex(other[j]),
            from_right=bool(turn.imag > 0),
        )


def _places(line: Centreline, stations_m: NDArray[np.float64]) -> Points:
    corners = np.array([complex(*point) for point in line.points])
    stations_m = stations_m % line.length_m if line.loop else stations_m
    return np.asarray(np.interp(stations_m, line.stations_m, corners), complex)


def _first_contacts(own: Points, other: Points, near: NDArray[np.intp]) -> list[tuple[int, int]]:
    """The marks of each place where two roads come near each other, from pairs of near steps."""
    keys = near[0] * len(other) + near[1]
    for before in (1, len(other), len(other) + 1):
        near = near[:, ~np.isin(near[0] * len(other) + near[1] - before, keys)]
    marks: list[tuple[int, int]] = []
    for i, j in sorted(near.T.tolist()):
        turn = (own[i] - own[i - 1]) * (other[j] - other[j - 1]).conjugate()
        if i and j and turn.real < _ONCOMING * abs(turn):
            continue
        same = [mark for mark in marks[-4:] if i - mark[0] <= _SAME and abs(j - mark[1]) <= _SAME]
        if same:
            marks[marks.index(same[0])] = same[0][0], min(j, same[0][1])
        else:
            marks.append((i, j))
    # A road that begins beside the other brings no cart from elsewhere.
    return [(i - 1, j - 1) for i, j in marks if i and j]
