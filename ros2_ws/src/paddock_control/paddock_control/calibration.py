"""Drives a fixed figure, and measures turning radius, top speed and steering from the odometry."""

import math
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from paddock_control.actuators import curvature_of
from paddock_core.errors import InputError
from paddock_core.geometry import clamp
from paddock_core.settings import Settings
from paddock_core.signals import Odometry, Range, Stops, Velocity
from paddock_ros import topics
from paddock_ros.component import Component

Array = NDArray[np.float64]
_STEADY_S = 0.8
_STEP_S = 0.005
_ODOMETRY_WITHIN_S = 3.0
_CLOSE_ECHOES = 3


@dataclass(frozen=True, slots=True)
class Steering:
    """A dead time, then a first-order servo whose speed is limited."""

    delay_s: float
    time_s: float  # from centre to lock at its top speed
    response_s: float

    @staticmethod
    def of(settings: Settings) -> "Steering":
        tracker = settings.tracker
        return Steering(
            tracker.command_delay_s, settings.vehicle.steer_time_s, tracker.servo_response_s
        )

    @property
    def lag_s(self) -> float:
        """How much later the car turns, after a step to full lock, than with instant steering."""
        times_s = np.arange(0, self.delay_s + self.time_s + 10 * self.response_s, _STEP_S)
        return float(np.trapezoid(1 - self.follow(times_s, [(0.0, 1.0)]), times_s))

    def follow(self, times_s: Array, steps: list[tuple[float, float]]) -> Array:
        """The share of full lock at those times, `_STEP_S` apart, for each (time, aim) given."""
        aims = np.zeros(len(times_s))
        for at_s, aim in steps:
            aims[times_s > at_s + _STEP_S / 2] = aim
        share, most = -math.expm1(-_STEP_S / self.response_s), _STEP_S / self.time_s
        shares = accumulate(aims, lambda now, aim: now + clamp((aim - now) * share, -most, most))
        return np.interp(times_s - self.delay_s, times_s, np.fromiter(shares, np.float64))


@dataclass(frozen=True, slots=True, kw_only=True)
class Calibration:
    left_radius_m: float
    right_radius_m: float
    top_speed_mps: float
    steering: Steering

    @property
    def min_radius_m(self) -> float:
        """The wider turn, since a plan must hold both ways."""
        return max(self.left_radius_m, self.right_radius_m)


