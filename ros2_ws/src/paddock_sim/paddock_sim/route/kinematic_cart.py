"""A cheap stand-in for board, serial bridge, controller and receiver, so that many carts fit."""

import math
from bisect import bisect_right
from itertools import accumulate

from paddock_control.obstacle_stops.front_scan import FrontScanStop
from paddock_core.geometry import Pose, clamp, wrap_angle
from paddock_core.motion import MotionProgress, MotionResult, MotionStatus, PathFeedback, PathGoal
from paddock_core.path import DrivePath
from paddock_core.scan import Scan
from paddock_core.settings import Settings
from paddock_core.settings.vehicle import Vehicle
from paddock_core.signals import Battery, Health, Odometry, Stop, Velocity
from paddock_core.site.geodesy import LocalFrame
from paddock_core.site.gnss import mirrored
from paddock_core.site.route import Fix, Heading
from paddock_ros import topics
from paddock_ros.channels import Call
from paddock_ros.component import Component
from paddock_ros.topics import FOLLOW_PATH
from paddock_serial.latch import StopLatch

PERIOD_S = 0.25
USE_PCT_PER_KM = 2.7
_EARLY_S = 1e-6
_BLOCKED = MotionResult(MotionStatus.OBSTACLE, "something is in the way ahead")
_OUTPUTS = (
    *(topics.ODOM, topics.FIX, topics.HEADING, topics.BATTERY, topics.STOPS),
    *(topics.MOTION_HEALTH, topics.MOTION_RESULT, FOLLOW_PATH.feedback, FOLLOW_PATH.reply),
)


class Guard(FrontScanStop):
    @property
    def reach_m(self) -> float:
        """It passes over every return from further off."""
        return self._horizon_m + self._vehicle.length_m


class _Track:
    """A forward path by distance, with the speed that its bends and its end allow."""

    def __init__(self, path: DrivePath, vehicle: Vehicle) -> None:
        self._arcs, self._brake_mps2 = path.arcs, vehicle.brake_mps2
        self._starts_m = list(accumulate((arc.length_m for arc in path.arcs), initial=0.0))
        self.length_m, self._poses = self._starts_m[-1], [path.start]
        self._bends_mps = [vehicle.speed_limit_mps(arc.curvature) for arc in path.arcs]
        self._exits_mps = [0.0]
        for arc, bend_mps in zip(path.arcs[:0:-1], self._bends_mps[:0:-1], strict=True):
            braked = self._exits_mps[-1] ** 2 + self._brake_mps2 * arc.length_m
            self._exits_mps.append(min(bend_mps, math.sqrt(braked)))
        self._exits_mps.reverse()

    def pose_at(self, at_m: float) -> Pose:
        """It goes straight on past its end."""
        index, poses, arcs = bisect_right(self._starts_m, at_m) - 1, self._poses, self._arcs
        while len(poses) <= index:
            arc = arcs[len(poses) - 1]
            poses.append(poses[-1].advance(arc.length_m, arc.curvature))
        curvature = arcs[index].curvature if index < len(arcs) else 0.0
        return poses[index].advance(at_m - self._starts_m[index], curvature)

    def speed_mps(self, at_m: float) -> float:
        if (index := bisect_right(self._starts_m, at_m) - 1) >= len(self._arcs):
            return 0.0
        braked = self._exits_mps[index] ** 2 + self._brake_mps2 * (self._starts_m[index + 1] - at_m)
        return min(self._bends_mps[index], math.sqrt(braked))


