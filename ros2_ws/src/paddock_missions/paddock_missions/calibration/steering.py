"""A model of servo and linkage, and its fit to the commands and the odometry of any drive."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from paddock_core.arena.estimate import Learnt
from paddock_core.linkage import Linkage
from paddock_core.settings import Settings
from paddock_core.settings.change import DECLARATIONS
from paddock_missions.calibration.findings import Found, stated
from paddock_missions.calibration.log import DriveLog
from paddock_serial.corrections import CommandCorrection
from paddock_serial.protocol import travel_at_curvature

Array = NDArray[np.float64]

_WINDOW_LINES = 10
_LONGEST_STEP_S = 0.08
_NOISE_RAD = math.radians(0.1)
"""Of the turn in one window, from the rounding of the board's pose."""
_CORRELATION = 1.5
"""What the model lacks repeats from window to window, so the plain deviations are too small."""
_BY_HAND_RAD, _BY_HAND_LINES, _LARGEST_STEP_RAD = math.radians(8), 20, 0.1
_HELD_RADII, _LEAST_REACH, _NONLINEAR = 0.25, 0.4, 0.06
"""No linkage is quite linear, so a radius is less sure the further the servo stayed from lock."""
# In the order of `Steering.values`: the doubt before the fit, and what no fit can do better than.
_DEG = math.radians(1)
_DOUBTS = np.array([0.1, 0.3, 0.15, 5 * _DEG, 6 * _DEG, 6 * _DEG, 3 * _DEG])
_FLOORS = np.array([0.003, 0.005, 0.003, 0.05 * _DEG, 0.05 * _DEG, 0.05 * _DEG, 0.1 * _DEG])
_TIMING = "tracker.command_delay_s", "vehicle.steer_time_s", "tracker.servo_response_s"


@dataclass(frozen=True, slots=True, kw_only=True)
class Steering:
    """A dead time, then a first-order servo whose speed is limited, then the linkage."""

    delay_s: float
    time_s: float  # from centre to lock at its top speed
    response_s: float
    linkage: Linkage

    @staticmethod
    def of(settings: Settings) -> "Steering":
        return Steering(
            delay_s=settings.tracker.command_delay_s,
            time_s=settings.vehicle.steer_time_s,
            response_s=settings.tracker.servo_response_s,
            linkage=Linkage.of(settings.vehicle),
        )

    @staticmethod
    def of_values(values: Array) -> "Steering":
        delay_s, time_s, response_s, trim, left, right, backlash = values.tolist()
        linkage = Linkage(
            trim_rad=trim, left_lock_rad=left, right_lock_rad=right, backlash_rad=backlash
        )
        return Steering(delay_s=delay_s, time_s=time_s, response_s=response_s, linkage=linkage)

    @property
    def values(self) -> Array:
        link = self.linkage
        angles = link.trim_rad, link.left_lock_rad, link.right_lock_rad, link.backlash_rad
        return np.array([self.delay_s, self.time_s, self.response_s, *angles])

    @property
    def lag_s(self) -> float:
        """How much later the car turns, after a step to full lock, than with instant steering."""
        knee = min(self.response_s / self.time_s, 1.0)
        return self.delay_s + self.time_s * (1 - knee**2) / 2 + knee * self.response_s

    def follow(self, sent_s: Array, aims: Array, times_s: Array) -> tuple[Array, Array]:
        """The servo's travel and the wheels' angle at `times_s`, for aims that were sent in turn.

        Under one aim the servo moves one way and in closed form, so only the aims need a loop.
        """
        time_s, response_s, knee = self.time_s, self.response_s, self.response_s / self.time_s
        trim, play = self.linkage.trim_rad, self.linkage.backlash_rad / 2
        left, right = self.linkage.spans_rad
        travel, angle, starts = 0.0, trim, [(0.0, trim)]
        for aim, span_s in zip(aims.tolist(), np.diff(sent_s).tolist(), strict=False):
            gap = abs(aim - travel)
            slewed = min(max(gap - knee, 0.0), span_s / time_s)
            gap = (gap - slewed) * math.exp(slewed / knee - span_s / response_s)
            travel = aim - math.copysign(gap, aim - travel)
            link = trim + travel * (left if travel > 0 else right)
            angle = min(max(angle, link - play), link + play)
            starts.append((travel, angle))

        order = np.maximum(np.searchsorted(sent_s, times_s - self.delay_s) - 1, 0)
        spans_s = np.maximum(times_s - self.delay_s - sent_s[order], 0.0)
        travels, angles = np.array(starts)[order].T
        gaps = np.abs(aims[order] - travels)
        slews = np.clip(gaps - knee, 0.0, spans_s / time_s)
        gaps = (gaps - slews) * np.exp(slews / knee - spans_s / response_s)
        travels = aims[order] - np.copysign(gaps, aims[order] - travels)
        links = trim + travels * np.where(travels > 0, left, right)
        return travels, np.clip(angles, links - play, links + play)


