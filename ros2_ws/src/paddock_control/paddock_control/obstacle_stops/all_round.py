"""The obstacle stop of a vehicle with an all-round laser scanner in the middle of its body."""

import math
from bisect import bisect_left

import numpy as np

from paddock_control.obstacle_stops.base import ObstacleStop, Way
from paddock_control.obstacle_stops.coverage import HIDDEN_M, ScanCoverage
from paddock_core.geometry import Pose
from paddock_core.scan import (
    Points,
    Scan,
    covers_all_round,
    has_echoes,
    middle_of,
    own_m,
    scan_points,
    silent_rays,
)
from paddock_core.settings import Settings

_SPEED_LEVELS = 8
_SWEEP_STEP = 0.4  # of the body's length
_ROUNDING_M = 1e-6
# Of the top speed, into a sector that is either open space or has failed.
_DOUBT_SHARE = 0.3
_NO_SCAN = "no fresh scan all round"


class AllRoundStop(ObstacleStop):
    """Guards the swept body in both gears. It never holds a move that nears nothing.

    Two rules bound the speed. The way to standstill may take only the nearer half of the room
    to any return, less the gap: two vehicles that both keep to that stop apart, whatever their
    speeds. And it must stop short of a return in its way that comes on at `other_speed_mps`.
    Where the scan's cover ends, the second rule takes that for a return.
    """

    guards_reverse = True

    def __init__(self, settings: Settings) -> None:
        vehicle, rules = settings.vehicle, settings.obstacle_stop
        super().__init__(settings, rules.other_speed_mps)
        top_mps, brake_mps2 = vehicle.top_speed_mps, vehicle.brake_mps2
        self._standoff_m = rules.other_speed_mps * rules.delay_s
        horizon_m = self._standoff_m + self._stopping_m(top_mps)
        speeds_mps = np.linspace(settings.tracker.creep_mps, top_mps, _SPEED_LEVELS).tolist()
        self._speeds_mps: list[float] = [0.0, *speeds_mps]
        stops_m = [v * rules.delay_s + v**2 / (2 * brake_mps2) for v in self._speeds_mps]
        steps = math.ceil((horizon_m - stops_m[-1]) / (_SWEEP_STEP * vehicle.length_m))
        beyond_m = np.linspace(stops_m[-1], horizon_m, steps + 1)[1:].tolist()
        self._places_m: list[float] = stops_m + beyond_m
        self._middle_m = vehicle.nose_m - vehicle.length_m / 2
        self._corner = complex(vehicle.nose_m, vehicle.width_m / 2)
        body_m = math.hypot(vehicle.length_m, vehicle.width_m) / 2
        self._reach_m = body_m + rules.gap_m + max(horizon_m, 3 * stops_m[-1])
        self._heard: tuple[Scan, Pose] | None = None
        self._coverage: ScanCoverage | None = None  # None while it covers every way
        self._silent = np.zeros(0, np.intp)
        self._far_m = body_m + rules.gap_m + horizon_m
        self._hiding_rad = HIDDEN_M / self._far_m
        across = 1j * vehicle.width_m * np.linspace(-0.5, 0.5, 3)
        self._bumpers = {True: vehicle.nose_m + across, False: across - vehicle.tail_m}
        self.lack = _NO_SCAN

    def hear_scan(self, scan: Scan, pose: Pose) -> None:
        vehicle, rules = self._vehicle, self._rules
        if not covers_all_round(scan, vehicle):
            self.lack = f"{_NO_SCAN}: a sector of over 30° is missing, or has failed"
        elif not (rules.open_space or has_echoes(scan, vehicle)):
            self.lack = f"{_NO_SCAN}: it has next to no echo, as from a covered scanner"
        else:
            self._heard, self._heard_s, self.lack = (scan, pose), scan.stamp_s, _NO_SCAN
            coverage = ScanCoverage(scan, scan.ranges_m >= own_m(vehicle))
            self._coverage = coverage if coverage.least_m < self._far_m else None
            if not rules.open_space:
                self._silent = silent_rays(scan, vehicle, self._hiding_rad)

    def _limit_mps(self, speed_mps: float, way: Way, length_m: float, car: Pose | None) -> float:
        """The way is moved to begin at `car`."""
        if self._heard is None:
            return math.inf
        points = scan_points(*self._heard, self._vehicle, self._reach_m)
        doubtful = self._coverage is not None or len(self._silent) > 0
        if not (len(points) or doubtful):
            return math.inf
        count = bisect_left(self._places_m, length_m)
        places_m = [*self._places_m[:count], length_m][: len(self._places_m)]
        poses = [way(place_m) for place_m in places_m]
        here, start = car or poses[0], poses[0]
        askew = complex(math.cos(start.yaw - here.yaw), math.sin(start.yaw - here.yaw))
        points = (points - complex(here.x, here.y)) * askew + complex(start.x, start.y)
        origins = np.array([complex(pose.x, pose.y) for pose in poses])
        turns = np.array([complex(math.cos(pose.yaw), -math.sin(pose.yaw)) for pose in poses])

        seen = (points - origins[:, None]) * turns[:, None]
        ahead_m = np.abs(seen.real - self._middle_m) - self._vehicle.length_m / 2
        aside_m = np.abs(seen.imag) - self._vehicle.width_m / 2
        rooms_m = np.sqrt(np.maximum(ahead_m, 0.0) ** 2 + np.maximum(aside_m, 0.0) ** 2)
        rooms_m += np.minimum(np.maximum(ahead_m, aside_m), 0.0)
        rooms_m[rooms_m >= rooms_m[0] - _ROUNDING_M] = math.inf
        least_m = rooms_m.min(1, initial=math.inf).tolist()
        limit_mps = self._judge(speed_mps, places_m, poses, least_m)
        if doubtful and len(poses) > 1:
            forward = bool(((origins[1] - origins[0]) * turns[0]).real > 0)
            bumpers = origins[:, None] + self._bumpers[forward] / turns[:, None]
            bumpers = (bumpers - complex(start.x, start.y)) / askew + complex(here.x, here.y)
            limit_mps = min(limit_mps, self._covered_mps(*self._heard, places_m, bumpers))
        return limit_mps

    def _covered_mps(self, scan: Scan, pose: Pose, places_m: list[float], bumpers: Points) -> float:
        """`bumpers` holds points of the leading one at each place."""
        vehicle, limit_mps = self._vehicle, math.inf
        points = (bumpers - middle_of(pose, vehicle)) * np.exp(-1j * pose.yaw)
        rays = np.rint(np.angle(points * np.exp(-1j * scan.first_rad)) / scan.step_rad)
        if np.isin(rays % round(math.tau / abs(scan.step_rad)), self._silent).any():
            limit_mps = max(_DOUBT_SHARE * vehicle.top_speed_mps, self._speeds_mps[1])
        if self._coverage:
            unseen = (np.abs(points) + self._rules.gap_m > self._coverage.ranges_m(points)).any(1)
            if unseen.any():
                free_m = max(places_m[max(int(unseen.argmax()) - 1, 0)] - self._standoff_m, 0.0)
                limit_mps = min(limit_mps, self._stoppable_mps(free_m))
        return limit_mps

    def _judge(
        self, speed_mps: float, places_m: list[float], poses: list[Pose], rooms_m: list[float]
    ) -> float:
        """`rooms_m` is the least room at each place, to the returns that have come nearer."""
        gap_m, corner = self._rules.gap_m, self._corner
        limit_mps, travel_m = math.inf, 0.0
        for step in range(1, len(places_m)):
            # The outer front corner travels furthest.
            turn = abs(math.remainder(poses[step].yaw - poses[step - 1].yaw, math.tau))
            step_m = places_m[step] - places_m[step - 1]
            travel_m += math.hypot(step_m + turn * corner.imag, turn * corner.real)
            if step <= _SPEED_LEVELS and rooms_m[step] < gap_m + travel_m:
                limit_mps = min(limit_mps, self._speeds_mps[step - 1])
                if self._must_brake(speed_mps, places_m[step - 1]):
                    return 0.0
            if rooms_m[step] < gap_m:
                free_m = max(places_m[step - 1] - self._standoff_m, 0.0)
                limit_mps = min(limit_mps, self._stoppable_mps(free_m))
                break
        return limit_mps
