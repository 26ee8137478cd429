"""Gentle braking: for what the fleet asks of a moving vehicle, and for the cart ahead."""

import math

from paddock_core.settings import Settings
from paddock_core.site.round import GENTLE_SHARE
from paddock_core.site.route import GapAhead

_WALK_SHARE = 0.2  # of the top speed
_OLDEST_GAP_S = 3.0


class Pace:
    def __init__(self, settings: Settings) -> None:
        vehicle = settings.vehicle
        self.walk_mps = max(_WALK_SHARE * vehicle.top_speed_mps, settings.tracker.creep_mps)
        self._gentle_mps2 = GENTLE_SHARE * vehicle.brake_mps2
        self._headway_s = settings.route.headway_s
        self._least_gap_m = vehicle.length_m + settings.obstacle_stop.gap_m
        self._gap, self._gap_s = GapAhead(), 0.0
        self._eased_mps, self._eased_s = math.inf, -math.inf

    def approach_mps(self, free_m: float, lag_s: float, to_mps: float = 0.0) -> float:
        """The most speed from which braking after `lag_s` reaches `to_mps` within `free_m`."""
        lag_mps = self._gentle_mps2 * lag_s
        squared = lag_mps**2 + to_mps**2 + 2 * self._gentle_mps2 * free_m
        return max(math.sqrt(max(squared, 0.0)) - lag_mps, 0.0)

    def hear(self, gap: GapAhead, now_s: float) -> None:
        self._gap, self._gap_s = gap, now_s

    @property
    def has_leader(self) -> bool:
        return self._gap.gap_m is not None

    def following_mps(self, speed_mps: float, now_s: float) -> float:
        """Never under walking pace: the server's word may be wrong, so it halts no vehicle."""
        gap = self._gap
        if gap.gap_m is None or not self._headway_s:
            return math.inf
        leader_mps = gap.leader_speed_mps or 0.0
        closed_m = (speed_mps - leader_mps) * min(now_s - self._gap_s, _OLDEST_GAP_S)
        free_m = gap.gap_m - closed_m - self._least_gap_m
        return max(self.approach_mps(free_m, self._headway_s, leader_mps), self.walk_mps)

    def eased_mps(self, limit_mps: float, speed_mps: float, now_s: float, step_s: float) -> float:
        """A limit that falls no faster than gentle braking. `step_s` is the usual step of time."""
        elapsed_s = now_s - self._eased_s
        if elapsed_s > 5 * step_s:
            self._eased_mps, elapsed_s = math.inf, step_s
        braked_mps = min(self._eased_mps, speed_mps) - self._gentle_mps2 * elapsed_s
        self._eased_mps, self._eased_s = max(limit_mps, braked_mps), now_s
        return self._eased_mps
