"""Simulated laser scans as `rplidar_ros` 2.1.4 publishes them, and a scanner on the nose.

With `angle_compensate`, as in its launch files, a scan has 360 rays from -179° to 180°. A ray that
has failed, or met something too near, is +inf like one that met nothing. A scan is stamped with the
start of its sweep, and so arrives a sweep late.
"""

import math

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from paddock_core.geometry import Pose
from paddock_core.scan import Scan
from paddock_core.settings import Settings
from paddock_core.settings.vehicle import Vehicle
from paddock_core.signals import StampedPose
from paddock_sim.seeds import Purpose, random_stream

PERIOD_S, REACH_M, RAYS = 0.1, 25.0, 360
FIRST_RAY, STEP_RAD, NEAREST_M = -179, math.tau / RAYS, 0.15
BEARINGS = (FIRST_RAY + np.arange(RAYS)) * STEP_RAD
_PROUD_M = 0.05  # of the bumper


def as_published(
    ranges_m: NDArray[np.float64], stamp_s: float, reach_m: float, dropout: float, rng: Generator
) -> Scan:
    """From true ranges, the first of them at FIRST_RAY degrees."""
    failed = (ranges_m < NEAREST_M) | (ranges_m > reach_m) | (rng.random(RAYS) < dropout)
    return Scan(
        stamp_s, FIRST_RAY * STEP_RAD, STEP_RAD, reach_m, np.where(failed, np.inf, ranges_m)
    )


def own_front_m(vehicle: Vehicle) -> NDArray[np.float64]:
    """A scanner turns all round, so behind it, it sees the vehicle's own front."""
    front_m = -_PROUD_M / np.cos(BEARINGS)
    own = (front_m > 0) & (np.abs(front_m * np.sin(BEARINGS)) < vehicle.width_m / 2)
    return np.where(own, front_m, math.inf)


class Scanner:
    def __init__(self, settings: Settings) -> None:
        self._site = settings.site
        self._rng = random_stream(settings.sim.seed, Purpose.SCANNER)
        self._own_m = own_front_m(settings.vehicle)
        self._due_s = -math.inf
        self._sweep: Scan | None = None

    def look(self, truth: StampedPose) -> Scan | None:
        """What it reports now, if it is time for that."""
        if truth.stamp_s < self._due_s:
            return None
        self._due_s = max(self._due_s, truth.stamp_s - PERIOD_S / 2) + PERIOD_S
        ranges_m = self._ranges_m(truth.pose) + self._rng.normal(0, self._site.scan_noise_m, RAYS)
        swept = self._sweep
        self._sweep = as_published(
            ranges_m, truth.stamp_s, REACH_M, self._site.scan_dropout, self._rng
        )
        return swept

    def _ranges_m(self, pose: Pose) -> NDArray[np.float64]:
        """A simulated course is open ground."""
        return self._own_m
