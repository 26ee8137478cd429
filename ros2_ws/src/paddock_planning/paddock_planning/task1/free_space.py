"""One arena as the kernels see it: what is free, and the ways from one pose to another."""

import math
from typing import NamedTuple

import numpy as np

from paddock_core.arena.layout import SIDE_M
from paddock_core.arena.plan import Leg, View
from paddock_core.geometry import Pose, wrap_angle
from paddock_core.path import Arc, DrivePath
from paddock_planning.kernels import direct, drive_time, flood, hybrid_astar, sweep
from paddock_planning.kernels.compiling import Floats, Ints, Place
from paddock_planning.task1.scene import Scene
from paddock_planning.workspace import Workspace

LEVELS = range(3)
"""Level 0 keeps the full margin, and room for all doubt of a block. Each later one halves both."""

FORWARDS, BACKWARDS, BOTH_WAYS = 1.0, -1.0, 0.0
"""Whether a path will be driven from its root, to its root, or either way."""


class Search(NamedTuple):
    """A search that has not `ended` can go on; its path will take at least `bound_s`."""

    path: Floats | None
    bound_s: float
    ended: bool
    expansions: int


class Escape(NamedTuple):
    """`goal` is the row that `path` leads to, or -1."""

    goal: int
    path: Floats
    nodes: int


def place_of(pose: Pose) -> Place:
    return float(pose.x), float(pose.y), wrap_angle(pose.yaw)


def rows_of(arcs: tuple[Arc, ...]) -> Floats:
    return np.array([(arc.length_m, arc.curvature) for arc in arcs], np.float64).reshape(-1, 2)


def retraced(path: Floats) -> Floats:
    return np.multiply(path[::-1], (-1.0, 1.0))