class Track:
    """A drive as steps between lines of odometry, with the aims that the servo was given.

    The odometry is corrected to the scales that were `found`, from those that the car drove with.
    """

    def __init__(self, log: DriveLog, found: Found) -> None:
        gyro_scale, wheel_scale = (
            found[name].value if name in found else stated(log.settings, name)
            for name in ("vehicle.gyro_scale", "vehicle.wheel_scale")
        )
        self.vehicle = vehicle = log.settings.vehicle
        self.sent_s, self.aims = _servo_aims(log)
        rows = [(each.stamp_s, each.pose.x, each.pose.y, each.pose.yaw) for each in log.odometry]
        stamps_s, x, y, yaw = np.array(rows).reshape(-1, 4).T
        turns_rad = (np.diff(yaw) + math.pi) % math.tau - math.pi
        # Along the heading, so that the rounding of each position adds no length.
        heading = yaw[:-1] + turns_rad / 2
        steps_m = np.diff(x) * np.cos(heading) + np.diff(y) * np.sin(heading)
        times_s = (stamps_s[1:] + stamps_s[:-1]) / 2
        # Nothing says where the servo was before its first aim, or what was driven in a gap.
        settled_s = self.sent_s[0] + 2 * vehicle.steer_time_s if len(self.aims) else math.inf
        known = (times_s > settled_s) & (np.diff(stamps_s) < _LONGEST_STEP_S)
        known &= np.isfinite(steps_m)
        self.times_s: Array = times_s[known]
        self.steps_m: Array = steps_m[known] * wheel_scale / vehicle.wheel_scale
        self.turns_rad: Array = turns_rad[known] * vehicle.gyro_scale / gyro_scale

    def excess_rad(self, steering: Steering) -> Array:
        """How much further the car turned in each step than that steering turns it."""
        _, angles = steering.follow(self.sent_s, self.aims, self.times_s)
        excess: Array = self.turns_rad - self.steps_m * np.tan(angles) / self.vehicle.wheelbase_m
        return excess

    def turned_by_hand_s(self, steering: Steering) -> float | None:
        """When the car first turned much further than it had steered."""
        if len(self.times_s) <= _BY_HAND_LINES:
            return None
        excess_rad = self.excess_rad(steering)
        # A larger step is no turn, but a board that started again or a garbled line.
        excess_rad = np.cumsum(np.where(np.abs(excess_rad) < _LARGEST_STEP_RAD, excess_rad, 0.0))
        lately_rad = excess_rad[_BY_HAND_LINES:] - excess_rad[:-_BY_HAND_LINES]
        turned = np.flatnonzero(np.abs(lately_rad) > _BY_HAND_RAD)
        return float(self.times_s[turned[0] + _BY_HAND_LINES]) if len(turned) else None


def _servo_aims(log: DriveLog) -> tuple[Array, Array]:
    """When the aim changed, and to what. At zero speed the board leaves it as it was."""
    correction, vehicle, board = (
        CommandCorrection(log.settings),
        log.settings.vehicle,
        log.settings.board,
    )
    pulses = abs(board.servo_left - board.servo_centre), abs(board.servo_right - board.servo_centre)
    orders: list[tuple[float, float]] = []
    for sent_s, wish in log.commands:
        if wish.speed_mps and math.isfinite(wish.speed_mps + wish.yaw_rate_rps):
            command = correction.apply(wish, sent_s)
            travel = travel_at_curvature(command.yaw_rate_rps / command.speed_mps, vehicle)
            aim = round(travel * pulses[travel < 0]) / pulses[travel < 0]
            if not orders or (aim != orders[-1][1] and sent_s >= orders[-1][0]):
                orders.append((sent_s, aim))
    times_s, aims = np.array(orders).reshape(-1, 2).T
    return times_s, aims