class Calibrator(Component):
    """A dash, then full lock left, right and left. `finished` tells when to ask for `result`."""

    def __init__(self, settings: Settings) -> None:
        super().__init__("calibrator", 1 / settings.serial.rate_hz, [topics.CMD_VEL])
        self._settings, vehicle = settings, settings.vehicle
        model, top_mps = Steering.of(settings), vehicle.top_speed_mps
        slow_mps = 0.8 * vehicle.speed_limit_mps(vehicle.max_curvature)
        turn_s = model.delay_s + 2 * model.time_s + 6 * model.response_s + _STEADY_S
        braking_s = top_mps / vehicle.brake_mps2
        # Each is a duration, a speed and a share of full lock. The gyro first needs a rest.
        self._figure = [
            (1.5, 0.0, 0),
            (top_mps / vehicle.accel_mps2 + 1.0 + _STEADY_S, top_mps, 0),
            (braking_s + 0.5, slow_mps, 0),
            *((turn_s, slow_mps, side) for side in (1, -1, 1)),
            (braking_s + 0.5, 0.0, 0),
        ]
        self._begun_s: list[float] = []
        self._track: list[Odometry] = []
        self._heard_s: float | None = None
        self._close_echoes = 0
        self.trouble = ""
        self.listen(topics.ODOM, self._on_odometry)
        self.listen(topics.STOPS, self._on_stops)
        self.listen(topics.RANGE_FRONT, self._on_echo)

    @property
    def finished(self) -> bool:
        return bool(self.trouble) or len(self._begun_s) > len(self._figure)

    def on_tick(self) -> None:
        self._heard_s = self.now_s if self._heard_s is None else self._heard_s
        if self.now_s - self._heard_s > _ODOMETRY_WITHIN_S:
            self.trouble = "the board sends no telemetry"
        if self._track and not self.finished:
            part = len(self._begun_s) - 1
            if part < 0 or self.now_s - self._begun_s[-1] >= self._figure[part][0]:
                self._begun_s.append(self.now_s)
        if self.finished or not self._begun_s:
            self.emit(topics.CMD_VEL, Velocity())
            return
        _, speed_mps, side = self._figure[len(self._begun_s) - 1]
        yaw_rate_rps = side * speed_mps * self._settings.vehicle.max_curvature
        self.emit(topics.CMD_VEL, Velocity(speed_mps, yaw_rate_rps))

    def result(self) -> Calibration:
        if self.trouble:
            raise InputError(f"the calibration was cut short: {self.trouble}")
        times_s = np.array([each.stamp_s for each in self._track])
        x, y, yaw = np.array([(o.pose.x, o.pose.y, o.pose.yaw) for o in self._track]).T
        yaw = np.unwrap(yaw)
        # Along the heading, so that the rounding of each position adds no length.
        heading = (yaw[1:] + yaw[:-1]) / 2
        steps_m = np.diff(x) * np.cos(heading) + np.diff(y) * np.sin(heading)
        driven_m = np.concatenate([[0.0], np.cumsum(steps_m)])

        def steady(part: int, values: Array, against: Array) -> float:
            end_s = self._begun_s[part + 1]
            late = (times_s > end_s - _STEADY_S) & (times_s <= end_s)
            if np.count_nonzero(late) < 5 or np.ptp(driven_m[late]) < 0.01:
                raise InputError("the encoders saw no motion; check the motors and the battery")
            return float(np.polyfit(against[late], values[late], 1)[0])

        top_mps = steady(1, driven_m, times_s)
        left, right = steady(5, yaw, driven_m), -steady(4, yaw, driven_m)
        if top_mps <= 0 or min(left, right) < 0.1 * self._settings.vehicle.max_curvature:
            raise InputError(
                "the car did not drive and turn as told; run `paddock doctor --wheels-up`"
            )
        fine_s = np.arange(self._begun_s[3], self._begun_s[6], _STEP_S)
        track = np.interp(fine_s, times_s, driven_m), np.interp(fine_s, times_s, yaw)
        steering, left, right = self._fit(fine_s, *track, (left, right))
        return Calibration(
            left_radius_m=1 / left,
            right_radius_m=1 / right,
            top_speed_mps=top_mps,
            steering=steering,
        )

    def _fit(
        self, times_s: Array, driven_m: Array, yaw: Array, locks: tuple[float, float]
    ) -> tuple[Steering, float, float]:
        """The steering and the curvatures at lock whose model gives the measured heading.

        By damped Gauss-Newton. `locks` only start it: a slow servo has not settled in them.
        """
        vehicle, start = self._settings.vehicle, Steering.of(self._settings)
        steps = [(self._begun_s[part], float(self._figure[part][2])) for part in (3, 4, 5)]

        def misfit(logs: Array) -> Array:
            *timing, left, right = np.exp(logs)
            shares = Steering(*timing).follow(times_s, steps)
            # Curvatures, as parts of that at full lock.
            parts = [curvature_of(vehicle, share) * vehicle.min_radius_m for share in shares]
            bends = np.where(shares > 0, left, right) * parts
            errors: Array = np.cumsum(bends * np.gradient(driven_m)) - yaw
            return errors - float(errors.mean())

        logs = np.log([max(start.delay_s, _STEP_S), start.time_s, start.response_s, *locks])
        for _ in range(12):
            errors = misfit(logs)
            slopes = np.array([(misfit(logs + step) - errors) / 0.01 for step in 0.01 * np.eye(5)])
            logs -= np.clip(np.linalg.lstsq(slopes.T, errors, 1e-6)[0], -0.3, 0.3)
        *timing, left, right = map(float, np.exp(logs))
        return Steering(*timing), left, right

    def _on_odometry(self, odometry: Odometry) -> None:
        self._track.append(odometry)
        self._heard_s = self.now_s

    def _on_stops(self, stops: Stops) -> None:
        if stops.latched:
            self.trouble = f"the car is stopped by {stops.describe()}"

    def _on_echo(self, echo: Range) -> None:
        guard, vehicle = self._settings.obstacle_stop, self._settings.vehicle
        speed_mps = abs(self._track[-1].velocity.speed_mps) if self._track else 0.0
        braking_m = speed_mps**2 / (2 * vehicle.brake_mps2) + 2 * guard.delay_s * speed_mps
        close = echo.distance_m is not None and echo.distance_m < guard.gap_m + braking_m
        self._close_echoes = self._close_echoes + 1 if close else 0
        if guard.enabled and self._close_echoes >= _CLOSE_ECHOES and not self.finished:
            self.trouble = f"something is {echo.distance_m:.2f} m ahead"