class KinematicCart(Component):
    """Runs exactly along each forward path, within the vehicle's speeds and accelerations.

    The controller's own obstacle stop limits its speed, by what `see` was last given.
    """

    def __init__(self, settings: Settings, frame: LocalFrame, start: Pose) -> None:
        super().__init__("kinematic_cart", PERIOD_S, _OUTPUTS)
        self.pose, self.speed_mps, self.charge_pct = start, 0.0, settings.site.battery_pct
        self.guard, self.goal, self.gives_up_s = Guard(settings), "", math.inf
        self._settings, self._vehicle, self._frame = settings, settings.vehicle, frame
        self._latch, self._track = StopLatch(), _Track(DrivePath(start), settings.vehicle)
        self._limit_mps = self._at_m = 0.0
        self._sees, self._fixes = False, -1
        self.listen(topics.ESTOP, self._on_stop)
        self.listen(topics.RESUME, lambda _: self._clear(local=False))
        self.listen(topics.RESET, lambda _: self._clear(local=True))
        self.listen(topics.SPEED_LIMIT, self._on_limit)
        self.listen(FOLLOW_PATH.request, self._on_path)
        self.listen(FOLLOW_PATH.cancel, lambda _: self._end(MotionResult(MotionStatus.CANCELLED)))

    def see(self, scan: Scan | None) -> None:
        """None is a scan with nothing within the guard's reach."""
        self._sees = scan is not None
        if scan is not None:
            self.guard.hear_scan(scan, self.pose)

    def on_tick(self) -> None:
        vehicle, before, track = self._vehicle, self.pose, self._track
        wanted_mps = self._wanted_mps() if self.goal else 0.0
        slowest_mps = self.speed_mps - vehicle.brake_mps2 * PERIOD_S
        fastest_mps = self.speed_mps + vehicle.accel_mps2 * PERIOD_S
        self.speed_mps = clamp(wanted_mps, slowest_mps, fastest_mps)
        if self.charge_pct <= 0:
            self.speed_mps = max(slowest_mps, 0.0)
        if self.speed_mps:
            step_m = min(self.speed_mps * PERIOD_S, track.length_m - self._at_m)
            self._at_m = min(self._at_m + self.speed_mps * PERIOD_S, track.length_m)
            self.pose = track.pose_at(self._at_m)
            self.charge_pct = max(self.charge_pct - step_m * USE_PCT_PER_KM / 1000, 0.0)
        if self._at_m >= track.length_m:
            self.speed_mps = 0.0
            self._end(MotionResult(MotionStatus.SUCCEEDED))
        elif self.now_s > self.gives_up_s and not self.speed_mps:
            self._end(_BLOCKED)
        if self.goal:
            progress = PathFeedback(MotionProgress(track.length_m - self._at_m, 0.0))
            self.emit(FOLLOW_PATH.feedback, Call(self.goal, progress))
        velocity = Velocity(self.speed_mps, wrap_angle(self.pose.yaw - before.yaw) / PERIOD_S)
        self.emit(topics.ODOM, Odometry(self.now_s, self.pose, velocity))
        if (fixes := int(self.now_s * self._settings.site.fix_rate_hz + _EARLY_S)) != self._fixes:
            self._fixes = fixes
            self._sense()

    def _sense(self) -> None:
        now_s, settings, fleet = self.now_s, self._settings, self._settings.fleet
        yaw = mirrored(self.pose.yaw) if settings.site.heading == "compass" else self.pose.yaw
        self.emit(topics.HEADING, Heading(now_s, yaw))
        self.emit(topics.FIX, Fix(now_s, self._frame.to_geodetic(*self.pose.point)))
        above_v = (fleet.battery_full_v - fleet.battery_empty_v) * self.charge_pct / 100
        self.emit(topics.BATTERY, Battery(now_s, fleet.battery_empty_v + above_v))
        self._tell_health()

    def _tell_health(self) -> None:
        stops = self._latch.stops.describe()
        self.emit(topics.MOTION_HEALTH, Health(not stops, stops and f"stopped by {stops}"))

    def _wanted_mps(self) -> float:
        track, at_m, free_mps = self._track, self._at_m, math.inf
        if self._sees:
            free_mps = self.guard.limit_mps(
                self.speed_mps, lambda ahead_m: track.pose_at(at_m + ahead_m), track.length_m - at_m
            )
        if free_mps >= self._settings.tracker.creep_mps:
            self.gives_up_s = math.inf
        elif self.gives_up_s == math.inf:
            self.gives_up_s = self.now_s + self._settings.obstacle_stop.give_up_s - _EARLY_S
        return min(self._limit_mps, free_mps, track.speed_mps(at_m))

    def _on_limit(self, limit_mps: float) -> None:
        self._limit_mps = limit_mps

    def _on_path(self, call: Call[PathGoal]) -> None:
        self._end(MotionResult(MotionStatus.CANCELLED))
        path = call.value.path
        self._track, self.goal = _Track(path, self._vehicle), call.id
        self._at_m = min(path.start.distance_to(self.pose), self._track.length_m)
        if self._latch.stopped:
            self._end(MotionResult(MotionStatus.ESTOP))

    def _on_stop(self, stop: Stop) -> None:
        if self._latch.add(stop):
            self.emit(topics.STOPS, self._latch.stops)
            self._tell_health()
        self._end(MotionResult(MotionStatus.ESTOP))

    def _clear(self, local: bool) -> None:
        if self._latch.clear(local):
            self.emit(topics.STOPS, self._latch.stops)
            self._tell_health()

    def _end(self, result: MotionResult) -> None:
        if self.goal:
            self.emit(topics.MOTION_RESULT, result)
            self.emit(FOLLOW_PATH.reply, Call(self.goal, result))
        self.goal, self.gives_up_s = "", math.inf
