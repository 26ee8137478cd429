"""Says in one word what the vehicle is doing, and whether it charges."""

import math

from paddock_core.battery import charge_pct
from paddock_core.settings import Settings
from paddock_core.site.route import GapAhead, Hold, RoutePhase, RouteState
from paddock_fleet_bridge.vehicle_state import VehicleState
from paddock_fleet_protocol.definition import Doing

_STOOD_S = 2.0
_QUEUE_LENGTHS = 3.5  # from axle to axle, for the leader to be what the scanner sees
# A voltage comes back by itself after a load, so that is left out.
_RECOVERY_S, _RISE_PCT, _NO_RISE_S = 5.0, 0.5, 600.0
_PHASES = {
    RoutePhase.HELD: Doing.HELD,
    RoutePhase.DRIVING: Doing.DRIVING,
    RoutePhase.WAITING: Doing.WAITING,
    RoutePhase.FAILED: Doing.STUCK,
}
_HOLDS = {
    Hold.PAUSED: Doing.PAUSED,
    Hold.NEW_WAY: Doing.HELD,
    Hold.CLOSED_ROAD: Doing.CLOSED_ROAD,
    Hold.OPEN_ROAD: Doing.CLOSED_ROAD,
}


class Activity:
    """`queues` says that what stands in the way is known to be a cart."""

    def __init__(self, settings: Settings, vehicle: VehicleState) -> None:
        self._fleet, self._vehicle = settings.fleet, vehicle
        self._queue_m = _QUEUE_LENGTHS * settings.vehicle.length_m
        self.queues = self.met_obstacle = False
        self._gap, self._free_s = GapAhead(), 0.0
        self._arrived_s: float | None = None
        self._least_pct, self._rose_s = math.inf, -math.inf

    def hear(self, gap: GapAhead) -> None:
        """A queue outlasts a gap in the server's verdicts."""
        self._gap = gap
        if gap.verdict != "unknown":
            self.queues = gap.gap_m is not None and gap.gap_m <= self._queue_m

    def doing(self, route: RouteState, has_task: bool, stopped: bool, now_s: float) -> Doing:
        """Ask at each tick. `route` is the mission's word on the task."""
        phase, stands = route.phase, self._vehicle.stands(now_s)
        if not stands:
            self.met_obstacle = False
            self.queues &= self._gap.verdict != "unknown"
        if not stands or phase is not RoutePhase.DRIVING:
            self._free_s = now_s
        if not has_task or phase is RoutePhase.FINISHED:
            return Doing.AT_END if has_task else Doing.IDLE
        if stopped and phase is not RoutePhase.FAILED:
            return Doing.SUSPENDED
        if phase is RoutePhase.WAITING:
            return _HOLDS.get(route.hold, Doing.WAITING) if stands else Doing.DRIVING
        if stands and route.hold is Hold.GIVING_WAY:
            return Doing.QUEUEING
        retries = phase is RoutePhase.DRIVING or route.detail.startswith("OBSTACLE")
        if now_s - self._free_s >= _STOOD_S or (self.met_obstacle and retries):
            return Doing.QUEUEING if self.queues else Doing.BLOCKED
        return _PHASES.get(phase, Doing.HELD)

    def charging(self, at_charger: bool, now_s: float) -> bool | None:
        """No wire tells of the charger, so only a charge that rises counts."""
        if not at_charger:
            self._arrived_s, self._least_pct, self._rose_s = None, math.inf, -math.inf
            return None
        if self._arrived_s is None:
            self._arrived_s = now_s
        if (charge := charge_pct(self._vehicle.battery, self._fleet, now_s)) is None:
            return None
        if charge >= self._least_pct + _RISE_PCT:
            self._least_pct, self._rose_s = charge, now_s
        elif now_s - self._arrived_s >= _RECOVERY_S:
            self._least_pct = min(self._least_pct, charge)
        return now_s - self._rose_s < _NO_RISE_S