class FreeSpace:
    """A path that leaves `start` may keep as little room near there as the car has already."""

    def __init__(self, workspace: Workspace, scene: Scene, start: Pose) -> None:
        self.settings = workspace.settings
        self.start = place_of(start)
        self._work, self.scene = workspace, scene
        vehicle, planner = self.settings.vehicle, self.settings.planner
        blocks = len(scene.squares)
        squares = scene.blocks
        plain = sweep.Field(
            blocks=squares,
            low_m=-float(planner.overhang_m),
            high_m=SIDE_M + planner.overhang_m,
            nose_m=float(vehicle.nose_m),
            tail_m=float(vehicle.tail_m),
            half_width_m=vehicle.width_m / 2,
            margin_m=planner.clearance_m,
            lane_m=planner.clear_ahead_m,
            half_lane_m=planner.lane_width_m / 2,
            lane_gear=FORWARDS,
            curvature=vehicle.max_curvature / planner.radius_factor,
            least_piece_m=planner.least_piece_m,
            origin=self.start[:2],
            excused=np.full(blocks + 4, math.inf),
        )
        rooms_m = np.empty(blocks + 4)
        sweep.measure_room(plain, self.start, rooms_m)
        self.start_room_m = float(rooms_m[:blocks].min(initial=math.inf))
        self._fields: dict[tuple[int, float, bool], sweep.Field] = {}
        for level in LEVELS:
            field = plain._replace(blocks=squares.copy(), margin_m=self.margin_m(level))
            field.blocks[:, 2] += squares[:, 3] / (1 << level)
            sweep.measure_room(field, self.start, rooms_m)
            for way in (FORWARDS, BACKWARDS, BOTH_WAYS):
                self._fields[level, way, False] = field = field._replace(lane_gear=way)
                self._fields[level, way, True] = field._replace(excused=rooms_m - sweep.SKIN_M)

    def starting_at(self, start: Pose) -> "FreeSpace":
        return FreeSpace(self._work, self.scene, start)

    def field(self, level: int) -> sweep.Field:
        """For a path that leaves the start."""
        return self._fields[level, FORWARDS, True]

    def margin_m(self, level: int) -> float:
        return self.settings.planner.clearance_m / (1 << level)

    def given_up_m(self, level: int) -> float:
        """The most by which a level's room is less than level 0's."""
        doubt_m = max(square.doubt_m for square in self.scene.squares.values())
        return (self.margin_m(0) + doubt_m) * (1 - 1 / (1 << level))

    def slacks_m(self, level: int, places: Floats) -> Floats:
        """The room to spare of a car that stands at each place; negative where it may not."""
        slacks_m = np.empty(len(places))
        sweep.measure_slack(self._fields[level, BOTH_WAYS, False], places, slacks_m)
        return slacks_m

    def is_free(self, level: int, start: Place, path: Floats, leaving: bool = False) -> bool:
        return sweep.is_free(self._fields[level, FORWARDS, leaving], start, path)

    def touches(self, start: Place, path: Floats) -> bool:
        """Whether the body comes within half the narrowest margin of a block, or leaves the arena.

        It is a little laxer than any search, so a path that one has found passes however it is cut.
        """
        field = self._fields[LEVELS[-1], FORWARDS, True]
        field = field._replace(
            margin_m=field.margin_m / 2,
            low_m=field.low_m - 2 * sweep.SKIN_M,
            high_m=field.high_m + 2 * sweep.SKIN_M,
            lane_m=0.0,
            half_lane_m=0.0,
        )
        return not sweep.is_free(field, start, path)

    def time_s(self, start: Place, path: Floats) -> float:
        field = self._fields[0, FORWARDS, False]
        return drive_time.drive_time(self._work.timing, field, start, path)

    def walls_m(self, level: int, places: Floats) -> Floats:
        """How far each turn can go out of each place, and into it."""
        walls_m = np.empty((len(places), 2, 4))
        for index, way in enumerate((FORWARDS, BACKWARDS)):
            direct.measure_walls(self._fields[level, way, True], places, index, walls_m)
        return walls_m

    def bounds_s(self, places: Floats, firsts: Ints, walls_m: Floats) -> Floats:
        """Two tables of lower bounds: on any path between two places, and on a direct one."""
        work, field = self._work, self._fields[0, FORWARDS, False]
        times_s = np.zeros((2, len(places), len(places)))
        direct.bound_times(field, work.timing, work.shots, places, firsts, walls_m, times_s)
        return times_s

    def shoot(
        self, level: int, leaving: bool, places: Floats, walls_m: Floats, pairs: Ints
    ) -> tuple[Floats, Floats]:
        """The time of each pair's quickest free Reeds-Shepp path, and the last pair's path."""
        work, field = self._work, self._fields[level, FORWARDS, leaving]
        times_s = np.empty(len(pairs))
        arcs = direct.shoot(
            field, work.timing, work.shots, places, walls_m, pairs, work.tree.walls_m, times_s
        )
        return times_s, work.shots.trial[:arcs].copy()

    def search(
        self,
        level: int,
        start: Place,
        goal: Place,
        way: float,
        most_expansions: int,
        pause_above_s: float = math.inf,
    ) -> Search:
        """Hybrid A* from start to goal. `BACKWARDS` grows the tree from the goal."""
        work, field = self._work, self._fields[level, way, start == self.start]
        ends = (start, goal) if way == FORWARDS else (goal, start)
        arcs, bound_s, ended, expansions = hybrid_astar.search(
            field, work.timing, work.shots, work.tree, *ends, pause_above_s, most_expansions,
            work.path,
        )  # fmt: skip
        return Search(work.path[:arcs].copy() if arcs >= 0 else None, bound_s, ended, expansions)

    def escape(
        self, level: int, root: Place, goals: Floats, way: float, cell_m: float, most_nodes: int
    ) -> Escape:
        """Some path, not the quickest, from the root to any one of the goals."""
        work, field = self._work, self._fields[level, way, way == FORWARDS and root == self.start]
        goal, arcs, nodes = flood.flood(
            field, work.timing, work.shots, work.tree, root, goals, cell_m, most_nodes
        )
        return Escape(goal, work.shots.trial[:arcs].copy(), nodes)

    def clearance_m(self, start: Place, level: int) -> float:
        """The margin that a path from there keeps."""
        if start == self.start and self.start_room_m < self.margin_m(level) + 2 * sweep.SKIN_M:
            return max(self.start_room_m - 2 * sweep.SKIN_M, 0.0)
        return self.margin_m(level)

    def leg(self, view: View, start: Place, path: Floats, level: int) -> Leg:
        arcs = tuple(Arc(*row) for row in path.tolist())
        time_s = self.time_s(start, path) + self.settings.planner.look_s
        return Leg(view, DrivePath(Pose(*start), arcs), time_s, self.clearance_m(start, level))