@dataclass(frozen=True, slots=True, kw_only=True)
class SteeringFit:
    """`misfit_rad` is the usual error of the turn in a quarter of a second.

    `learnt` lacks the radius of a side to which the car hardly steered.
    """

    steering: Steering
    learnt: tuple[Learnt, ...]
    misfit_rad: float


def fit_steering(track: Track, believed: Steering) -> SteeringFit | None:
    """None if the car hardly moved. A stretch that no steering explains counts for little."""
    from scipy.optimize import least_squares

    edges = np.arange(0, len(track.times_s), _WINDOW_LINES)
    moving = np.add.reduceat(np.abs(track.steps_m), edges) > 0.005 if len(edges) else edges > 0
    if np.count_nonzero(moving) < len(_DOUBTS):
        return None
    doubts = _DOUBTS * [1, believed.time_s / 0.4, 1, 1, 1, 1, 1]

    def misfits(values: Array) -> Array:
        windows = np.add.reduceat(track.excess_rad(Steering.of_values(values)), edges)
        return np.concatenate([windows[moving] / _NOISE_RAD, (values - believed.values) / doubts])

    lows, highs = _bounds()
    # At no backlash its slope is one-sided, and the search would stay there.
    start = np.clip(believed.values, lows + doubts / 10, highs - doubts / 10)
    found = least_squares(
        misfits,
        start,
        bounds=(lows, highs),
        x_scale=doubts,
        loss="soft_l1",
        f_scale=3.0,
        ftol=1e-4,
        max_nfev=30,
    )
    slopes, errors = found.jac[: -len(doubts)], found.fun[: -len(doubts)]
    spread = 1.4826 * float(np.median(np.abs(errors)))
    information = slopes.T @ slopes / (_CORRELATION * max(spread, 0.5)) ** 2 + np.diag(doubts**-2)
    sds = np.hypot(np.sqrt(np.linalg.inv(information).diagonal()), _FLOORS)
    steering = Steering.of_values(found.x)
    learnt = _as_settings(track, steering, sds)
    return SteeringFit(steering=steering, learnt=learnt, misfit_rad=spread * _NOISE_RAD)


def _bounds() -> tuple[Array, Array]:
    timing = [DECLARATIONS[name].limits for name in _TIMING]
    angles = np.radians([(-15, 15), (1, 70), (-70, -1), (0, 15)])
    lows, highs = np.vstack([np.array(timing), angles]).T
    return lows, highs


def _as_settings(track: Track, steering: Steering, sds: Array) -> tuple[Learnt, ...]:
    values, doubts, vehicle = steering.values.tolist(), sds.tolist(), track.vehicle
    learnt = [*map(Learnt, _TIMING, values, doubts)]
    for name, index in ("vehicle.steer_trim_deg", 3), ("vehicle.backlash_deg", 6):
        learnt.append(Learnt(name, math.degrees(values[index]), math.degrees(doubts[index])))
    travels, _ = steering.follow(track.sent_s, track.aims, track.times_s)
    for name, side, index in ("vehicle.left_radius_m", 1, 4), ("vehicle.right_radius_m", -1, 5):
        furthest = np.argsort(-side * travels)
        enough = np.cumsum(np.abs(track.steps_m[furthest])) > _HELD_RADII * vehicle.min_radius_m
        if (reach := side * float(travels[furthest[enough.argmax()]])) > _LEAST_REACH:
            lock_rad = abs(values[index])
            radius_m = vehicle.wheelbase_m / math.tan(lock_rad)
            sd_m = vehicle.wheelbase_m / math.sin(lock_rad) ** 2 * doubts[index]
            sd_m = math.hypot(sd_m, _NONLINEAR * (1 - reach) * radius_m)
            learnt.append(Learnt(name, radius_m, sd_m))
    return tuple(learnt)
