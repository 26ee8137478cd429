"""A model of the drive and the servo, which tells where the commands under way take the car."""

import math
from collections import deque
from dataclasses import dataclass
from itertools import pairwise

from paddock_control.lag import LagLearner
from paddock_core.geometry import Pose, clamp
from paddock_core.settings import Settings
from paddock_core.settings.vehicle import Vehicle
from paddock_core.signals import Odometry, StampedPose, Velocity

_STEP_S = 0.025
# After this long under one command, drive and servo have settled.
_SETTLED_S = 5.0
_LEARN_EVERY_S, _MOST_EXTRA_LAG_S = 0.04, 0.3


def steering_of(vehicle: Vehicle, curvature: float) -> float:
    """The share of full lock that turns the car at this curvature, left positive."""
    return math.atan(vehicle.wheelbase_m * curvature) / vehicle.lock_rad


def curvature_of(vehicle: Vehicle, steering: float) -> float:
    return math.tan(steering * vehicle.lock_rad) / vehicle.wheelbase_m


@dataclass(frozen=True, slots=True)
class CarState:
    pose: Pose
    speed_mps: float
    steering: float


@dataclass(frozen=True, slots=True)
class _Order:
    from_s: float
    speed_mps: float
    steering: float


_NEVER = _Order(math.inf, 0.0, 0.0)


class Actuators:
    """Nothing measures the steering angle, so it is known only by this model."""

    def __init__(self, settings: Settings) -> None:
        self._vehicle, self._tracker = settings.vehicle, settings.tracker
        self._learner, self._learnt_at_s = LagLearner(settings.vehicle), -math.inf
        self.extra_lag_s = 0.0
        """Learnt. Half of it counts as delay, and half as the servo's response."""
        self.restart()

    def restart(self) -> None:
        """A board that boots stands still, with its servo centred."""
        self._orders = deque([_Order(-math.inf, 0.0, 0.0)])
        self._time_s = -math.inf
        self._speed_mps = self._steering = 0.0

    def command(self, velocity: Velocity, now_s: float) -> None:
        # At zero speed the board leaves the servo's target as it was.
        steering = self._orders[-1].steering
        if velocity.speed_mps:
            steering = steering_of(self._vehicle, velocity.yaw_rate_rps / velocity.speed_mps)
        from_s = max(now_s + self._delay_s, self._orders[-1].from_s)
        self._orders.append(_Order(from_s, velocity.speed_mps, steering))
        self._settle(now_s - self._tracker.pose_timeout_s)

    def learn(self, odometry: Odometry) -> None:
        stamp_s = odometry.stamp_s
        if stamp_s >= max(self._time_s, self._learnt_at_s + _LEARN_EVERY_S):
            self._learnt_at_s = stamp_s
            steps = self._run(stamp_s)
            curvature = curvature_of(self._vehicle, steps[-1][2] if steps else self._steering)
            step_s = self._learner.step_s(stamp_s, odometry.pose, curvature)
            self.extra_lag_s = clamp(self.extra_lag_s + step_s, 0.0, _MOST_EXTRA_LAG_S)

    def predict(self, fix: StampedPose, now_s: float) -> CarState:
        """The car at the moment when a command that is sent now begins to act."""
        self._settle(fix.stamp_s)
        pose, speed_mps, steering = fix.pose, self._speed_mps, self._steering
        for step_s, next_mps, next_steering in self._run(now_s + self._delay_s):
            curvature = curvature_of(self._vehicle, (steering + next_steering) / 2)
            pose = pose.advance((speed_mps + next_mps) / 2 * step_s, curvature)
            speed_mps, steering = next_mps, next_steering
        return CarState(pose, speed_mps, steering)

    @property
    def _delay_s(self) -> float:
        return self._tracker.command_delay_s + self.extra_lag_s / 2

    def _settle(self, until_s: float) -> None:
        if until_s <= self._time_s:
            return
        if steps := self._run(until_s):
            _, self._speed_mps, self._steering = steps[-1]
        self._time_s = until_s
        while len(self._orders) > 1 and self._orders[1].from_s <= until_s:
            self._orders.popleft()

    def _run(self, until_s: float) -> list[tuple[float, float, float]]:
        """Each step from the settled time on: how long it is, then the speed and the steering."""
        vehicle, tracker = self._vehicle, self._tracker
        speed_mps, steering, steps = self._speed_mps, self._steering, []
        for order, following in pairwise([*self._orders, _NEVER]):
            span_s = min(following.from_s, until_s) - max(order.from_s, self._time_s)
            if span_s <= 0:
                continue
            span_s = min(span_s, _SETTLED_S)
            count = math.ceil(span_s / _STEP_S)
            step_s = span_s / count
            servo_share = -math.expm1(-step_s / (tracker.servo_response_s + self.extra_lag_s / 2))
            drive_share = -math.expm1(-step_s / tracker.drive_response_s) if order.speed_mps else 1
            for _ in range(count):
                most = step_s / vehicle.steer_time_s
                steering += clamp((order.steering - steering) * servo_share, -most, most)
                change_mps = (order.speed_mps - speed_mps) * drive_share
                slowing = change_mps * speed_mps < 0
                most = step_s * (vehicle.brake_mps2 if slowing else vehicle.accel_mps2)
                speed_mps += clamp(change_mps, -most, most)
                steps.append((step_s, speed_mps, steering))
        return steps
