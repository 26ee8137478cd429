"""What truly happened, from the bodies' poses and the map alone."""

import math
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from paddock_core.settings.vehicle import Vehicle
from paddock_core.site.site_map import Course, SiteMap
from paddock_planning.kernels.compiling import Floats
from paddock_sim.fleet.kernels.gaps import least_gap_m

_GATE_HALF_M, _CHORD_M, _LANE_HALF_M = 4.0, 2.0, 2.5
_FAR_M = 1e4


@dataclass(frozen=True, slots=True)
class TrueHole:
    course: str
    hole: int
    entered_s: float
    left_s: float


class Truth:
    """`contacts` has the time and the two carts of each first touch between two."""

    def __init__(self, vehicle: Vehicle, poses: Floats, step_s: float) -> None:
        self._poses, self._before, self._step_s = poses, poses.copy(), step_s
        self._half = complex(vehicle.length_m, vehicle.width_m) / 2
        self._middle_m = vehicle.length_m / 2 - vehicle.tail_m
        self._touched = np.zeros((len(poses), len(poses)), bool)
        self._tracks = [array("d", (0.0, x, y)) for x, y, _ in poses.tolist()]
        self.contacts: list[tuple[float, int, int]] = []
        self.least_gap_m, self.moved_s = math.inf, [0.0] * len(poses)
        self._judge(poses - (1e-9, 0, 0), 0.0)

    def note(self, now_s: float, moved: Sequence[int]) -> None:
        for cart in moved:
            self._tracks[cart].extend((now_s, self._poses[cart, 0], self._poses[cart, 1]))
            self.moved_s[cart] = now_s
        self._judge(self._before, now_s)
        self._before[:] = self._poses

    def _judge(self, before: Floats, now_s: float) -> None:
        within_m = min(max(self.least_gap_m, 1e-3), _FAR_M)
        shape = self._middle_m, self._half
        gap_m = least_gap_m(before, self._poses, *shape, within_m, self._touched)
        if gap_m < within_m:
            self.least_gap_m = min(self.least_gap_m, gap_m)
        if not gap_m and self._touched.sum() > len(self.contacts):
            known = {(one, two) for _, one, two in self.contacts}
            pairs = ((one, two) for one, two in np.argwhere(self._touched).tolist())
            self.contacts += [(now_s, *pair) for pair in pairs if pair not in known]

    def steps(self, cart: int) -> tuple[Floats, Floats]:
        """When each of its steps ended, and how long it was."""
        times_s, points = self._track(cart)
        return times_s[1:], np.abs(np.diff(points))

    def holes(self, cart: int, courses: Sequence[Course]) -> Iterator[TrueHole]:
        """Those that it has driven, in their order, by when its rear axle crossed their ends."""
        after_s = 0.0
        for course in courses:
            for hole in sorted(course.holes, key=lambda each: each.from_m):
                entered_s = self._crossed_s(cart, course, hole.from_m, after_s)
                after_s = self._crossed_s(cart, course, hole.to_m, entered_s)
                if after_s == math.inf:
                    return
                yield TrueHole(course.name, hole.number, entered_s, after_s)

    def _crossed_s(self, cart: int, course: Course, station_m: float, after_s: float) -> float:
        times_s, points = self._track(cart)
        behind, gate, ahead = (
            complex(*course.line.pose_at(station_m + m).point) for m in (-_CHORD_M, 0, _CHORD_M)
        )
        seen = (points - gate) * abs(ahead - behind) / (ahead - behind)
        crosses = (seen.real[:-1] < 0) & (seen.real[1:] >= 0) & (times_s[1:] >= after_s)
        for index in np.flatnonzero(crosses & (np.abs(seen.imag[1:]) < _GATE_HALF_M))[:1]:
            past = seen.real[index + 1] / (seen.real[index + 1] - seen.real[index])
            return float(times_s[index + 1] - past * self._step_s)
        return math.inf

    def _track(self, cart: int) -> tuple[Floats, np.ndarray]:
        times_s, xs, ys = np.array(self._tracks[cart]).reshape(-1, 3).T
        return times_s, xs + 1j * ys


def at_home(site: SiteMap, poses: Floats, room_m: float) -> list[bool]:
    """Whether each is behind a home stop on its course, by no more than `room_m`."""
    lanes = []
    for home in (shapely.Point(each.point) for each in site.destinations if each.home):
        for course in site.courses.values():
            line = shapely.LineString(course.line.points)
            if line.distance(home) <= _GATE_HALF_M:
                back_m = line.project(home) - np.arange(0.0, room_m)
                back_m = back_m % line.length if course.line.loop else back_m[back_m >= 0]
                lanes += list(shapely.line_interpolate_point(line, back_m))
    away_m = shapely.distance(shapely.multipoints(lanes), shapely.points(poses[:, :2]))
    return [bool(each <= _LANE_HALF_M) for each in away_m]
