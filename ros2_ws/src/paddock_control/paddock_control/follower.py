"""Keeps the car's place on a path and sets its speed, whichever tracker steers."""

from paddock_control.actuators import CarState, curvature_of
from paddock_control.segment import Segment
from paddock_control.tracker import Tracker
from paddock_core.geometry import clamp
from paddock_core.motion import MotionProgress
from paddock_core.path import DrivePath
from paddock_core.settings import Settings
from paddock_core.signals import Velocity

# The drive is overdriven, but only to slow down. It aims this share of a period ahead.
_SLOWING_GAIN = 1.5
_SPEED_LEAD = 0.8


class PathFollower:
    """Follows a path of at least one arc, segment by segment."""

    def __init__(self, path: DrivePath, tracker: Tracker, settings: Settings) -> None:
        self._vehicle, self._tracker = settings.vehicle, settings.tracker
        self._steer, self._lock = tracker.steer, curvature_of(settings.vehicle, 1.0)
        self._period_s = 1 / settings.tracker.rate_hz
        self.segment, *self._later = (Segment(piece, settings) for piece in path.pieces())
        self.place_m = 0.0

    def observe(self, car: CarState) -> MotionProgress:
        """Find the car on the path, and take up the next segment once it would roll to it."""
        self.place_m = self.segment.locate(car.pose, self.place_m)
        rolling_s = self._tracker.drive_response_s / 4 + self._period_s / 2
        if self._later and self.left_m <= max(self._speed_mps(car), 0.0) * rolling_s:
            self.segment = self._later.pop(0)
            self.place_m = self.segment.locate(car.pose, 0.0)
        nearest = self.segment.pose_at(clamp(self.place_m, 0.0, self.segment.length_m))
        later_m = sum(segment.length_m for segment in self._later)
        return MotionProgress(max(self.left_m, 0.0) + later_m, nearest.distance_to(car.pose))

    @property
    def left_m(self) -> float:
        """To the end of this segment."""
        return self.segment.length_m - self.place_m

    def arriving(self, car: CarState) -> bool:
        """Whether to brake now stops the car nearer the goal than to brake at the next command."""
        speed_mps = max(self._speed_mps(car), 0.0)
        # The brake, unlike the drive, acts with no delay.
        lead_s = self._period_s / 2 - self._tracker.command_delay_s
        braking_m = speed_mps * lead_s + speed_mps**2 / (2 * self._vehicle.brake_mps2)
        return not self._later and self.left_m <= braking_m

    def command(self, car: CarState, limit_mps: float) -> Velocity:
        """Drive on, at no more than `limit_mps`. Raises TrackerError."""
        steer = self._steer(car, self.segment, self.place_m)
        if steer.limit_mps < self._tracker.crawl_mps:
            return Velocity()
        planned_mps = self._profile_mps(max(self._speed_mps(car), 0.0))
        signed_mps = self.segment.gear * min(limit_mps, steer.limit_mps, planned_mps)
        most = min(self._vehicle.lateral_mps2 / signed_mps**2, self._lock)
        return Velocity(signed_mps, signed_mps * clamp(steer.curvature, -most, most))

    def _profile_mps(self, speed_mps: float) -> float:
        """The command that brings the drive to the planned speed, within the vehicle's limits."""
        vehicle, tracker = self._vehicle, self._tracker
        response_s = tracker.drive_response_s + self._period_s / 2
        due_mps = self.segment.speed_at(self.place_m + speed_mps * self._period_s * _SPEED_LEAD)
        if due_mps >= speed_mps:
            return min(due_mps, speed_mps + vehicle.accel_mps2 * response_s)
        drop_mps = min((speed_mps - due_mps) * _SLOWING_GAIN, vehicle.brake_mps2 * response_s)
        return max(speed_mps - drop_mps, tracker.crawl_mps)

    def _speed_mps(self, car: CarState) -> float:
        return self.segment.gear * car.speed_mps
