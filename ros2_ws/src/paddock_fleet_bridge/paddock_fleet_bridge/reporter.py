"""The half of the bridge that tells the server about the vehicle."""

import math
from functools import partial

from msgspec.structs import replace

from paddock_core.motion import MotionResult, MotionStatus
from paddock_core.settings import Settings
from paddock_core.signals import Health, Level, Stops
from paddock_core.site.route import RoutePhase, RouteState
from paddock_fleet_bridge import channels
from paddock_fleet_bridge.assignment import Assignment
from paddock_fleet_bridge.carried_map import CarriedMap
from paddock_fleet_bridge.identity import Identity
from paddock_fleet_bridge.remote_stop import RemoteStop
from paddock_fleet_bridge.uplink_queue import UplinkQueue
from paddock_fleet_bridge.vehicle_state import VehicleState
from paddock_fleet_protocol.definition import Body, Event, Severity, Status
from paddock_fleet_protocol.messages import Packet
from paddock_ros import topics
from paddock_ros.component import Component

PERIOD_S = 0.2
STATUS_PERIOD_S = 5.0
_BLOCKED_PERIOD_S = 60.0
_HELD_FOR_S = 10.0
_OUTPUTS = (
    *(channels.SEND, channels.FETCH, topics.ESTOP, topics.RESUME, topics.PROCEED),
    *(topics.ROUTE_MAP, topics.ROUTE_ORDERS, topics.HEADWAY, topics.FLEET_LINK),
    topics.FLEET_COMMANDS,
)


class Reporter(Component):
    def __init__(self, settings: Settings, boot_id: str, carried: CarriedMap | None) -> None:
        super().__init__("fleet_bridge", PERIOD_S, _OUTPUTS)
        self.identity = Identity.of(settings.fleet)
        self._fleet = settings.fleet
        self._vehicle = vehicle = VehicleState(settings)
        self._stop = RemoteStop()
        self._assignment = Assignment(carried, partial(self.emit, channels.FETCH))
        self._uplink = UplinkQueue(self.identity, boot_id, partial(self.emit, channels.SEND))
        self._link: Health | None = None
        self._wall_ahead_s = 0.0
        self._position_due_s = self._status_due_s = self._blocked_due_s = -math.inf
        self._said_status: Status | None = None
        self._had_fix = False
        self._held_due_s: float | None = None
        self._creep_mps = settings.tracker.creep_mps
        self.listen(channels.LINK, self._on_link)
        self.listen(channels.WALL_CLOCK, self._on_wall_clock)
        self.listen(topics.STOPS, self._on_stops)
        self.listen(topics.ROUTE_STATE, self._on_route)
        self.listen(topics.MOTION_RESULT, self._on_motion)
        self.listen(topics.FIX, vehicle.hear_fix)
        self.listen(topics.HEADING, partial(setattr, vehicle, "heading"))
        self.listen(topics.ODOM, partial(setattr, vehicle, "odometry"))
        self.listen(topics.BATTERY, partial(setattr, vehicle, "battery"))

    def will(self) -> Packet | None:
        """What to leave with the broker. Ask before each attempt to connect."""
        return self._uplink.will(self._wall_ms())

    def _report(self) -> None:
        now_s, assignment = self.now_s, self._assignment
        has_fix = self._vehicle.point(now_s) is not None
        if self._had_fix and not has_fix:
            text = ": ".join(filter(None, ("the satellite fix is lost", self._vehicle.fix_flaw)))
            self._say(Event("FIX_LOST", Severity.WARNING, text))
        self._had_fix = has_fix
        route = self._vehicle.route(now_s)
        state = Status(
            stopped=self._stop.holds,
            map_version=assignment.map_version,
            course=assignment.course,
            speed_reduction_pct=assignment.speed_reduction_pct,
            in_waiting_zone=None if route.station_m is None else route.in_waiting_zone,
        )
        # The battery is no part of that state: it flickers with the load.
        status = replace(state, battery_pct=self._vehicle.battery_pct(now_s))
        if has_fix and now_s >= self._position_due_s:
            self._position_due_s = now_s + self._fleet.position_period_s - PERIOD_S / 2
            if position := self._vehicle.position(assignment.course, now_s):
                self._uplink.say(position, self._wall_ms(), status)
        if now_s >= self._status_due_s or state != self._said_status:
            self._status_due_s, self._said_status = now_s + STATUS_PERIOD_S, state
            self._say(status)

    def _say(self, data: Body) -> None:
        self._uplink.say(data, self._wall_ms())

    def _wall_ms(self) -> int:
        return round((self.now_s + self._wall_ahead_s) * 1000)

    def _on_wall_clock(self, wall_s: float) -> None:
        self._wall_ahead_s = wall_s - self.now_s

    def _on_link(self, link: Health) -> None:
        if link != self._link:
            self._link = link
            self.emit(topics.FLEET_LINK, link)
            if link.ok:
                self.log(Level.INFO, "Connected to the broker")
            else:
                self.log(Level.WARN, f"No link to the broker: {link.reason}")
        self._uplink.linked = False
        if link.ok:
            self._uplink.link_up(self._wall_ms())
            if lost := self._uplink.lost:
                self._uplink.lost = 0
                text = f"{lost} events and answers were lost while the link was down"
                self._say(Event("REPORTS_LOST", Severity.WARNING, text))
            self._position_due_s = self._status_due_s = -math.inf
            self._report()

    def _on_stops(self, stops: Stops) -> None:
        known = self._stop.latch.latched if self._stop.latch else ()
        self._stop.latch = stops
        for stop in stops.latched:
            if stop.local and stop not in known:
                self._say(Event("LOCAL_STOP", Severity.CRITICAL, Stops((stop,)).describe()))

    def _on_motion(self, result: MotionResult) -> None:
        if result.status is not MotionStatus.OBSTACLE:
            return
        self._held_due_s = None
        if self.now_s >= self._blocked_due_s:
            self._blocked_due_s = self.now_s + _BLOCKED_PERIOD_S
            self._say(Event("BLOCKED", Severity.WARNING, result.detail))

    def _on_route(self, state: RouteState) -> None:
        last = self._vehicle.route(self.now_s)
        if (state.phase, state.detail) != (last.phase, last.detail):
            if state.phase is RoutePhase.FAILED:
                self._say(Event("ROUTE_FAILED", Severity.CRITICAL, state.detail))
            elif state.phase is RoutePhase.FINISHED and state.detail:
                self._say(Event("ROUTE_HELD", Severity.WARNING, state.detail))
        self._vehicle.hear_route(state, self.now_s)
        self._watch_hold(state)

    def _watch_hold(self, state: RouteState) -> None:
        """Say once why a vehicle stands that nobody has told to stand."""
        bidden = self._stop.holds or self._assignment.speed_reduction_pct >= 100
        if bidden or state.phase is not RoutePhase.HELD:
            # A sensor that comes and goes lets it try again and again, and get nowhere.
            slow = (self._vehicle.speed_mps(self.now_s) or 0.0) <= self._creep_mps
            if bidden or not (state.phase is RoutePhase.DRIVING and slow):
                self._held_due_s = None
        elif self._held_due_s is None:
            self._held_due_s = self.now_s + _HELD_FOR_S
        elif self.now_s >= self._held_due_s:
            self._held_due_s = math.inf
            self._say(Event("ROUTE_HELD", Severity.WARNING, state.detail))
