"""Keeps the car's place on a path and sets its speed, whichever tracker steers."""

from paddock_control.actuators import CarState, curvature_of
from paddock_control.segment import Segment
from paddock_control.tracker import Tracker
from paddock_core.geometry import Pose, clamp, wrap_angle
from paddock_core.motion import MotionProgress
from paddock_core.path import DrivePath
from paddock_core.settings import Settings
from paddock_core.signals import Velocity

# The drive is overdriven, but only to slow down. It aims this share of a period ahead.
_SLOWING_GAIN = 1.5
_SPEED_LEAD = 0.8
# What the tracker can put right on a new path: a share of extra speed, and an error of heading.
_TOO_FAST = 1.3
_ASKEW_RAD = 0.15


class PathFollower:
    """Follows a path of at least one arc, segment by segment."""

    def __init__(self, path: DrivePath, tracker: Tracker, settings: Settings) -> None:
        self._settings, self._vehicle, self._tracker = settings, settings.vehicle, settings.tracker
        self._steer, self._lock = tracker.steer, curvature_of(settings.vehicle, 1.0)
        self._period_s = 1 / settings.tracker.rate_hz
        self.segment, *self._later = (Segment(piece, settings) for piece in path.pieces())
        self.place_m = 0.0

    def observe(self, car: CarState) -> MotionProgress:
        """Find the car on the path, and take up the next segment once it would roll to it."""
        self.place_m = self.segment.locate(car.pose, self.place_m)
        rolling_s = self._tracker.drive_response_s / 4 + self._period_s / 2
        if self._later and self.left_m <= self._speed_mps(car) * rolling_s:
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
        speed_mps = self._speed_mps(car)
        # The brake, unlike the drive, acts with no delay.
        lead_s = self._period_s / 2 - self._tracker.command_delay_s
        braking_m = speed_mps * lead_s + speed_mps**2 / (2 * self._vehicle.brake_mps2)
        return not self._later and self.left_m <= braking_m

    def command(self, car: CarState, limit_mps: float) -> Velocity:
        """Drive on, at no more than `limit_mps`. Raises `InputError` if the tracker fails."""
        steer = self._steer(car, self.segment, self.place_m)
        if steer.limit_mps < self._tracker.crawl_mps:
            return Velocity()
        planned_mps = self._profile_mps(self._speed_mps(car))
        signed_mps = self.segment.gear * min(limit_mps, steer.limit_mps, planned_mps)
        most = min(self._vehicle.lateral_mps2 / signed_mps**2, self._lock)
        return Velocity(signed_mps, signed_mps * clamp(steer.curvature, -most, most))

    def distance_m(self, pose: Pose) -> float:
        """From `pose` to the stretch of the path that the car is on."""
        return self.segment.pose_at(self.segment.locate(pose, self.place_m)).distance_to(pose)

    def hand_over(self, path: DrivePath, car: CarState) -> DrivePath:
        """`path` itself if the car can roll onto it. Otherwise a way to its start is added.

        That way brakes along the old path and returns along it: no other way is known to be free.
        """
        vehicle, tracker, old = self._vehicle, self._tracker, self.segment
        place_m = old.locate(car.pose, self.place_m)
        speed_mps = self._speed_mps(car)
        at_start = car.pose.distance_to(path.start) < tracker.off_path_m / 2
        if at_start and speed_mps <= tracker.creep_mps:
            return path
        start_m = old.locate(path.start, place_m)
        here = DrivePath(path.start, old.stretch(start_m, place_m)).end
        direct = DrivePath(here, old.stretch(place_m, start_m) + path.arcs)
        direct = direct if start_m > place_m else path
        if self._can_roll_onto(direct, car):
            return direct
        braking_m = speed_mps**2 / (2 * tracker.brake_share * vehicle.brake_mps2)
        rest_m = min(place_m + braking_m + speed_mps * tracker.drive_response_s, old.length_m)
        rest_m = max(rest_m, place_m, start_m)
        there_and_back = old.stretch(place_m, rest_m) + old.stretch(rest_m, start_m)
        return DrivePath(here, there_and_back + path.arcs)

    def _can_roll_onto(self, path: DrivePath, car: CarState) -> bool:
        pieces, vehicle = path.pieces(), self._vehicle
        if not pieces or pieces[0].arcs[0].gear * car.speed_mps < 0:
            return False
        segment = Segment(pieces[0], self._settings)
        place_m = segment.locate(car.pose, 0.0)
        surplus = curvature_of(vehicle, car.steering) - segment.curvature_at(place_m)
        swing_s = abs(surplus) * vehicle.min_radius_m * vehicle.steer_time_s
        askew_rad = wrap_angle(car.pose.yaw - segment.pose_at(place_m).yaw)
        askew_rad -= segment.skew_at(place_m)
        askew_rad += surplus * car.speed_mps * swing_s / 2
        fast_mps = _TOO_FAST * segment.speed_at(place_m) + self._tracker.creep_mps
        abreast = -self._tracker.off_path_m / 2 < place_m < segment.length_m
        return abreast and abs(car.speed_mps) <= fast_mps and abs(askew_rad) <= _ASKEW_RAD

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
        return max(self.segment.gear * car.speed_mps, 0.0)
