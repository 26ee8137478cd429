"""A course's line, measured in stations (metres from its start), and projection onto it."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from paddock_core.geometry import Point, Pose, clamp

_CELL_M = 16.0
_SAME_POINT_M = 1e-3
# Headings within 30° of the line are all as good: on a bend, position alone picks the segment.
_ALIGNED = math.cos(math.radians(30))


@dataclass(frozen=True, slots=True)
class Place:
    station_m: float
    offset_m: float  # distance from the line


class Centreline:
    """Points in driving order. A loop is closed from its last point to its first."""

    def __init__(self, points: Sequence[Point], loop: bool) -> None:
        kept = list(points[:1])
        for point in [*points[1:], *(points[:1] if loop else ())]:
            if math.dist(point, kept[-1]) > _SAME_POINT_M:
                kept.append(point)
        self.points = tuple(kept)
        self.loop = loop
        self.stations_m = [0.0]
        self._segments: list[tuple[float, float, float, float, float]] = []
        for (x, y), end in pairwise(kept):
            length_m = math.dist((x, y), end)
            cos, sin = (end[0] - x) / length_m, (end[1] - y) / length_m
            self._segments.append((x, y, cos, sin, length_m))
            self.stations_m.append(self.stations_m[-1] + length_m)
        self.length_m = self.stations_m[-1]

    def wrap(self, station_m: float) -> float:
        """The same place within the line: round a loop, or else held to the ends."""
        return station_m % self.length_m if self.loop else clamp(station_m, 0.0, self.length_m)

    def ahead_m(self, from_m: float, to_m: float) -> float:
        """How far to drive between two stations. Negative, if behind, only on an open line."""
        return (to_m - from_m) % self.length_m if self.loop else to_m - from_m

    def shift_m(self, from_m: float, to_m: float) -> float:
        """The signed distance between two stations, the short way round a loop."""
        return math.remainder(to_m - from_m, self.length_m) if self.loop else to_m - from_m

    def pose_at(self, station_m: float) -> Pose:
        station_m = self.wrap(station_m)
        index = min(bisect_right(self.stations_m, station_m), len(self._segments)) - 1
        x, y, cos, sin, _ = self._segments[index]
        along_m = station_m - self.stations_m[index]
        return Pose(x + cos * along_m, y + sin * along_m, math.atan2(sin, cos))

    def locate(
        self,
        point: Point,
        within_m: float,
        yaw: float | None = None,
        last_m: float | None = None,
        moved_m: float = 15.0,
    ) -> Place | None:
        """Where a vehicle is on the line, or None if no part within `within_m` runs its way.

        With `yaw`, parts that run over 90° from it are left out, so an oncoming vehicle is not
        found. Parts within `moved_m` of its last station `last_m` win over all others, which
        keeps it on its branch at a crossing or a hairpin.
        """
        ahead = None if yaw is None else (math.cos(yaw), math.sin(yaw))
        best: tuple[bool, float, float, float] | None = None
        for index in self._near(point, within_m):
            x, y, cos, sin, length_m = self._segments[index]
            agreement = 1.0 if ahead is None else ahead[0] * cos + ahead[1] * sin
            if agreement < 0:
                continue
            dx, dy = point[0] - x, point[1] - y
            along_m = clamp(dx * cos + dy * sin, 0.0, length_m)
            offset_m = math.hypot(dx - cos * along_m, dy - sin * along_m)
            if offset_m > within_m:
                continue
            station_m = self.stations_m[index] + along_m
            jumped = last_m is not None and abs(self.shift_m(last_m, station_m)) > moved_m
            cost_m = offset_m + 2 * within_m * max(0.0, _ALIGNED - agreement)
            rank = jumped, cost_m, station_m, offset_m
            if best is None or rank < best:
                best = rank
        return None if best is None else Place(self.wrap(best[2]), best[3])

    def _near(self, point: Point, within_m: float) -> set[int]:
        (x, y), cells = point, self._cells
        found: set[int] = set()
        for column in _spanned(x - within_m, x + within_m):
            for row in _spanned(y - within_m, y + within_m):
                found.update(cells.get((column, row), ()))
        return found

    @cached_property
    def _cells(self) -> dict[tuple[int, int], list[int]]:
        cells = defaultdict(list)
        for index, (x, y, cos, sin, length_m) in enumerate(self._segments):
            steps = math.ceil(length_m / _CELL_M)
            marks = (length_m * step / steps for step in range(steps + 1))
            pieces = pairwise((x + cos * mark, y + sin * mark) for mark in marks)
            for cell in {cell for start, end in pieces for cell in _cells_of(start, end)}:
                cells[cell].append(index)
        return dict(cells)


def _cells_of(a: Point, b: Point) -> list[tuple[int, int]]:
    """The cells that the box round two points touches."""
    columns, rows = (_spanned(*sorted(ends)) for ends in zip(a, b, strict=True))
    return [(column, row) for column in columns for row in rows]


def _spanned(from_m: float, to_m: float) -> range:
    return range(int(from_m // _CELL_M), int(to_m // _CELL_M) + 1)
