"""Tells the server where the vehicle is, what it is set to, and what has happened to it."""

import math
from dataclasses import dataclass

from msgspec.structs import replace

from paddock_core.motion import MotionResult, MotionStatus
from paddock_core.settings import Settings
from paddock_core.signals import Stops
from paddock_core.site.route import Hold, RoutePhase, RouteState
from paddock_fleet_bridge.activity import Activity
from paddock_fleet_bridge.assignment import Assignment
from paddock_fleet_bridge.remote_stop import RemoteStop
from paddock_fleet_bridge.uplink_queue import UplinkQueue
from paddock_fleet_bridge.vehicle_state import VehicleState
from paddock_fleet_bridge.zone_set import ZoneSet
from paddock_fleet_protocol.definition import Doing, Event, Severity, Status

PERIOD_S = 0.2
STATUS_PERIOD_S = 5.0
_BLOCKED_PERIOD_S = 60.0
_HELD_FOR_S = 10.0


@dataclass(eq=False)
class Reporter:
    """It only reads the vehicle, stop, assignment and zones. Tell it of news before them."""

    settings: Settings
    vehicle: VehicleState
    stop: RemoteStop
    assignment: Assignment
    zones: ZoneSet
    activity: Activity
    features: tuple[str, ...]
    uplink: UplinkQueue
    _position_due_s: float = -math.inf
    _status_due_s: float = -math.inf
    _blocked_due_s: float = -math.inf
    _held_due_s: float | None = None
    _said_status: Status | None = None
    _told_of_obstacle: bool = False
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
        route = vehicle.route_on(assignment.task, now_s)
        state = self._state(route, now_s)
        self._told_of_obstacle &= self.activity.met_obstacle
        if now_s >= self._position_due_s and (
            place := vehicle.position(state.course, route.hole, now_s)
        ):
            self._position_due_s = now_s + self.settings.fleet.position_period_s - PERIOD_S / 2
            self.uplink.say(place, self._whole(state, route, now_s))
        if now_s >= self._status_due_s or state != self._said_status:
            self._status_due_s, self._said_status = now_s + STATUS_PERIOD_S, state
            self.uplink.say(self._whole(state, route, now_s))

    def _state(self, route: RouteState, now_s: float) -> Status:
        """What is told as soon as it changes."""
        assignment, stopped = self.assignment, self.stop.holds
        way, doing = assignment.way, None
        if self.features:
            doing = self.activity.doing(route, any(assignment.task), stopped, now_s)
        at_charger = doing is Doing.AT_END and way is not None and assignment.goal == "charger"
        return Status(
            stopped=stopped,
            map_version=assignment.map_version,
            course=route.course or None if way else assignment.course,
            speed_reduction_pct=assignment.speed_reduction_pct,
            in_waiting_zone=None if route.station_m is None else route.in_waiting_zone,
            features=self.features,
            doing=doing,
            way_id=way.id if way else None,
            way_leg=route.way_leg,
            paused=assignment.paused,
            zones_seq=self.zones.seq,
            road_reopened=route.hold is Hold.OPEN_ROAD if doing is Doing.CLOSED_ROAD else None,
            charging=self.activity.charging(at_charger, now_s),
        )

    def _whole(self, state: Status, route: RouteState, now_s: float) -> Status:
        """With what changes all the time: the battery flickers with the load."""
        way_m = None if route.way_m is None else round(route.way_m, 2)
        return replace(state, battery_pct=self.vehicle.battery_pct(now_s), way_m=way_m)

    def on_stops(self, stops: Stops) -> None:
        known = self.stop.latch.latched if self.stop.latch else ()
        for stop in stops.latched:
            if stop.local and stop not in known:
                self.uplink.say(Event("LOCAL_STOP", Severity.CRITICAL, Stops((stop,)).describe()))

    def on_motion(self, result: MotionResult, now_s: float) -> None:
        if result.status is not MotionStatus.OBSTACLE:
            return
        self._held_due_s, self.activity.met_obstacle = None, True
        if now_s >= self._blocked_due_s and not (self.activity.queues or self._told_of_obstacle):
            self._blocked_due_s = now_s + _BLOCKED_PERIOD_S
            self._told_of_obstacle = bool(self.features)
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
