"""Takes the errors that `robot.yaml` states out of what the board is told and what it reports.

Above the bridge the car is then symmetric, its lock is `min_radius_m`, and its odometry is true.
The board needs no new flashing.
"""

import math

from paddock_core.geometry import Point, Pose, clamp
from paddock_core.linkage import Linkage
from paddock_core.settings import Settings
from paddock_core.signals import Odometry, Velocity
from paddock_serial.protocol import curvature_at_travel

# The link crosses the free play only for a change of aim of this share of it, and not for noise.
_REVERSAL = 0.1


class CommandCorrection:
    def __init__(self, settings: Settings) -> None:
        self._vehicle = vehicle = settings.vehicle
        self._response_s = settings.tracker.servo_response_s
        self._linkage = Linkage.of(vehicle)
        self._steers_true = self._linkage == Linkage.of(vehicle.with_true_steering())
        self._aim_rad = self._wheels_rad = self._lead_rad = 0.0
        self._aimed_s = -math.inf

    def apply(self, wish: Velocity, now_s: float) -> Velocity:
        """What to ask of the board, for a finite velocity."""
        vehicle = self._vehicle
        if not wish.speed_mps or (self._steers_true and vehicle.wheel_scale == 1):
            return wish
        top_mps, lock = vehicle.top_speed_mps, vehicle.max_curvature
        speed_mps = clamp(wish.speed_mps / vehicle.wheel_scale, -top_mps, top_mps)
        curvature = clamp(wish.yaw_rate_rps / wish.speed_mps, -lock, lock)
        if not self._steers_true:
            link_rad = self._link_rad(math.atan(vehicle.wheelbase_m * curvature), now_s)
            travel = clamp(self._linkage.travel(link_rad), -1.0, 1.0)
            curvature = curvature_at_travel(travel, vehicle)
        return Velocity(speed_mps, speed_mps * curvature)

    def _link_rad(self, aim_rad: float, now_s: float) -> float:
        """The link leads the wheels by half the backlash, in the direction in which they move."""
        share = -math.expm1((self._aimed_s - now_s) / self._response_s)
        self._wheels_rad += (self._aim_rad - self._wheels_rad) * share
        self._aim_rad, self._aimed_s = aim_rad, now_s
        backlash_rad, swing_rad = self._linkage.backlash_rad, aim_rad - self._wheels_rad
        if abs(swing_rad) > _REVERSAL * backlash_rad:
            self._lead_rad = math.copysign(backlash_rad / 2, swing_rad)
        return aim_rad + self._lead_rad


class OdometryCorrection:
    """Scales each step of the board's odometry, and adds the steps up again."""

    def __init__(self, gyro_scale: float, wheel_scale: float) -> None:
        self._gyro_scale, self._wheel_scale = gyro_scale, wheel_scale
        self._reads_true = gyro_scale == wheel_scale == 1
        self._read = self._pose = Pose()

    def apply(self, read: Odometry) -> Odometry:
        if self._reads_true:
            return read
        step, self._read = read.pose.relative_to(self._read), read.pose
        turn_rad = step.yaw / self._gyro_scale
        chord = Pose(yaw=(turn_rad - step.yaw) / 2).to_parent(*self._scaled(step.point))
        self._pose = self._pose.compose(Pose(*chord, turn_rad))
        speed_mps, rate_rps = read.velocity.speed_mps, read.velocity.yaw_rate_rps
        velocity = Velocity(speed_mps * self._wheel_scale, rate_rps / self._gyro_scale)
        return Odometry(read.stamp_s, self._pose, velocity)

    def locate(self, point: Point) -> Point:
        """Where a point of the board's odometry lies, if it is near the newest pose."""
        if self._reads_true:
            return point
        return self._pose.to_parent(*self._scaled(self._read.to_local(*point)))

    def _scaled(self, step: Point) -> Point:
        return step[0] * self._wheel_scale, step[1] * self._wheel_scale
