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
# Lines leave 20 to 30 ms apart, however close together they arrive.
_SHORTEST_STEP_S, _LONGEST_STEP_S = 0.02, 0.03
# The watchdog and the brake end any motion this soon after the link is lost.
_LONGEST_COAST_S = 1.3
_RESERVE = 1.3
_SLACK_M = 0.004
_SLACK_RAD = math.radians(1)
# A board that boots on the move counts the rest of the braking distance.
_BOOT_ROLL_M = 0.1
_BOOT_TURN_RAD = 0.2
_SILENCE_S = 0.1
_ANY_SPEED = (-math.inf, math.inf)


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
        self._steps_m: deque[float] = deque(maxlen=_SPEED_WINDOW - 1)
        self._lines_lost = 0
        self.latest: Odometry | None = None

    def lose_line(self) -> None:
        """A line was unreadable, so the next pose may be a step further on."""
        self._lines_lost += 1

    def boot(self, stamp_s: float) -> None:
        """The board counts from zero again, from wherever the car has braked to since."""
        self._board_to_odom = self._braked_pose(stamp_s)
        self._trusted = deque([StampedPose(stamp_s, Pose())], maxlen=2)
        self._doubted = []

    def add(self, sample: StampedPose) -> Outcome:
        """Take a pose of the board. `latest` follows it unless it is WAITING or DOUBTED."""
        # Either of two will do: the newer may itself have been garbled by a possible step.
        speeds_mps = self._recent_speeds_mps()
        if not self._restarted(sample) and any(
            self._follows(old, sample, self._lines_lost + lines, speeds_mps)
            for lines, old in enumerate(reversed(self._trusted), 1)
        ):
            self._accept(sample)
            return Outcome.ACCEPTED
        self._lines_lost += 1
        if self._doubted and not self._follows(self._doubted[-1], sample, 1, _ANY_SPEED):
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
        moving_s = _moving_s(abs(stamp_s - last.stamp_s), self._lines_lost + 1)
        if math.dist(point, last.pose.point) > self._reach_m(math.inf, moving_s):
            return None
        return self._board_to_odom.to_parent(*point)

    def _accept(self, sample: StampedPose) -> None:
        self._trusted.append(sample)
        self._doubted, self._lines_lost = [], 0
        pose = self._board_to_odom.compose(sample.pose)
        if self._recent:
            self._steps_m.append(self._recent[-1].pose.to_local(pose.x, pose.y)[0])
        self._recent.append(StampedPose(sample.stamp_s, pose))
        oldest = self._recent[0]
        span_s = max(sample.stamp_s - oldest.stamp_s, (_SPEED_WINDOW - 1) * TELEMETRY_PERIOD_S)
        moved = pose.relative_to(oldest.pose)
        self.latest = Odometry(sample.stamp_s, pose, Velocity(moved.x / span_s, moved.yaw / span_s))

    def _recent_speeds_mps(self) -> tuple[float, float]:
        """The least and the most, from the steps alone: the stamps jitter with the host's load."""
        if len(self._recent) < _SPEED_WINDOW:
            return _ANY_SPEED
        return min(self._steps_m) / _SHORTEST_STEP_S, max(self._steps_m) / _SHORTEST_STEP_S

    def _reach_m(self, speed_mps: float, moving_s: float) -> float:
        vehicle = self._vehicle
        speed_mps = min(max(speed_mps, 0.0) + vehicle.accel_mps2 * moving_s, vehicle.top_speed_mps)
        return speed_mps * _RESERVE * moving_s + _SLACK_M

    def _follows(
        self, before: StampedPose, after: StampedPose, lines: int, speeds_mps: tuple[float, float]
    ) -> bool:
        """Whether a car can get from one to the other: it does not leap, slide or spin."""
        moved = after.pose.relative_to(before.pose)
        distance_m = math.hypot(moved.x, moved.y)
        turn_rad = (distance_m + _SLACK_M) * self._vehicle.max_curvature * _RESERVE + _SLACK_RAD
        speed_mps = speeds_mps[1] if moved.x > 0 else -speeds_mps[0]
        return (
            distance_m <= self._reach_m(speed_mps, _moving_s(after.stamp_s - before.stamp_s, lines))
            and abs(moved.yaw) <= turn_rad
            and abs(moved.y) <= distance_m * turn_rad / 2 + _SLACK_M
        )

    def _restarted(self, sample: StampedPose) -> bool:
        """Whether a silence hid a BOOT. After a long one, a step to the origin is possible too."""
        if not self._trusted:
            return False
        last = self._trusted[-1]
        if sample.stamp_s - last.stamp_s < _SILENCE_S or sample.pose == last.pose:
            return False
        leapt = last.pose.distance_to(sample.pose) > _BOOT_ROLL_M
        return sample.pose == Pose() or (leapt and _near_origin(sample.pose))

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


def _moving_s(elapsed_s: float, lines: int) -> float:
    return min(max(elapsed_s, lines * _LONGEST_STEP_S), _LONGEST_COAST_S)


def _near_origin(pose: Pose) -> bool:
    return math.hypot(pose.x, pose.y) < _BOOT_ROLL_M and abs(pose.yaw) < _BOOT_TURN_RAD
