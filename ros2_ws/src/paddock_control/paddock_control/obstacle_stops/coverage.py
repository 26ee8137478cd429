"""How far a laser scan proves the way free: what it does not cover is no free road."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from paddock_core.scan import Points, Scan

HIDDEN_M = 0.4
"""Something this wide, such as a person, must not fit between two rays that have worked."""

_SECTORS = 360


class ScanCoverage:
    """By bearing, the distance up to which `good` rays would have met anything of that width.

    Only bearings within `half_view_rad` of straight ahead are judged.
    """

    def __init__(self, scan: Scan, good: NDArray[np.bool_], half_view_rad: float = math.pi) -> None:
        self._ranges_m, self.least_m = _table(
            scan.first_rad, scan.step_rad, scan.reach_m, good.tobytes(), half_view_rad
        )

    def ranges_m(self, points: Points) -> NDArray[np.float64]:
        """Towards points in the scanner's frame."""
        return np.asarray(self._ranges_m[_sector(np.angle(points))])


def _sector(bearings: NDArray[np.float64]) -> NDArray[np.intp]:
    return np.floor(bearings * (_SECTORS / math.tau)).astype(np.intp) % _SECTORS


@lru_cache(maxsize=2)
def _table(
    first_rad: float, step_rad: float, reach_m: float, good: bytes, half_view_rad: float
) -> tuple[NDArray[np.float64], float]:
    rays = np.sort((first_rad + step_rad * np.frombuffer(good, bool).nonzero()[0]) % math.tau)
    middles = (np.arange(_SECTORS) + 0.5) * (math.tau / _SECTORS)
    ranges_m = np.zeros(_SECTORS)
    if len(rays) and reach_m > 0:
        gaps_rad = np.diff(np.concatenate(([rays[-1] - math.tau], rays, [rays[0] + math.tau])))
        halves_rad = np.clip(gaps_rad[np.searchsorted(rays, middles)] / 2, 1e-9, math.pi / 2)
        ranges_m = np.minimum(HIDDEN_M / 2 / np.sin(halves_rad), reach_m)
    ranges_m[np.abs(middles - math.pi) < math.pi - half_view_rad] = math.inf
    return ranges_m, float(ranges_m.min())
