"""Holds the speed to what can still stop short of an echo that lies in the car's way."""

import math
from dataclasses import dataclass

from paddock_control.filters import RangeFilter
from paddock_control.obstacle_stops.base import ObstacleStop, Way
from paddock_core.geometry import Point, Pose, clamp
from paddock_core.settings import Settings
from paddock_core.signals import Range

_AGREE_M = 0.03
_ROLLING_M = 0.001
_MOST_ECHOES = 3
# How long the car has to stand before an echo is forgotten. One that ended while the car stood
# cannot have been driven out of the cone, so it only has to outlast a spike.
_LOST_ROLLING_S, _LOST_STANDING_S = 1.0, 0.15
# Shares of the body's width. A planned path may pass a block more closely than the car knows
# its own place, so the outer tenth on each side is not guarded.
_GUARDED_HALF_WIDTH = 0.4
_STRAIGHT_AHEAD_HALF_WIDTH = 0.15
_SWEEP_STEP = 0.1
# The car aims this much further off than the gap, for the echo's noise.
_SPARE = 1.05


@dataclass(frozen=True, slots=True)
class Echo:
    """`pose` is the rear axle's when the echo was heard."""

    pose: Pose
    distance_m: float


class EchoMemory:
    """Remembers near echoes: what is off centre leaves the narrow cone before the car hits it.

    It keeps the last of each run of echoes that agree, so a spike is never kept.
    """

    def __init__(self, horizon_m: float) -> None:
        self._horizon_m = horizon_m
        self._last = Range(0.0, None)
        self._newest: Echo | None = None
        self._patience_s: dict[Echo, float] = {}

    @property
    def echoes(self) -> list[Echo]:
        return list(self._patience_s)

    def update(self, heard: Range, pose: Pose, driven_m: float) -> None:
        """Take an unfiltered measurement, made `driven_m` further ahead than the last one."""
        last, self._last = self._last, heard
        rolling = abs(driven_m) > _ROLLING_M
        stood_s = 0.0 if rolling else heard.stamp_s - last.stamp_s
        kept = {
            echo: patience_s - stood_s
            for echo, patience_s in self._patience_s.items()
            if patience_s > stood_s and echo.pose.distance_to(pose) < self._horizon_m
        }
        earlier, self._newest = self._newest, None
        if (
            heard.distance_m is not None
            and last.distance_m is not None
            and heard.distance_m <= self._horizon_m
            and abs(last.distance_m - driven_m - heard.distance_m) <= _AGREE_M
        ):
            if earlier:
                kept.pop(earlier, None)
            self._newest = Echo(pose, heard.distance_m)
            kept[self._newest] = _LOST_ROLLING_S if rolling else _LOST_STANDING_S
        self._patience_s = dict(list(kept.items())[-_MOST_ECHOES:])


class _Steps:
    """Poses at even steps along a forward way, each worked out when it is first needed."""

    def __init__(self, pose_after: Way, length_m: float, most_step_m: float) -> None:
        self.most_step_m = most_step_m
        self.steps = max(math.ceil(length_m / most_step_m), 1)
        self.step_m = length_m / self.steps
        self._pose_after = pose_after
        self._poses: dict[int, Pose] = {}

    def pose(self, step: int) -> Pose:
        if step not in self._poses:
            self._poses[step] = self._pose_after(step * self.step_m)
        return self._poses[step]


class UltrasonicStop(ObstacleStop):
    lack = "no fresh front range"

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings, other_speed_mps=0.0)
        self._gap_m = self._rules.gap_m * _SPARE
        top_mps = settings.vehicle.top_speed_mps
        stopping_m = top_mps * self._rules.delay_s + top_mps**2 / settings.vehicle.brake_mps2
        self._horizon_m = stopping_m + self._gap_m
        self._filter, self._memory = RangeFilter(), EchoMemory(self._horizon_m)
        self._heard_from: Pose | None = None
        self._live: Echo | None = None

    def hear_range(self, echo: Range, pose: Pose | None) -> Range:
        driven_m = 0.0
        if pose and self._heard_from:
            reach_m = self._vehicle.top_speed_mps * self._rules.stale_after_s
            driven_m = clamp(self._heard_from.to_local(pose.x, pose.y)[0], -reach_m, reach_m)
        distance_m = self._filter.update(echo.distance_m, driven_m)
        self._live = None
        if pose:
            # An echo waits for the next line, and so is about half a measurement older than `pose`.
            origin = pose.advance(-driven_m / 2)
            self._live = None if distance_m is None else Echo(origin, distance_m)
            self._memory.update(echo, origin, driven_m)
        self._heard_s, self._heard_from = echo.stamp_s, pose
        return Range(echo.stamp_s, distance_m)

    def _limit_mps(self, speed_mps: float, way: Way, length_m: float, car: Pose | None) -> float:
        return self._stoppable_mps(self._free_m(way, length_m), speed_mps)

    def _free_m(self, pose_after: Way, length_m: float) -> float:
        """How far the car may go along a forward way. It is infinite if all of the way is free."""
        live = self._live if self._live and self._live.distance_m <= self._horizon_m else None
        echoes = self._memory.echoes + ([live] if live else [])
        if not echoes:
            return math.inf
        swept_m = min(length_m, self._horizon_m)
        way = _Steps(pose_after, swept_m, _SWEEP_STEP * self._vehicle.width_m)
        hit_m = min(self._arc_hit_m(way, echo) for echo in echoes)
        if live and swept_m == length_m:
            # Nor may the way end with the bumper inside the gap.
            ahead_m, left_m = way.pose(way.steps).to_local(*self._point(live, 0.0))
            beyond_m = ahead_m - self._vehicle.nose_m
            in_line = abs(left_m) <= _STRAIGHT_AHEAD_HALF_WIDTH * self._vehicle.width_m
            if in_line and 0 <= beyond_m < self._gap_m:
                hit_m = min(hit_m, length_m + beyond_m)
        return hit_m - self._gap_m

    def _arc_hit_m(self, way: _Steps, echo: Echo) -> float:
        """An echo may come from anywhere across the cone, so all of that arc must be hit."""
        half_rad = math.radians(self._vehicle.ultrasonic_cone_deg / 2)
        hit_m = self._hit_m(way, self._point(echo, 0.0))
        sides_m = (self._hit_m(way, self._point(echo, angle)) for angle in (-half_rad, half_rad))
        return hit_m if hit_m < math.inf and max(sides_m) < math.inf else math.inf

    def _point(self, echo: Echo, bearing_rad: float) -> Point:
        ahead_m = self._vehicle.nose_m + echo.distance_m * math.cos(bearing_rad)
        return echo.pose.to_parent(ahead_m, echo.distance_m * math.sin(bearing_rad))

    def _hit_m(self, way: _Steps, point: Point) -> float:
        vehicle, step = self._vehicle, 0
        nose_m, half_m = vehicle.nose_m, _GUARDED_HALF_WIDTH * vehicle.width_m
        body_m = math.hypot(max(nose_m, vehicle.tail_m), half_m)
        while step <= way.steps:
            ahead_m, left_m = way.pose(step).to_local(*point)
            inside_m = nose_m - ahead_m
            if 0 <= inside_m <= vehicle.length_m and abs(left_m) <= half_m:
                return step * way.step_m - min(inside_m, _SWEEP_STEP * vehicle.width_m)
            # The point comes no nearer to the axle than the car drives.
            step += max(int((math.hypot(ahead_m, left_m) - body_m) / way.most_step_m), 1)
        return math.inf
