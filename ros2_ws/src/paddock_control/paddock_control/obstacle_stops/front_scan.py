"""The obstacle stop of a vehicle with a laser scanner on its nose."""

import math

import numpy as np
from numpy.typing import NDArray

from paddock_control.obstacle_stops.base import ObstacleStop, Way
from paddock_control.obstacle_stops.coverage import ScanCoverage
from paddock_core.geometry import Pose
from paddock_core.scan import Points, Scan, is_all_round, shows_a_surface
from paddock_core.settings import Settings

# Shares of the body's width.
_GUARDED_HALF_WIDTH = 0.6
_SWEEP_STEP = 0.25
_ACROSS = np.linspace(-_GUARDED_HALF_WIDTH, _GUARDED_HALF_WIDTH, 7)
# What lies further round than this is judged once the nose has turned towards it.
_HALF_VIEW_RAD = math.radians(80)
_NO_SCAN = "no fresh scan"
_NO_COVER = "the scan does not cover the way ahead: its rays fail, or do not reach"
_NO_ECHO = (
    "the scan has next to no echo, as from a covered scanner; for one that cannot see the vehicle"
    " or a wall, set obstacle_stop.open_space"
)


class FrontScanStop(ObstacleStop):
    """Guards the swept body in forward gear, against something that may come towards it.

    The way ends at the first return in it, or where the scan no longer covers it.
    """

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings, settings.obstacle_stop.other_speed_mps)
        self._step_m = _SWEEP_STEP * self._vehicle.width_m
        self._gap_m = self._rules.gap_m + self._rules.other_speed_mps * self._rules.delay_s
        self._horizon_m = self._gap_m + self._stopping_m(self._vehicle.top_speed_mps)
        self._points = np.zeros(0, complex)
        self._bumper: Points = np.asarray(
            self._vehicle.nose_m + 1j * self._vehicle.width_m * _ACROSS, complex
        )
        # With less than this in sight, it could not even creep.
        self._least_m = self._gap_m + self._stopping_m(self._crawl_mps) + self._step_m
        self._coverage: tuple[ScanCoverage, Pose] | None = None  # None while it covers every way
        self._indoors = settings.route.map_pose
        self.lack = _NO_SCAN

    def hear_scan(self, scan: Scan, pose: Pose) -> None:
        ranges_m, vehicle = scan.ranges_m, self._vehicle
        near = np.flatnonzero(ranges_m < self._horizon_m + vehicle.length_m)
        rays = np.exp(1j * (scan.first_rad + scan.step_rad * near))
        points = ranges_m[near] * rays
        # A scanner that turns all round also sees the vehicle that carries it.
        own = (rays.real < 0) & (np.abs(points.imag) <= _GUARDED_HALF_WIDTH * vehicle.width_m)
        scanner = Pose(*pose.to_parent(vehicle.nose_m), pose.yaw)
        self._points = complex(*scanner.point) + points[~own] * np.exp(1j * pose.yaw)
        failing = self._is_failing(scan)
        coverage = ScanCoverage(
            scan, np.isfinite(ranges_m) if failing else ~np.isnan(ranges_m), _HALF_VIEW_RAD
        )
        short = self._rules.need_sensors and coverage.least_m < self._horizon_m
        self._coverage = (coverage, scanner) if short else None
        ahead = self._bumper - vehicle.nose_m + self._least_m
        if short and (coverage.ranges_m(ahead) < np.abs(ahead)).any():
            self.lack = _NO_ECHO if failing else _NO_COVER
        else:
            self._heard_s, self.lack = scan.stamp_s, _NO_SCAN

    def _is_failing(self, scan: Scan) -> bool:
        """Whether +inf is a failed ray, as `rplidar_ros` sends one, and not open ground.

        A scan must show walls if it is made indoors, and the vehicle if it goes all round.
        """
        must_show = (self._indoors or is_all_round(scan)) and not self._rules.open_space
        return must_show and not shows_a_surface(scan)

    def _limit_mps(self, speed_mps: float, way: Way, length_m: float, car: Pose | None) -> float:
        if not (len(self._points) or self._coverage):
            return math.inf
        # Past the end as well: the way may not end with the bumper inside the gap.
        swept_m = min(length_m + self._gap_m, self._horizon_m)
        places_m = np.linspace(0.0, swept_m, math.ceil(swept_m / self._step_m) + 1)
        poses = [way(place_m) for place_m in places_m.tolist()]
        origins = np.array([complex(pose.x, pose.y) for pose in poses])[:, None]
        turns = np.exp(1j * np.array([pose.yaw for pose in poses]))[:, None]
        hit_m = self._hit_m(places_m, (self._points - origins) / turns)
        unseen_m = self._unseen_m(places_m, origins + turns * self._bumper)
        return self._stoppable_mps(max(min(hit_m, unseen_m) - self._gap_m, 0.0), speed_mps)

    def _hit_m(self, places_m: NDArray[np.float64], seen: Points) -> float:
        """`seen` holds the returns as the vehicle has them at each place."""
        vehicle = self._vehicle
        inside_m = vehicle.nose_m - seen.real
        hit = (inside_m >= 0) & (inside_m <= vehicle.nose_m)
        hit &= np.abs(seen.imag) <= _GUARDED_HALF_WIDTH * vehicle.width_m
        touched_m = places_m[:, None] - np.minimum(inside_m, self._step_m)
        return float(touched_m[hit].min(initial=math.inf))

    def _unseen_m(self, places_m: NDArray[np.float64], bumpers: Points) -> float:
        """The last place before the bumper leaves what the scan covers."""
        if self._coverage is None:
            return math.inf
        coverage, scanner = self._coverage
        points = (bumpers - complex(*scanner.point)) * np.exp(-1j * scanner.yaw)
        # A narrow view misses the ground just before the bumper's corners, but has passed over it.
        unseen = (np.abs(points) > coverage.ranges_m(points)).any(1) & (places_m >= self._gap_m)
        return float(places_m[unseen].min(initial=math.inf)) - self._step_m
