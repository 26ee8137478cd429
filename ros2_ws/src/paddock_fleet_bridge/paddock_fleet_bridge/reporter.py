"""Tells the server where the vehicle is, what it is set to, and what has happened to it."""

import math
from dataclasses import dataclass

from msgspec.structs import replace

from paddock_core.motion import MotionResult, MotionStatus
from paddock_core.settings import Settings
from paddock_core.signals import Stops
from paddock_core.site.route import RoutePhase, RouteState
from paddock_fleet_bridge.assignment import Assignment
from paddock_fleet_bridge.remote_stop import RemoteStop
from paddock_fleet_bridge.uplink_queue import UplinkQueue
from paddock_fleet_bridge.vehicle_state import VehicleState
from paddock_fleet_protocol.definition import Event, Severity, Status

PERIOD_S = 0.2
STATUS_PERIOD_S = 5.0
_BLOCKED_PERIOD_S = 60.0
_HELD_FOR_S = 10.0


@dataclass(eq=False)
class Reporter:
    """It only reads `vehicle`, `stop` and `assignment`. Tell it of news before they hear it."""

    settings: Settings
    vehicle: VehicleState
    stop: RemoteStop
    assignment: Assignment
    uplink: UplinkQueue
    _position_due_s: float = -math.inf
    _status_due_s: float = -math.inf
    _blocked_due_s: float = -math.inf
    _held_due_s: float | None = None
    _said_status: Status | None = None
    _had_fix: bool = False

    def report(self, now_s: float, at_once: bool = False) -> None:
        vehicle, assignment = self.vehicle, self.assignment
        has_fix = vehicle.point(now_s) is not None
        if self._had_fix and not has_fix:
            text = ": ".join(filter(None, ("the satellite fix is lost", vehicle.fix_flaw)))
            self.uplink.say(Event("FIX_LOST", Severity.WARNING, text))
        self._had_fix = has_fix
        if at_once:
            self._position_due_s = self._status_due_s = -math.inf
        route = vehicle.route(now_s)
        state = Status(
            stopped=self.stop.holds,
            map_version=assignment.map_version,
            course=assignment.course,
            speed_reduction_pct=assignment.speed_reduction_pct,
            in_waiting_zone=None if route.station_m is None else route.in_waiting_zone,
        )
        # The battery is no part of that state: it flickers with the load.
        status = replace(state, battery_pct=vehicle.battery_pct(now_s))
        if now_s >= self._position_due_s and (place := vehicle.position(assignment.course, now_s)):
            self._position_due_s = now_s + self.settings.fleet.position_period_s - PERIOD_S / 2
            self.uplink.say(place, status)
        if now_s >= self._status_due_s or state != self._said_status:
            self._status_due_s, self._said_status = now_s + STATUS_PERIOD_S, state
            self.uplink.say(status)

    def on_stops(self, stops: Stops) -> None:
        known = self.stop.latch.latched if self.stop.latch else ()
        for stop in stops.latched:
            if stop.local and stop not in known:
                self.uplink.say(Event("LOCAL_STOP", Severity.CRITICAL, Stops((stop,)).describe()))

    def on_motion(self, result: MotionResult, now_s: float) -> None:
        if result.status is not MotionStatus.OBSTACLE:
            return
        self._held_due_s = None
        if now_s >= self._blocked_due_s:
            self._blocked_due_s = now_s + _BLOCKED_PERIOD_S
            self.uplink.say(Event("BLOCKED", Severity.WARNING, result.detail))

    def on_route(self, state: RouteState, now_s: float) -> None:
        last = self.vehicle.route(now_s)
        if (state.phase, state.detail) != (last.phase, last.detail):
            if state.phase is RoutePhase.FAILED:
                self.uplink.say(Event("ROUTE_FAILED", Severity.CRITICAL, state.detail))
            elif state.phase is RoutePhase.FINISHED and state.detail:
                self.uplink.say(Event("ROUTE_HELD", Severity.WARNING, state.detail))
        self._watch_hold(state, now_s)

    def _watch_hold(self, state: RouteState, now_s: float) -> None:
        """Say once why a vehicle stands that nobody has told to stand."""
        bidden = self.stop.holds or self.assignment.speed_reduction_pct >= 100
        if bidden or state.phase is not RoutePhase.HELD:
            # A sensor that comes and goes lets it try again and again, and get nowhere.
            slow = (self.vehicle.speed_mps(now_s) or 0.0) <= self.settings.tracker.creep_mps
            if bidden or not (state.phase is RoutePhase.DRIVING and slow):
                self._held_due_s = None
        elif self._held_due_s is None:
            self._held_due_s = now_s + _HELD_FOR_S
        elif now_s >= self._held_due_s:
            self._held_due_s = math.inf
            self.uplink.say(Event("ROUTE_HELD", Severity.WARNING, state.detail))
