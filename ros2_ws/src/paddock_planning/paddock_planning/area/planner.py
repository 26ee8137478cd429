"""Paths to a point inside a map's area, round whatever the scan shows."""

import math
from collections.abc import Sequence

import numpy as np

from paddock_core.geometry import Point, Pose
from paddock_core.path import Arc, DrivePath
from paddock_core.scan import Points
from paddock_core.settings import Settings
from paddock_core.site.floor_map import Rings
from paddock_planning.area.grid import CELL_M, COARSE, Area
from paddock_planning.area.search import SPENT, Costs, Scene, free_along, measure, search
from paddock_planning.kernels.compiling import Floats
from paddock_planning.workspace import empty_shots, empty_tree

NOTHING: Points = np.zeros(0, complex)
MOST_ARCS = 400
_MOST_NODES = 1 << 16
_EXPANSIONS = 200
_EXPANSIONS_PER_M = 50
_HEADINGS = np.linspace(-math.pi, math.pi, 16, endpoint=False)
_REVERSE_SHARE = 1.2
# A path that is being driven may lose this much of its margin to noise before it is blocked.
_WORN_MARGIN = 0.75
# Returns this near the area's edge are its walls, which the grid knows better.
_WALL_M = 2 * CELL_M


class AreaPlanner:
    """The heading on arrival is free. The same input gives the same path."""

    def __init__(self, settings: Settings, polygons: Sequence[Rings]) -> None:
        self._vehicle = vehicle = settings.vehicle
        self._margin_m = settings.tour.margin_m
        curvature = vehicle.max_curvature / settings.planner.radius_factor
        arc_mps = vehicle.speed_limit_mps(curvature)
        self._costs = Costs(
            curvature,
            straight_s_per_m=1 / vehicle.top_speed_mps,
            arc_s_per_m=1 / arc_mps,
            reverse_share=_REVERSE_SHARE,
            swing_s_m=vehicle.steer_time_s * vehicle.min_radius_m / 2,
            cusp_s=arc_mps / vehicle.accel_mps2 + vehicle.steer_time_s,
        )
        self._comfort_m = 3 * self._margin_m
        walkable_m = vehicle.width_m / 2 + self._margin_m - COARSE * CELL_M / 2
        self.area = Area(polygons, walkable_m, self._toll)
        self._middle_m = vehicle.nose_m - vehicle.length_m / 2
        corners = [complex(*corner) - self._middle_m for corner in vehicle.corners(Pose())]
        sides = [
            np.linspace(start, end, math.ceil(abs(end - start) / self._margin_m), endpoint=False)
            for start, end in zip(corners, corners[1:] + corners[:1], strict=True)
        ]
        self._outline = np.concatenate(sides).view(float).reshape(-1, 2)
        self._path = np.zeros((MOST_ARCS, 2))
        self._shots, self._tree = empty_shots(MOST_ARCS), empty_tree(_MOST_NODES, SPENT + 1)

    def warm_up(self) -> None:
        """Compile or load the kernels, so that no later call waits for that."""
        x, y = self.area.origin
        scene, walk_m = self._scene(Pose(x, y), NOTHING), self.area.walk_m((x, y))
        self._search(scene, walk_m, np.zeros((1, 4)), 0)
        self.free_m(DrivePath(Pose(x, y)), NOTHING)

    def unmapped(self, points: Points, pose: Pose) -> Points:
        """The returns that the map does not explain, and the walls right beside the vehicle."""
        middle = complex(*pose.to_parent(self._middle_m))
        body_m = math.hypot(self._vehicle.length_m, self._vehicle.width_m) / 2
        beside = np.abs(points - middle) < body_m + self._margin_m
        return points[beside | (self.area.room_m(points) > _WALL_M)]

    def has_room(self, goal: Point, points: Points = NOTHING) -> bool:
        """Whether the vehicle could stand there, at some heading."""
        return len(self._goals(self._scene(None, points), goal, None)) > 0

    def plan(
        self, start: Pose, goal: Point, points: Points, onward: Point | None = None, effort: int = 1
    ) -> DrivePath | None:
        """A path that arrives well placed to go on to `onward`. More `effort` searches longer."""
        scene, walk_m = self._scene(start, points), self.area.walk_m(goal)
        goals, away_m = self._goals(scene, goal, onward), walk_m[self.area.cell(start.point)]
        if len(goals) and len(points):
            walk_m = self.area.walk_round_m(goal, points)
            away_m = walk_m[self.area.cell(start.point)]
        if not len(goals) or away_m == math.inf:
            return None
        most = effort * (_EXPANSIONS + round(_EXPANSIONS_PER_M * away_m))
        if (count := self._search(scene, walk_m, goals, most)) < 0:
            return None
        return DrivePath(start, tuple(Arc(*arc) for arc in self._path[:count].tolist()))

    def free_m(self, path: DrivePath, points: Points) -> float:
        """How far a path is still free; infinite if all of it is."""
        scene = self._scene(path.start, points)._replace(margin_m=self._margin_m * _WORN_MARGIN)
        arcs = np.array([(arc.length_m, arc.curvature) for arc in path.arcs], float).reshape(-1, 2)
        start = path.start
        return free_along(scene, (float(start.x), float(start.y), float(start.yaw)), arcs)

    def _toll(self, rooms_m: Floats) -> Floats:
        cramped = np.clip(1 - (rooms_m - self._vehicle.width_m / 2) / self._comfort_m, 0.0, 1.0)
        return 1 + 2 * cramped**2 * self._costs.arc_s_per_m / self._costs.straight_s_per_m

    def _search(self, scene: Scene, walk_m: Floats, goals: Floats, most: int) -> int:
        return search(
            scene, self._costs, self._shots, self._tree, walk_m, COARSE * CELL_M, goals, most,
            self._path,
        )  # fmt: skip

    def _scene(self, start: Pose | None, points: Points) -> Scene:
        vehicle, area = self._vehicle, self.area
        half_length_m, half_width_m = vehicle.length_m / 2, vehicle.width_m / 2
        rows = np.full((len(points), 3), math.inf)
        rows[:, 0], rows[:, 1] = points.real, points.imag
        place = (float(start.x), float(start.y), float(start.yaw)) if start else (0.0, 0.0, 0.0)
        scene = Scene(
            area.rooms_m, area.origin, CELL_M, self._outline, self._middle_m, half_length_m,
            half_width_m, self._margin_m, self._comfort_m, rows, place, math.inf,
        )  # fmt: skip
        if start is None:
            return scene
        turn = complex(math.cos(start.yaw), -math.sin(start.yaw))
        seen = (points - complex(*start.to_parent(self._middle_m))) * turn
        ahead_m = np.maximum(np.abs(seen.real) - half_length_m, 0.0)
        rows[:, 2] = np.hypot(ahead_m, np.maximum(np.abs(seen.imag) - half_width_m, 0.0))
        rooms_m = np.zeros((1, 2))
        measure(scene, np.array([place]), rooms_m)
        return scene._replace(start_room_m=float(rooms_m[0, 0]))

    def _goals(self, scene: Scene, goal: Point, onward: Point | None) -> Floats:
        goals, rooms_m = np.zeros((len(_HEADINGS), 4)), np.zeros((len(_HEADINGS), 2))
        goals[:, 0], goals[:, 1], goals[:, 2] = *goal, _HEADINGS
        if onward:
            bearing = math.atan2(onward[1] - goal[1], onward[0] - goal[0])
            turns = np.abs((_HEADINGS - bearing + math.pi) % math.tau - math.pi)
            goals[:, 3] = turns / self._costs.curvature * self._costs.arc_s_per_m
        measure(scene, goals, rooms_m)
        goals = goals[rooms_m[:, 1] >= 0]
        return goals[np.argsort(goals[:, 3], kind="stable")]
