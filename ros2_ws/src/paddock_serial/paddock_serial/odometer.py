"""Turns the board's poses, which may be garbled or start again from zero, into smooth odometry."""

import math
from collections import deque
from enum import Enum, auto

from paddock_core.geometry import Point, Pose
from paddock_core.settings.vehicle import Vehicle
from paddock_core.signals import Odometry, StampedPose, Velocity
from paddock_serial.protocol import TELEMETRY_PERIOD_S

_LINES_TO_AGREE = 3
_SPEED_WINDOW = 5
# Lines leave up to 30 ms apart, however close together they arrive.
_LEAST_STEP_S = 0.03
# The watchdog and the brake end any motion this soon after the link is lost.
_LONGEST_COAST_S = 1.3
_RESERVE = 1.3
_SLACK_M = 0.004
_SLACK_RAD = math.radians(1)
# A board that boots on the move counts the rest of the braking distance.
_BOOT_ROLL_M = 0.1
_BOOT_TURN_RAD = 0.2
_SILENCE_S = 0.1


class Outcome(Enum):
    ACCEPTED = auto()
    WAITING = auto()
    DOUBTED = auto()
    REBOOTED = auto()
    REBASED = auto()


class Odometer:
    """The `odom` frame starts where the car stands when the board is first heard."""

    def __init__(self, vehicle: Vehicle) -> None:
        self._vehicle = vehicle
        self._board_to_odom = Pose()
        self._trusted: deque[StampedPose] = deque(maxlen=2)
        self._doubted: list[StampedPose] = []
        self._recent: deque[StampedPose] = deque(maxlen=_SPEED_WINDOW)
        self.latest: Odometry | None = None

    def boot(self, stamp_s: float) -> None:
        """The board counts from zero again, from wherever the car has braked to since."""
        self._board_to_odom = self._braked_pose(stamp_s)
        self._trusted = deque([StampedPose(stamp_s, Pose())], maxlen=2)
        self._doubted = []

    def add(self, sample: StampedPose) -> Outcome:
        """Take a pose of the board. `latest` follows it unless it is WAITING or DOUBTED."""
        # Either of two will do: the newer may itself have been garbled by a possible step.
        if any(self._follows(old, sample) for old in self._trusted) and not self._restarted(sample):
            self._accept(sample)
            return Outcome.ACCEPTED
        if self._doubted and not self._follows(self._doubted[-1], sample):
            self._doubted = []
        self._doubted.append(sample)
        if len(self._doubted) < _LINES_TO_AGREE:
            return Outcome.DOUBTED if self._trusted else Outcome.WAITING
        first = self._doubted[0]
        if self.latest and _near_origin(first.pose):
            self.boot(first.stamp_s)
            outcome = Outcome.REBOOTED
        else:
            here = self.latest.pose if self.latest else Pose()
            # The middle one has a witness on each side.
            self._board_to_odom = here.compose(self._doubted[1].pose.inverse())
            self._trusted.clear()
            outcome = Outcome.REBASED if self.latest else Outcome.ACCEPTED
        self._accept(sample)
        return outcome

    def locate(self, point: Point, stamp_s: float) -> Point | None:
        """A point of the board's frame in `odom`, or None if the car cannot have been there."""
        if not self._trusted:
            return None
        last = self._trusted[-1]
        if math.dist(point, last.pose.point) > self._reach_m(abs(stamp_s - last.stamp_s)):
            return None
        return self._board_to_odom.to_parent(*point)

    def _accept(self, sample: StampedPose) -> None:
        self._trusted.append(sample)
        self._doubted = []
        pose = self._board_to_odom.compose(sample.pose)
        self._recent.append(StampedPose(sample.stamp_s, pose))
        oldest = self._recent[0]
        span_s = max(sample.stamp_s - oldest.stamp_s, (_SPEED_WINDOW - 1) * TELEMETRY_PERIOD_S)
        moved = oldest.pose.inverse().compose(pose)
        self.latest = Odometry(sample.stamp_s, pose, Velocity(moved.x / span_s, moved.yaw / span_s))

    def _reach_m(self, elapsed_s: float) -> float:
        moving_s = min(max(elapsed_s, _LEAST_STEP_S), _LONGEST_COAST_S)
        return self._vehicle.top_speed_mps * _RESERVE * moving_s + _SLACK_M

    def _follows(self, before: StampedPose, after: StampedPose) -> bool:
        """Whether a car can get from one to the other: it neither slides nor spins on the spot."""
        moved = before.pose.inverse().compose(after.pose)
        distance_m = math.hypot(moved.x, moved.y)
        turn_rad = (distance_m + _SLACK_M) * self._vehicle.max_curvature * _RESERVE + _SLACK_RAD
        return (
            distance_m <= self._reach_m(after.stamp_s - before.stamp_s)
            and abs(moved.yaw) <= turn_rad
            and abs(moved.y) <= distance_m * turn_rad / 2 + _SLACK_M
        )

    def _restarted(self, sample: StampedPose) -> bool:
        """Whether a silence hid a BOOT. After a long one, a step to the origin is possible too."""
        last = self._trusted[-1]
        if sample.stamp_s - last.stamp_s < _SILENCE_S or sample.pose == last.pose:
            return False
        return sample.pose == Pose() or (_near_origin(sample.pose) and not _near_origin(last.pose))

    def _braked_pose(self, stamp_s: float) -> Pose:
        if self.latest is None:
            return Pose()
        velocity, brake_mps2 = self.latest.velocity, self._vehicle.brake_mps2
        speed_mps = abs(velocity.speed_mps)
        if not speed_mps:
            return self.latest.pose
        braking_s = min(max(stamp_s - self.latest.stamp_s, 0.0), speed_mps / brake_mps2)
        share_s = braking_s * (1 - brake_mps2 * braking_s / speed_mps / 2)
        return self.latest.pose.advance(
            velocity.speed_mps * share_s, velocity.yaw_rate_rps / velocity.speed_mps
        )


def _near_origin(pose: Pose) -> bool:
    return math.hypot(pose.x, pose.y) < _BOOT_ROLL_M and abs(pose.yaw) < _BOOT_TURN_RAD
