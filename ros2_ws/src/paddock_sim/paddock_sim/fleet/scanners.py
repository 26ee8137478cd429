"""The carts' scanners, which see each other's bodies and nothing else, without noise."""

import numpy as np

from paddock_core.scan import Scan
from paddock_core.settings.vehicle import Vehicle
from paddock_planning.kernels.compiling import Floats
from paddock_sim.fleet.kernels import rays
from paddock_sim.vehicle.scanner import BEARINGS, FIRST_RAY, REACH_M, STEP_RAD, own_front_m

_RAYS = np.column_stack([np.cos(BEARINGS), np.sin(BEARINGS)])
_STEP_M = 3.0  # more than a cart moves in one step, so one that has just left still stirs


class Scanners:
    """`stirred` says for whom a scan may differ from the last. Its reader clears it."""

    def __init__(self, vehicle: Vehicle, poses: Floats) -> None:
        self._poses, self._own_m = poses, own_front_m(vehicle)
        self._body = vehicle.nose_m, vehicle.tail_m, vehicle.width_m / 2
        self.stirred = np.ones(len(poses), bool)

    def note(self, moved: np.ndarray) -> None:
        rays.stir(self._poses, moved, self._body, REACH_M + _STEP_M, self.stirred)

    def scan(self, cart: int, within_m: float, stamp_s: float) -> Scan | None:
        """None if no other body is `within_m`."""
        if rays.nearest_m(self._poses, cart, self._body, within_m) > within_m:
            return None
        ranges_m = self._own_m.copy()
        rays.cast(self._poses, cart, self._body, REACH_M, _RAYS, ranges_m)
        return Scan(stamp_s, FIRST_RAY * STEP_RAD, STEP_RAD, REACH_M, ranges_m)
