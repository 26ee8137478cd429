"""One sweep of a laser scanner, and how that of an all-round one in the body's middle is read."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from paddock_core.geometry import Pose
from paddock_core.settings.vehicle import Vehicle

Points = NDArray[np.complex128]
"""Places on the map, as x + iy."""

MAX_BLIND_RAD = math.radians(30)
_LEAST_ECHOES_RAD, _LEAST_SURFACE_RAD = math.radians(10), math.radians(2.5)
# A return this far inside the body is the vehicle itself, or something on the scanner's window.
_OWN_SHARE = 0.8


@dataclass(frozen=True, slots=True, eq=False)
class Scan:
    """Anticlockwise from `first_rad`. A range is NaN if it failed, and +inf if no echo came.

    That is so where nothing is within `reach_m`, but some drivers send a failed ray as +inf too.
    """

    stamp_s: float
    first_rad: float
    step_rad: float
    reach_m: float
    ranges_m: NDArray[np.float64]


def covers_all_round(scan: Scan, vehicle: Vehicle) -> bool:
    """Whether no sector wider than MAX_BLIND_RAD has failed, or lies outside the scan."""
    ranges_m, step_rad = scan.ranges_m, abs(scan.step_rad)
    if not len(ranges_m):
        return False
    unseen_rad = math.tau - step_rad * (len(ranges_m) - 1)
    if ranges_m.min() >= own_m(vehicle):
        return max(unseen_rad, step_rad) <= MAX_BLIND_RAD
    good_rad = step_rad * np.flatnonzero(ranges_m >= own_m(vehicle))
    if not len(good_rad):
        return False
    return bool(np.diff(good_rad, append=good_rad[0] + math.tau).max() <= MAX_BLIND_RAD)


def has_echoes(scan: Scan, vehicle: Vehicle) -> bool:
    """Indoors there is always something to see, unless the scanner is covered or broken."""
    return bool(_echoes(scan, vehicle).sum() * abs(scan.step_rad) >= _LEAST_ECHOES_RAD)


def is_all_round(scan: Scan) -> bool:
    return math.tau - abs(scan.step_rad) * len(scan.ranges_m) <= MAX_BLIND_RAD


def shows_a_surface(scan: Scan) -> bool:
    """Whether echoes lie side by side. The last ones of a failing scanner are few, or scattered."""
    echoes = np.isfinite(scan.ranges_m)
    inner = echoes[:-2] & echoes[1:-1] & echoes[2:]
    return bool(inner.sum() * abs(scan.step_rad) >= _LEAST_SURFACE_RAD)


def silent_rays(scan: Scan, vehicle: Vehicle, wider_rad: float) -> NDArray[np.intp]:
    """The rays of each sector with no echo that is wider, and may have failed.

    A driver such as `rplidar_ros` sends a failed ray as +inf, like one that met nothing. Beside
    open space a wall runs out of reach, so a sector between two near echoes is in doubt.
    """
    count, echoes = len(scan.ranges_m), _echoes(scan, vehicle).nonzero()[0]
    if (count - len(echoes)) * abs(scan.step_rad) <= wider_rad or not len(echoes):
        return np.zeros(0, np.intp)
    ends = np.append(echoes[1:], echoes[0] + count)
    beside_m = np.maximum(scan.ranges_m[echoes], scan.ranges_m[ends % count])
    doubted = ((ends - echoes - 1) * abs(scan.step_rad) > wider_rad) & (beside_m < scan.reach_m / 2)
    sectors = map(np.arange, echoes[doubted] + 1, ends[doubted])
    return np.asarray(np.concatenate([np.zeros(0, np.intp), *sectors]) % count)


def middle_of(pose: Pose, vehicle: Vehicle) -> complex:
    """Where the scanner is, with the rear axle at `pose`."""
    return complex(*pose.to_parent(vehicle.nose_m - vehicle.length_m / 2))


def scan_points(scan: Scan, pose: Pose, vehicle: Vehicle, reach_m: float) -> Points:
    """The returns within `reach_m` of the scanner, made with the rear axle at `pose`."""
    ranges_m = scan.ranges_m
    near = ((ranges_m < reach_m) & (ranges_m >= own_m(vehicle))).nonzero()[0]
    rays = _rays(scan.first_rad, scan.step_rad, len(ranges_m))
    scanner = middle_of(pose, vehicle)
    return ranges_m[near] * rays[near] * complex(math.cos(pose.yaw), math.sin(pose.yaw)) + scanner


def _echoes(scan: Scan, vehicle: Vehicle) -> NDArray[np.bool_]:
    return (scan.ranges_m >= own_m(vehicle)) & (scan.ranges_m < math.inf)


def own_m(vehicle: Vehicle) -> float:
    return _OWN_SHARE * min(vehicle.length_m, vehicle.width_m) / 2


@lru_cache(maxsize=4)
def _rays(first_rad: float, step_rad: float, count: int) -> Points:
    return np.exp(1j * (first_rad + step_rad * np.arange(count)))
