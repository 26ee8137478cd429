"""Turns a course, which has corners and noise, into arcs that the vehicle can drive."""

import math
from collections import deque

from paddock_core.geometry import Point, Pose, clamp
from paddock_core.path import Arc, DrivePath
from paddock_core.settings import Settings
from paddock_core.site.centreline import Centreline

# In least radii. A shorter lookahead overshoots a square corner, and a longer one cuts it.
_STEP, _LOOKAHEAD = 0.25, 1.0
# The rest of the lock is the tracker's, to correct with.
_LOCK_SHARE = 0.92
_CARROT_STEPS = (-1, 0, 1)
_MOST_STEPS = 400


class Trail:
    """The track of a pure pursuit of the line, laid ahead and taken up behind.

    What is laid never changes, so the controller can roll from one path onto the next.
    """

    def __init__(self, line: Centreline, pose: Pose, station_m: float, settings: Settings) -> None:
        self._line, self._corridor_m = line, settings.route.corridor_m
        radius_m = settings.vehicle.min_radius_m
        self._step_m, self._lookahead_m = _STEP * radius_m, _LOOKAHEAD * radius_m
        self._lock = _LOCK_SHARE / radius_m
        self._steps = deque[tuple[Pose, Arc]]()  # each arc, after its start
        self._tip = pose
        # These two count on across a loop's seam.
        self._tip_m = self._carrot_m = station_m

    @property
    def tip_m(self) -> float:
        """The station at which the trail ends."""
        return self._line.wrap(self._tip_m)

    @property
    def path(self) -> DrivePath:
        start = self._steps[0][0] if self._steps else self._tip
        return DrivePath(start, tuple(arc for _, arc in self._steps))

    @property
    def length_m(self) -> float:
        return sum(arc.length_m for _, arc in self._steps)

    def take_up(self, pose: Pose) -> None:
        """Drop the steps that lie behind the vehicle."""
        steps = self._steps
        while len(steps) > 1 and steps[1][0].to_local(pose.x, pose.y)[0] > 0:
            steps.popleft()

    def lay(self, distance_m: float) -> bool:
        """Go this much further along the course. False if that would leave the corridor."""
        end_m = self._tip_m + distance_m
        while (left_m := end_m - self._tip_m) > self._step_m / 20:
            arc = Arc(min(self._step_m, left_m), self._pursuit())
            tip = self._tip.advance(arc.length_m, arc.curvature)
            reach_m = 3 * self._lookahead_m
            place = self._line.locate(tip.point, self._corridor_m, None, self.tip_m, reach_m)
            shift_m = self._line.shift_m(self.tip_m, place.station_m) if place else math.inf
            if abs(shift_m) > reach_m or len(self._steps) >= _MOST_STEPS:
                return False
            self._steps.append((self._tip, arc))
            self._tip, self._tip_m = tip, self._tip_m + shift_m
        return True

    def _pursuit(self) -> float:
        furthest_m = self._tip_m + 4 * self._lookahead_m
        self._carrot_m = max(self._carrot_m, self._tip_m)
        while self._carrot_m < furthest_m:
            short_m = self._lookahead_m - math.dist(self._point(self._carrot_m), self._tip.point)
            if short_m < self._step_m / 20:
                break
            self._carrot_m += short_m
        ahead_m, left_m = self._tip.to_local(*self._carrot())
        if ahead_m <= 0:
            return math.copysign(self._lock, left_m)
        return clamp(2 * left_m / (ahead_m**2 + left_m**2), -self._lock, self._lock)

    def _carrot(self) -> Point:
        """The mean of a stretch, or each corner of a drawn bend would jerk the steering."""
        places = [self._point(self._carrot_m + steps * self._step_m) for steps in _CARROT_STEPS]
        xs, ys = zip(*places, strict=True)
        return math.fsum(xs) / len(xs), math.fsum(ys) / len(ys)

    def _point(self, station_m: float) -> Point:
        """An open line goes straight on past its ends."""
        beyond_m = 0.0 if self._line.loop else station_m - self._line.wrap(station_m)
        return self._line.pose_at(station_m).to_parent(beyond_m)
