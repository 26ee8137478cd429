"""The routes of Task 2, each the quickest free one of a family of tangent paths.

A route goes on from one of several `stems`: stretches of the path that the car is on, or ways back
from where it stands. A side is 1 for the east and -1 for the west.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise, product

from paddock_core.arena import task2
from paddock_core.arena.task2 import DEPTH_M, Bounds, Measured
from paddock_core.camera_mount import CameraMount
from paddock_core.geometry import Point, Pose, clamp
from paddock_core.path import Arc, DrivePath
from paddock_core.settings import Settings
from paddock_planning.clearance import is_clear
from paddock_planning.task2.tangent_path import Circle, tangent_path

NORTH = math.pi / 2
_FAR_M = 9.0
_LEAST_SPARE_M = 0.04
_SWING_S, _CUSP_S = 0.2, 1.0
# Circles round the ends of obstacle 2: radius in least radii, and how far behind its middle.
_END_CIRCLES = ((1, 0), (1, 0.05), (1, -0.05), (1.15, 0), (1.15, -0.1), (1.3, -0.05), (1.3, -0.15))
# Arrow 2 comes into view once the car is straight in its lane, so that should be early.
_IN_LANE_BY_M, _LATE_S_PER_M = 0.25, 3.0
_PARKED_TAIL_M, _PARKED_ASIDE_M = 0.06, 0.05

_Candidates = Iterable[tuple[DrivePath, Sequence[Circle], Pose, float]]
"""A stem, the circles after its first, the pose on the last of them, and a straight from there."""


class Task2Router:
    def __init__(self, settings: Settings) -> None:
        self._vehicle, self._margin_m = settings.vehicle, settings.task2.margin_m
        self._mount = CameraMount.of(settings)
        self._fixed_routes = settings.task2.mode == "rails"
        self.radius_m = settings.planner.radius_factor * settings.vehicle.min_radius_m
        self._radii_m = (
            (self.radius_m,) if self._fixed_routes else (self.radius_m, 2.2 * self.radius_m)
        )
        self._pass_m = settings.vehicle.width_m / 2 + self._margin_m
        self._lane_m = DEPTH_M / 2 + self._pass_m
        # From here a quarter turn still ends clear of both obstacles, after the shortest gap.
        self.look_back_m = task2.GAPS_M[0] + DEPTH_M / 2

    def ways_back(self, pose: Pose) -> list[DrivePath]:
        """Stems for a car that stands."""
        bends = (0.0, 1 / self.radius_m, -1 / self.radius_m)
        backs = product((0.1, 0.25, 0.45), bends)
        return [DrivePath(pose, (Arc(-m, bend),)) for m, bend in backs]

    def back_off(self, pose: Pose, card: Point, back_m: float, seen: Measured) -> DrivePath | None:
        """A short way back that turns the camera to a card, as far as there is room."""
        x, y = self._mount.in_plan(pose).to_local(*card)
        most = 1 / self.radius_m
        bend = clamp(-math.atan2(y, x) / back_m, -most, most)
        ways = (DrivePath(pose, (Arc(-back_m, bend * share),)) for share in (1, 0.5, 0))
        return self._first_clear(ways, _blocks(seen))

    def to_lane(self, stems: Sequence[DrivePath], seen: Measured, side: int) -> DrivePath | None:
        """Past obstacle 1, to where arrow 2 is read at the latest."""
        assert seen.near1_m is not None
        (x, end_m), abreast_m = self._lane_end(seen, side).point, seen.near1_m + DEPTH_M / 2
        joins_m = {end_m, *(abreast_m - 0.1 * step for step in range(6))}
        timed = [
            (self._time_s(path) + _LATE_S_PER_M * max(y - seen.near1_m + _IN_LANE_BY_M, 0), path)
            for y in sorted(joins_m)
            for path in self._paths(self._to(stems, Pose(x, y, NORTH), end_m - y))
        ]
        blocks = [*_blocks(seen), _barrier(seen.x1, seen.near1_m, -side)]
        return self._first_clear((path for _, path in sorted(timed, key=lambda t: t[0])), blocks)

    def to_sweep(self, stems: Sequence[DrivePath], seen: Measured, side: int) -> DrivePath | None:
        """From the lane on `side`, turn along obstacle 2 and back up until the IR is on it."""
        turned = self._turned(seen, side)
        back_m = self.sweep_again(turned, seen, side).arcs[0].length_m
        return self._quickest(self._to(stems, turned, back_m), _blocks(seen))

    def sweep_again(self, pose: Pose, seen: Measured, side: int) -> DrivePath:
        """Straight back, until the IR is just short of the middle of obstacle 2."""
        back_m = side * (seen.x2 - pose.x) + self._vehicle.ir_ahead_m + DEPTH_M / 4
        return DrivePath(pose, (Arc(-back_m),))

    def back_to_lane(self, pose: Pose, seen: Measured, side: int) -> DrivePath:
        """A stem that undoes the sweep, for the far end of obstacle 2."""
        along_m = pose.to_local(*self._turned(seen, side).point)[0]
        return DrivePath(pose, (Arc(along_m), Arc(-NORTH * self.radius_m, side / self.radius_m)))

    def round_and_home(
        self,
        stems: Sequence[DrivePath],
        seen: Measured,
        first: int,
        second: int,
        spare_m: float = 0.0,
    ) -> DrivePath | None:
        assert seen.near1_m is not None
        assert seen.near2_m is not None
        blocks = _blocks(seen)
        barriers = [
            _barrier(seen.x1, seen.near1_m, -first),
            _barrier(seen.x2, seen.near2_m, -second),
        ]
        before = any(stem.end.y < seen.near1_m for stem in stems)
        vias = [(), *self._round_first(seen, first, first)] if before else [()]
        routes, cramped = [], False
        for end in self._end_circles(seen, second):
            behind = Pose(seen.x2, end.y + abs(end.radius_m), NORTH + second * NORTH)
            apex = Pose(end.x, behind.y, behind.yaw)
            candidates = [
                (s, (*via, end), apex, abs(end.x - seen.x2)) for s in stems for via in vias
            ]
            if out := self._quickest(candidates, blocks + barriers):
                other = Circle(2 * seen.x2 - end.x, end.y, end.radius_m)
                across = DrivePath(behind, (Arc(abs(end.x - seen.x2)),))
                wide = task2.obstacle_bounds(seen.x1, seen.near1_m, DEPTH_M + 2 * spare_m)
                home = self._to_carpark([across], seen, [()], [-second], spare_m)
                if back := self._quickest(home, [wide, *blocks[1:]], other.radius_m):
                    routes.append(DrivePath(out.start, out.arcs + back.arcs))
                cramped |= not back
        if not routes and cramped and spare_m:
            less_m = spare_m / 2 if spare_m > _LEAST_SPARE_M else 0.0
            return self.round_and_home(stems, seen, first, second, less_m)
        return min(routes, key=self._time_s, default=None)

    def home(
        self, stems: Sequence[DrivePath], seen: Measured, second: int
    ) -> tuple[DrivePath, str] | None:
        """From rest, once round the back: the route, and what it was checked against."""
        assert seen.near2_m is not None
        ends: list[tuple[Circle, ...]] = [()]
        if stems[0].start.y > seen.near2_m:
            ends += [
                (Circle(2 * seen.x2 - c.x, c.y, c.radius_m),)
                for c in self._end_circles(seen, second)
            ]
        candidates = list(self._to_carpark(stems, seen, ends, [1, -1]))
        barrier = _barrier(seen.x2, seen.near2_m, second)
        for blocks, model in (
            ([*_blocks(seen), barrier], "the full model"),
            ([*_obstacles(seen), barrier], "the measured obstacles only"),
            ([barrier], "nothing: straight at the goal"),
        ):
            if route := self._quickest(candidates, blocks):
                return route, model
        return None

    def _lane_end(self, seen: Measured, side: int) -> Pose:
        assert seen.near1_m is not None
        y = max(seen.near1_m + DEPTH_M / 2, (seen.near2_m or 0.0) - self.look_back_m)
        return Pose(seen.x1 + side * self._lane_m, y, NORTH)

    def _turned(self, seen: Measured, side: int) -> Pose:
        lane = self._lane_end(seen, side)
        return lane.advance(NORTH * self.radius_m, side / self.radius_m)

    def _end_circles(self, seen: Measured, side: int) -> Iterator[Circle]:
        assert seen.near2_m is not None
        assert seen.length_m is not None
        for radii, behind_m in _END_CIRCLES[:2] if self._fixed_routes else _END_CIRCLES:
            radius_m = radii * self.radius_m
            inside_m2 = (radius_m - self._pass_m) ** 2 - (abs(behind_m) + DEPTH_M / 2) ** 2
            if inside_m2 >= 0:
                x = seen.x2 + side * max(seen.length_m / 2 - math.sqrt(inside_m2), 0.0)
                yield Circle(x, seen.near2_m + DEPTH_M / 2 + behind_m, side * radius_m)

    def _round_first(
        self, seen: Measured, side: int, turn: int, spare_m: float = 0.0
    ) -> list[tuple[Circle, ...]]:
        assert seen.near1_m is not None
        x, y = seen.x1 + side * (self._lane_m + 0.01 + spare_m), seen.near1_m + DEPTH_M / 2
        return [(Circle(x - side * r, y, turn * r),) for r in self._radii_m]

    def _to_carpark(
        self,
        stems: Sequence[DrivePath],
        seen: Measured,
        ends: Sequence[tuple[Circle, ...]],
        sides: Sequence[int],
        spare_m: float = 0.0,
    ) -> _Candidates:
        y = -_PARKED_TAIL_M - self._vehicle.tail_m
        vias = [
            (),
            *(via for side in sides for via in self._round_first(seen, side, -side, spare_m)),
        ]
        for side, end, via in product(sides, ends, vias):
            goal = Pose(side * _PARKED_ASIDE_M, y, -NORTH)
            for stem, last, _, _ in self._to(stems, goal, 0.0):
                yield stem, (*end, *via, *last), goal, 0.0

    def _to(self, stems: Sequence[DrivePath], goal: Pose, straight_m: float) -> _Candidates:
        for stem, radius_m, way in product(stems, self._radii_m, (1, -1)):
            yield stem, (Circle.at(goal, way * radius_m),), goal, straight_m

    def _paths(
        self, candidates: _Candidates, first_radius_m: float | None = None
    ) -> Iterator[DrivePath]:
        radii_m = (
            [first_radius_m] if first_radius_m else [*self._radii_m, *(-r for r in self._radii_m)]
        )
        for stem, circles, goal, straight_m in candidates:
            fork = stem.end
            for radius_m in radii_m:
                arcs = tangent_path(fork.yaw, (Circle.at(fork, radius_m), *circles), goal.yaw)
                if arcs is not None:
                    whole = (*stem.arcs, *arcs, Arc(straight_m))
                    yield DrivePath(stem.start, tuple(a for a in whole if abs(a.length_m) > 1e-6))

    def _quickest(
        self, candidates: _Candidates, blocks: Sequence[Bounds], first_radius_m: float | None = None
    ) -> DrivePath | None:
        return self._first_clear(
            sorted(self._paths(candidates, first_radius_m), key=self._time_s), blocks
        )

    def _first_clear(
        self, paths: Iterable[DrivePath], blocks: Sequence[Bounds]
    ) -> DrivePath | None:
        # Paths are laid at the whole margin, but the front corner swings wider than the axle.
        margin_m = self._margin_m * 2 / 3
        return next((p for p in paths if is_clear(p, blocks, self._vehicle, margin_m)), None)

    def _time_s(self, path: DrivePath) -> float:
        """Only good enough to rank the candidates."""
        vehicle = self._vehicle
        time_s = sum(
            abs(arc.length_m) / vehicle.speed_limit_mps(arc.curvature) for arc in path.arcs
        )
        for arc, following in pairwise(path.arcs):
            time_s += _SWING_S * abs(following.curvature - arc.curvature) * vehicle.min_radius_m
            time_s += _CUSP_S * (following.gear != arc.gear)
        return time_s


def _obstacles(seen: Measured) -> list[Bounds]:
    """An obstacle 2 of unknown length is taken to be the longest."""
    blocks = [] if seen.near1_m is None else [task2.obstacle_bounds(seen.x1, seen.near1_m)]
    if seen.near2_m is not None:
        length_m = seen.length_m or task2.LENGTHS_M[1]
        blocks.append(task2.obstacle_bounds(seen.x2, seen.near2_m, length_m))
    return blocks


def _blocks(seen: Measured) -> list[Bounds]:
    """The side walls are taken to be as near as the rules allow."""
    wall_m = (seen.length_m or task2.LENGTHS_M[0]) / 2 + task2.LEAST_WALL_CLEARANCE_M
    walls = [
        (-_FAR_M, -_FAR_M, seen.x2 - wall_m, _FAR_M),
        (seen.x2 + wall_m, -_FAR_M, _FAR_M, _FAR_M),
    ]
    return [*_obstacles(seen), *walls, *task2.CARPARK_WALLS]


def _barrier(x: float, near_m: float, side: int) -> Bounds:
    """Closes the way past an obstacle on one side."""
    west, east = sorted((x, side * _FAR_M))
    return west, near_m, east, near_m + DEPTH_M
