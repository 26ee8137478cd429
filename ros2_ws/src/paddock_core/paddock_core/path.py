"""Drivable paths: a start pose and a run of arcs, forwards or backwards."""

import math
from dataclasses import dataclass
from itertools import groupby

from paddock_core.geometry import Pose, clamp


@dataclass(frozen=True, slots=True)
class Arc:
    """A stretch at one steering angle. Negative length reverses; curvature 0 is straight."""

    length_m: float
    curvature: float = 0.0

    @property
    def gear(self) -> int:
        return -1 if self.length_m < 0 else 1


@dataclass(frozen=True, slots=True)
class Waypoint:
    """A pose, with the gear and curvature of the step that arrives at it."""

    pose: Pose
    gear: int
    curvature: float


@dataclass(frozen=True, slots=True)
class DrivePath:
    start: Pose
    arcs: tuple[Arc, ...] = ()

    @property
    def length_m(self) -> float:
        return sum(abs(arc.length_m) for arc in self.arcs)

    @property
    def end(self) -> Pose:
        pose = self.start
        for arc in self.arcs:
            pose = pose.advance(arc.length_m, arc.curvature)
        return pose

    def pieces(self) -> list["DrivePath"]:
        """The path cut at each cusp."""
        pieces: list[DrivePath] = []
        for _, arcs in groupby((arc for arc in self.arcs if arc.length_m), lambda arc: arc.gear):
            pieces.append(DrivePath(pieces[-1].end if pieces else self.start, tuple(arcs)))
        return pieces

    def after(self, distance_m: float) -> "DrivePath":
        """What is left once `distance_m` has been driven."""
        start, left = self.start, []
        for arc in self.arcs:
            driven_m = clamp(distance_m, 0.0, abs(arc.length_m))
            start = start.advance(driven_m * arc.gear, arc.curvature)
            distance_m -= driven_m
            if driven_m < abs(arc.length_m):
                left.append(Arc(arc.length_m - driven_m * arc.gear, arc.curvature))
        return DrivePath(start, tuple(left))

    def until(self, distance_m: float) -> "DrivePath":
        """The first `distance_m` of the path."""
        arcs = []
        for arc in self.arcs:
            if distance_m > 0:
                arcs.append(Arc(min(distance_m, abs(arc.length_m)) * arc.gear, arc.curvature))
            distance_m -= abs(arc.length_m)
        return DrivePath(self.start, tuple(arcs))

    def waypoints(self, step_m: float) -> list[Waypoint]:
        """Samples at most `step_m` apart, among them the start and the end of every arc."""
        arcs = [arc for arc in self.arcs if arc.length_m]
        first = arcs[0] if arcs else Arc(0.0)
        points = [Waypoint(self.start, first.gear, first.curvature)]
        for arc in arcs:
            origin = points[-1].pose
            steps = math.ceil(abs(arc.length_m) / step_m)
            for step in range(1, steps + 1):
                pose = origin.advance(arc.length_m * step / steps, arc.curvature)
                points.append(Waypoint(pose, arc.gear, arc.curvature))
        return points
