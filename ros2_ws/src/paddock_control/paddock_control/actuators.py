"""A model of the drive and the servo, which tells where the commands under way take the car."""

import math
from collections import deque
from dataclasses import dataclass

from paddock_core.geometry import Pose, clamp
from paddock_core.settings import Settings
from paddock_core.settings.vehicle import Vehicle
from paddock_core.signals import StampedPose, Velocity

_STEP_S = 0.025
# After this long under one command, drive and servo have settled.
_SETTLED_S = 5.0


def steering_of(vehicle: Vehicle, curvature: float) -> float:
    """The share of full lock that turns the car at this curvature, left positive."""
    return math.atan(vehicle.wheelbase_m * curvature) / _lock_rad(vehicle)


def curvature_of(vehicle: Vehicle, steering: float) -> float:
    return math.tan(steering * _lock_rad(vehicle)) / vehicle.wheelbase_m


def _lock_rad(vehicle: Vehicle) -> float:
    return math.atan(vehicle.wheelbase_m / vehicle.min_radius_m)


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


class Actuators:
    """Nothing measures the steering angle, so it is known only by this model."""

    def __init__(self, settings: Settings) -> None:
        self._vehicle, self._tracker = settings.vehicle, settings.tracker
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
        from_s = now_s + self._tracker.command_delay_s
        self._orders.append(_Order(from_s, velocity.speed_mps, steering))
        self._settle(now_s - self._tracker.pose_timeout_s)

    def predict(self, fix: StampedPose, now_s: float) -> CarState:
        """The car at the moment when a command that is sent now begins to act."""
        self._settle(fix.stamp_s)
        state = CarState(fix.pose, self._speed_mps, self._steering)
        return self._run(state, self._time_s, now_s + self._tracker.command_delay_s)

    def _settle(self, until_s: float) -> None:
        if until_s <= self._time_s:
            return
        state = CarState(Pose(), self._speed_mps, self._steering)
        state = self._run(state, self._time_s, until_s)
        self._time_s, self._speed_mps, self._steering = until_s, state.speed_mps, state.steering
        while len(self._orders) > 1 and self._orders[1].from_s <= until_s:
            self._orders.popleft()

    def _run(self, state: CarState, from_s: float, until_s: float) -> CarState:
        ends_s = [*(order.from_s for order in self._orders), math.inf][1:]
        for order, end_s in zip(self._orders, ends_s, strict=True):
            span_s = min(min(end_s, until_s) - max(order.from_s, from_s), _SETTLED_S)
            if span_s > 0:
                steps = math.ceil(span_s / _STEP_S)
                for _ in range(steps):
                    state = self._step(state, order, span_s / steps)
        return state

    def _step(self, state: CarState, order: _Order, step_s: float) -> CarState:
        vehicle, tracker = self._vehicle, self._tracker
        most = step_s / vehicle.steer_time_s
        swing = (state.steering - order.steering) * math.expm1(-step_s / tracker.servo_response_s)
        swing = clamp(swing, -most, most)
        change_mps = order.speed_mps - state.speed_mps
        if order.speed_mps:
            change_mps *= -math.expm1(-step_s / tracker.drive_response_s)
        slowing = change_mps * state.speed_mps < 0
        most = step_s * (vehicle.brake_mps2 if slowing else vehicle.accel_mps2)
        change_mps = clamp(change_mps, -most, most)
        pose = state.pose.advance(
            (state.speed_mps + change_mps / 2) * step_s,
            curvature_of(vehicle, state.steering + swing / 2),
        )
        return CarState(pose, state.speed_mps + change_mps, state.steering + swing)
