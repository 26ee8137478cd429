"""A cheap stand-in for board, serial bridge, controller and receiver, so that many carts fit."""

import math

from paddock_core.geometry import Pose, clamp
from paddock_core.motion import MotionProgress, MotionResult, MotionStatus, PathFeedback, PathGoal
from paddock_core.path import DrivePath
from paddock_core.settings import Settings
from paddock_core.signals import Battery, Health, Odometry, Stop, Velocity
from paddock_core.site.geodesy import LocalFrame
from paddock_core.site.gnss import mirrored
from paddock_core.site.route import Fix, Heading
from paddock_ros import topics
from paddock_ros.channels import Call
from paddock_ros.component import Component
from paddock_ros.topics import FOLLOW_PATH
from paddock_serial.latch import StopLatch

PERIOD_S = 0.2
_FULL_V, _LEAST_V, _VOLTS_PER_M = 12.5, 11.0, 5e-5
_OUTPUTS = (
    *(topics.ODOM, topics.FIX, topics.HEADING, topics.BATTERY, topics.STOPS),
    *(topics.MOTION_HEALTH, FOLLOW_PATH.feedback, FOLLOW_PATH.reply),
)


class KinematicCart(Component):
    """Runs exactly along each forward path, within the vehicle's speeds and accelerations."""

    def __init__(self, settings: Settings, frame: LocalFrame, start: Pose) -> None:
        super().__init__("kinematic_cart", PERIOD_S, _OUTPUTS)
        self.pose, self.speed_mps = start, 0.0
        self._vehicle, self._frame, self._latch = settings.vehicle, frame, StopLatch()
        self._compass = settings.site.heading == "compass"
        self._path, self._goal = DrivePath(start), ""
        self._limit_mps = self._driven_m = 0.0
        self.listen(topics.ESTOP, self._on_stop)
        self.listen(topics.RESUME, lambda _: self._clear(local=False))
        self.listen(topics.RESET, lambda _: self._clear(local=True))
        self.listen(topics.SPEED_LIMIT, self._on_limit)
        self.listen(FOLLOW_PATH.request, self._on_path)
        self.listen(FOLLOW_PATH.cancel, lambda _: self._end(MotionStatus.CANCELLED))

    def on_tick(self) -> None:
        vehicle, now_s, before = self._vehicle, self.now_s, self.pose
        wanted_mps = self._wanted_mps() if self._goal else 0.0
        slowest_mps = self.speed_mps - vehicle.brake_mps2 * PERIOD_S
        fastest_mps = self.speed_mps + vehicle.accel_mps2 * PERIOD_S
        self.speed_mps = clamp(wanted_mps, slowest_mps, fastest_mps)
        if self.speed_mps:
            self._path = self._path.after(self.speed_mps * PERIOD_S)
            self.pose = self._path.start
            self._driven_m += self.speed_mps * PERIOD_S
        if not self._path.arcs:
            self.speed_mps = 0.0
            self._end(MotionStatus.SUCCEEDED)
        if self._goal:
            progress = PathFeedback(MotionProgress(self._path.length_m, 0.0))
            self.emit(FOLLOW_PATH.feedback, Call(self._goal, progress))
        yaw_rate_rps = before.inverse().compose(self.pose).yaw / PERIOD_S
        self.emit(topics.ODOM, Odometry(now_s, self.pose, Velocity(self.speed_mps, yaw_rate_rps)))
        yaw = mirrored(self.pose.yaw) if self._compass else self.pose.yaw
        self.emit(topics.HEADING, Heading(now_s, yaw))
        self.emit(topics.FIX, Fix(now_s, self._frame.to_geodetic(*self.pose.point)))
        voltage_v = max(_FULL_V - self._driven_m * _VOLTS_PER_M, _LEAST_V)
        self.emit(topics.BATTERY, Battery(now_s, voltage_v))
        stops = self._latch.stops.describe()
        self.emit(topics.MOTION_HEALTH, Health(not stops, stops and f"stopped by {stops}"))

    def _wanted_mps(self) -> float:
        vehicle, wanted_mps, ahead_m = self._vehicle, self._limit_mps, 0.0
        for arc in self._path.arcs:
            braked = vehicle.brake_mps2 * ahead_m
            if braked > wanted_mps**2:
                return wanted_mps
            bend_mps = vehicle.speed_limit_mps(arc.curvature)
            wanted_mps = min(wanted_mps, math.sqrt(bend_mps**2 + braked))
            ahead_m += arc.length_m
        return min(wanted_mps, math.sqrt(vehicle.brake_mps2 * ahead_m))

    def _on_limit(self, limit_mps: float) -> None:
        self._limit_mps = limit_mps

    def _on_path(self, call: Call[PathGoal]) -> None:
        self._end(MotionStatus.CANCELLED)
        path = call.value.path
        self._path, self._goal = path.after(path.start.distance_to(self.pose)), call.id
        if self._latch.stopped:
            self._end(MotionStatus.ESTOP)

    def _on_stop(self, stop: Stop) -> None:
        if self._latch.add(stop):
            self.emit(topics.STOPS, self._latch.stops)
        self._end(MotionStatus.ESTOP)

    def _clear(self, local: bool) -> None:
        if self._latch.clear(local):
            self.emit(topics.STOPS, self._latch.stops)

    def _end(self, status: MotionStatus) -> None:
        if self._goal:
            self.emit(FOLLOW_PATH.reply, Call(self._goal, MotionResult(status)))
        self._goal = ""
