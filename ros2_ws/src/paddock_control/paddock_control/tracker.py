"""Regulated pure pursuit with feed-forward, on the car's predicted state."""

import math

from paddock_control.actuators import CarState, curvature_of, steering_of
from paddock_control.segment import Course
from paddock_core.geometry import Pose, clamp
from paddock_core.motion import MotionProgress
from paddock_core.path import DrivePath
from paddock_core.settings import Settings
from paddock_core.signals import Velocity

# The servo is overdriven so as to reach its aim in this share of its time constant.
_AIM = 0.3
# The drive is overdriven too, but only to slow down. It aims this share of a period ahead.
_SLOWING_GAIN = 1.5
_SPEED_LEAD = 0.8


class Tracker:
    """Follows a path of at least one arc, piece by piece."""

    def __init__(self, path: DrivePath, settings: Settings) -> None:
        self._vehicle, self._tracker = settings.vehicle, settings.tracker
        self._period_s = 1 / settings.tracker.rate_hz
        self.course, *self._later = (Course(piece, settings) for piece in path.pieces())
        self.place_m = 0.0

    def observe(self, car: CarState) -> MotionProgress:
        """Find the car on the path, and take up the next piece once it would roll to the cusp."""
        self.place_m = self.course.locate(car.pose, self.place_m)
        rolling_s = self._tracker.drive_response_s / 4 + self._period_s / 2
        if self._later and self.left_m <= max(self._speed_mps(car), 0.0) * rolling_s:
            self.course = self._later.pop(0)
            self.place_m = self.course.locate(car.pose, 0.0)
        nearest = self.course.pose_at(clamp(self.place_m, 0.0, self.course.length_m))
        later_m = sum(course.length_m for course in self._later)
        return MotionProgress(max(self.left_m, 0.0) + later_m, nearest.distance_to(car.pose))

    @property
    def left_m(self) -> float:
        """To the end of this piece."""
        return self.course.length_m - self.place_m

    def arriving(self, car: CarState) -> bool:
        """Whether to brake now stops the car nearer the goal than to brake at the next command."""
        speed_mps = max(self._speed_mps(car), 0.0)
        # The brake, unlike the drive, acts with no delay.
        lead_s = self._period_s / 2 - self._tracker.command_delay_s
        braking_m = speed_mps * lead_s + speed_mps**2 / (2 * self._vehicle.brake_mps2)
        return not self._later and self.left_m <= braking_m

    def command(self, car: CarState, limit_mps: float) -> Velocity:
        """Drive on, at no more than `limit_mps`."""
        vehicle, tracker, course = self._vehicle, self._tracker, self.course
        speed_mps = max(self._speed_mps(car), 0.0)
        planned = course.curvature_at(self.place_m + speed_mps * _AIM * tracker.servo_response_s)
        aim = clamp(steering_of(vehicle, planned + self._pursuit(car.pose, planned)), -1.0, 1.0)
        steering = clamp(car.steering + (aim - car.steering) / _AIM, -1.0, 1.0)
        lag = abs(aim - car.steering)
        if speed_mps > tracker.creep_mps:
            # A step of the pose moves only the aim, and that is no reason to brake.
            lag = min(lag, abs(steering_of(vehicle, planned) - car.steering))
        if lag > tracker.steer_error:
            limit_mps = min(limit_mps, tracker.crawl_mps)
        signed_mps = course.gear * min(limit_mps, self._profile_mps(speed_mps))
        most = vehicle.lateral_mps2 / signed_mps**2
        return Velocity(
            signed_mps, signed_mps * clamp(curvature_of(vehicle, steering), -most, most)
        )

    def _profile_mps(self, speed_mps: float) -> float:
        """The command that brings the drive to the planned speed, within the vehicle's limits."""
        vehicle, tracker = self._vehicle, self._tracker
        response_s = tracker.drive_response_s + self._period_s / 2
        due_mps = self.course.speed_at(self.place_m + speed_mps * self._period_s * _SPEED_LEAD)
        if due_mps >= speed_mps:
            return min(due_mps, speed_mps + vehicle.accel_mps2 * response_s)
        drop_mps = min((speed_mps - due_mps) * _SLOWING_GAIN, vehicle.brake_mps2 * response_s)
        return max(speed_mps - drop_mps, tracker.crawl_mps)

    def _pursuit(self, pose: Pose, planned: float) -> float:
        """The curvature that leads back to the path.

        Feed-forward drives the path's own bend, so the carrot lies on its tangent. It cuts no
        corner, and stays a whole lookahead away even in the last centimetres.
        """
        tracker, course = self._tracker, self.course
        bend = min(abs(planned) * self._vehicle.min_radius_m, 1.0)
        lookahead_m = tracker.lookahead_m + (tracker.lock_lookahead_m - tracker.lookahead_m) * bend
        abreast = course.pose_at(self.place_m)
        tangent = Pose(abreast.x, abreast.y, abreast.yaw + course.skew_at(self.place_m))
        ahead_m, left_m = pose.to_local(*tangent.to_parent(course.gear * lookahead_m))
        return 2 * left_m / math.hypot(ahead_m, left_m) ** 2

    def _speed_mps(self, car: CarState) -> float:
        return self.course.gear * car.speed_mps
