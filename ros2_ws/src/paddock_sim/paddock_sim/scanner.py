"""A simulated laser scanner on the nose, which sees half a circle."""

import math
from collections.abc import Sequence

import numpy as np

from paddock_core.scan import Scan
from paddock_core.settings import Settings
from paddock_core.signals import StampedPose
from paddock_sim.blocks import Block
from paddock_sim.chance import Purpose, chance

PERIOD_S, REACH_M, RAYS = 0.1, 25.0, 181
_BEARINGS = np.linspace(-math.pi / 2, math.pi / 2, RAYS)


class Scanner:
    def __init__(self, settings: Settings, blocks: Sequence[Block]) -> None:
        self._nose_m, self._noise_m = settings.vehicle.nose_m, settings.site.scan_noise_m
        self._corners = np.array([block.bounds for block in blocks]).reshape(-1, 2, 2, 1)
        self._rng = chance(settings.sim.seed, Purpose.SCANNER)
        self._due_s = -math.inf

    def look(self, truth: StampedPose) -> Scan | None:
        """What it reports now, if it is time for that."""
        if truth.stamp_s < self._due_s:
            return None
        self._due_s = max(self._due_s, truth.stamp_s - PERIOD_S / 2) + PERIOD_S
        angles = truth.pose.yaw + _BEARINGS
        origin = np.array(truth.pose.to_parent(self._nose_m))[:, None]
        # By block, low or high corner, axis and ray: where the ray crosses that side's line.
        with np.errstate(divide="ignore", invalid="ignore"):
            crossings_m = (self._corners - origin) / np.array([np.cos(angles), np.sin(angles)])
        enter_m, leave_m = crossings_m.min(1).max(1), crossings_m.max(1).min(1)
        hit = (enter_m <= leave_m) & (leave_m >= 0) & (enter_m <= REACH_M)
        ranges_m = np.where(hit, enter_m, math.inf).min(0, initial=math.inf)
        ranges_m = np.maximum(ranges_m + self._rng.normal(0, self._noise_m, RAYS), 0.0)
        return Scan(truth.stamp_s, -math.pi / 2, math.pi / (RAYS - 1), REACH_M, ranges_m)
