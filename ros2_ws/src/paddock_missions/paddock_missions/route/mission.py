"""The mission that drives a course of a fleet's map, or a way over several."""

import math

from paddock_core.errors import InputError
from paddock_core.geometry import Pose
from paddock_core.motion import MotionResult, MotionStatus
from paddock_core.scan import Scan
from paddock_core.settings import Settings
from paddock_core.signals import Level
from paddock_core.site.round import Round
from paddock_core.site.route import Hold, RoutePhase, RouteState
from paddock_core.site.way import Spot, WayLine
from paddock_core.state_machine import Machine
from paddock_missions.locating.locator import Locator
from paddock_missions.motion_client import LOST, MotionClient
from paddock_missions.permit import Permit
from paddock_missions.route.give_way import GiveWay
from paddock_missions.route.pace import Pace
from paddock_missions.route.states import TRANSITIONS, UNDER_WAY, Event
from paddock_missions.route.task import Roads, roads_of, task_of
from paddock_missions.route.trail import Trail
from paddock_missions.route.zones import Cover, ZoneLimits
from paddock_ros import topics
from paddock_ros.component import Component

PERIOD_S = 0.1
PAUSE_S = 1.0
# The trail reaches this far beyond the braking distance, so a late path does not slow the vehicle.
_SPARE_S = 2.0
# Of the top speed, until the vehicle has travelled the way that its heading says.
_CREEP_SHARE = 0.1
_FAULTS = (MotionStatus.OFF_PATH, MotionStatus.STALLED, MotionStatus.INVALID, MotionStatus.ABORTED)
_WAITS = {
    Hold.PAUSED: "paused by its players",
    Hold.NEW_WAY: "halted to change its way",
    Hold.CLOSED_ROAD: "the road ahead is closed",
    Hold.OPEN_ROAD: "halted by a closed zone, and waiting for a proceed",
}


class Route(Component):
    def __init__(self, settings: Settings) -> None:
        super().__init__("route", PERIOD_S, (topics.SPEED_LIMIT, topics.ROUTE_STATE))
        self._settings, vehicle = settings, settings.vehicle
        top_mps = vehicle.top_speed_mps
        self._least_trail_m = top_mps**2 / vehicle.brake_mps2 + top_mps * _SPARE_S
        self._locator = Locator(self, settings)
        self._creep_mps = max(_CREEP_SHARE * top_mps, settings.tracker.creep_mps)
        self._machine, self._detail = Machine(TRANSITIONS, RoutePhase.IDLE), ""
        self._roads: Roads | None = None
        self._map_text, self._no_round = "", "the vehicle carries no map"
        silent_s = settings.route.silent_after_s
        self._permit = Permit(self, silent_s, self._on_course)
        self._motion = MotionClient(self, self._on_drive_end, patience_s=2 * silent_s)
        self._round: Round | None = None
        self._way: WayLine | None = None
        self._give_way: GiveWay | None = None
        self._pace = Pace(settings)
        self._zones = ZoneLimits(settings, self._pace, vehicle.wheelbase_m / 4)
        self._gives_way = False
        self._hole: int | None = None
        self._had_course = self._driven = self._leads_in = False
        self._trail: Trail | None = None
        # A timer and no phase, since it outlasts a new course or a resume.
        self._pause, self._pause_until_s = "", -math.inf
        self._faults: list[float] = []
        self.listen(topics.ROUTE_MAP, self._on_map)
        self.listen(topics.PROCEED, self._on_proceed)
        self.listen(topics.HEADWAY, lambda gap: self._pace.hear(gap, self.now_s))
        self.listen(topics.SCAN, self._on_scan)
        self.listen(topics.RESET, self._try_again)
        self.listen(topics.RESUME, self._try_again)

    @property
    def _under_way(self) -> bool:
        return self._machine.state in UNDER_WAY

    @property
    def wants_scan(self) -> bool:
        """Only near a merge. A simulator need make no other scans for the mission."""
        return bool(self._give_way and self._give_way.near) and self._under_way

    def on_tick(self) -> None:
        released, self._gives_way = self._permit.orders.released, False
        self._zones.hear(self._permit.orders.zones)
        # A parked vehicle raises no alarm: its fault waits for its next course.
        if (self._under_way or not released) and (fault := self._locator.stop_if_lost(released)):
            self._fire(Event.LOST_PLACE, fault)
        pose = self._locator.pose()
        if self._round:
            self._follow(self._round, pose if isinstance(pose, Pose) else None)
        if self._under_way:
            if reason := self._hindrance() or (isinstance(pose, str) and pose):
                self._fire(Event.HINDERED, reason)
            elif not self._motion.watch() and self._round and isinstance(pose, Pose):
                self._drive(self._round, pose)
        self.emit(topics.ROUTE_STATE, self._state())

    def _follow(self, round_: Round, pose: Pose | None) -> None:
        round_.follow(pose)
        if round_.station_m is None:
            return
        hole, self._hole = self._hole, round_.course.hole_at(round_.station_m)
        if hole != self._hole or self._locator.stands:
            self._zones.forget_ended()
        if self._give_way:
            self._give_way.follow(round_.station_m)

    def _hindrance(self) -> str | None:
        permit = self._permit
        if reason := permit.bridge_objection():
            return reason
        if self._round is None:
            return self._no_round
        if reason := permit.fleet_objection() or permit.controller_objection():
            return reason
        return self._pause if self.now_s < self._pause_until_s else None

    def _drive(self, round_: Round, pose: Pose) -> None:
        limit_mps = round_.limit_mps(self._permit.speed_share, self._locator.speed_mps)
        if not self._locator.heading_proven:
            limit_mps = min(limit_mps, self._creep_mps)
        asked_mps = self._asked_mps(round_.station_m)
        if not self._driven:
            self._leads_in = self._had_course and not self._way and round_.on_way_back
        to_gate_m, to_end_m = round_.to_gate_m(), round_.to_end_m()
        to_halt_m = min(to_gate_m, to_end_m)
        if round_.station_m is None:
            self._fire(Event.HINDERED, round_.why_off(pose))
        elif not limit_mps >= self._settings.tracker.crawl_mps:
            self._fire(Event.HINDERED, "the speed reduction leaves no speed")
        elif self._trail is None and to_end_m < round_.slack_m:
            self._reach_end(round_)
        elif (hold := self._hold()) in _WAITS and (
            self._trail is None or asked_mps < self._settings.tracker.creep_mps
        ):
            self._fire(Event.TOLD_TO_WAIT, _WAITS[hold])
        elif self._trail is None and to_gate_m < round_.slack_m:
            self._fire(Event.AT_GATE)
        elif self._trail is None and not self._locator.stands:
            self._fire(Event.HINDERED, "waiting for standstill")
        else:
            self._fire(Event.FREE)
            self._driven = True
            self.emit(topics.SPEED_LIMIT, min(limit_mps, asked_mps, self._merging_mps()))
            self._keep_trail(round_, pose, round_.station_m, to_halt_m)

    def _asked_mps(self, station_m: float | None) -> float:
        """What the fleet asks at short notice, with gentle braking."""
        if station_m is None:
            return math.inf
        orders, pace, speed_mps = self._permit.orders, self._pace, self._locator.speed_mps
        limit_mps = self._zones.limit_mps(station_m, self._permit.speed_share, speed_mps)
        limit_mps = min(limit_mps, pace.following_mps(speed_mps, self.now_s))
        limit_mps = 0.0 if orders.paused or orders.halting else limit_mps
        return pace.eased_mps(limit_mps, speed_mps, self.now_s, PERIOD_S)

    def _merging_mps(self) -> float:
        if self._give_way is None:
            return math.inf
        limit_mps = self._give_way.limit_mps(self._locator.stands, self.now_s)
        self._gives_way = not limit_mps
        return limit_mps

    def _hold(self) -> Hold:
        orders = self._permit.orders
        if self._round and (hold := self._zones.hold) is not Hold.NONE:
            return hold
        if orders.paused or orders.halting:
            return Hold.PAUSED if orders.paused else Hold.NEW_WAY
        return Hold.GIVING_WAY if self._gives_way else Hold.NONE

    def _on_scan(self, scan: Scan) -> None:
        if self._give_way and self.wants_scan and (pose := self._locator.pose_at(scan.stamp_s)):
            since_m = self._locator.speed_mps * (self.now_s - scan.stamp_s)
            self._give_way.hear(scan, pose, since_m, self.now_s)

    def _on_proceed(self, _: None) -> None:
        """One word clears one thing: a waiting zone may end just where a road was closed."""
        if self._round and self._zones.hold is Hold.NONE:
            self._round.proceed()
        elif self._round:
            self._zones.proceed()

    def _reach_end(self, round_: Round) -> None:
        """A course that was given on the road that it shares with the last one begins only here."""
        if self._leads_in:
            self._had_course = self._driven = False
            self._take_course(None)
        elif self._driven or self._way:
            self._fire(Event.AT_END)
        else:
            self._fire(Event.AT_END, f"it stands at the end of {round_.course.name!r} already")

    def _keep_trail(self, round_: Round, pose: Pose, station_m: float, to_halt_m: float) -> None:
        line, starting = round_.course.line, self._trail is None
        trail = self._trail = self._trail or Trail(line, pose, station_m, self._settings)
        trail.take_up(pose)
        # Under half a lap, so that a station names one place on the trail.
        reach_m = min(2 * self._least_trail_m, 0.45 * line.length_m if line.loop else math.inf)
        laid_m = line.shift_m(station_m, trail.tip_m)
        more_m = min(reach_m, to_halt_m) - laid_m
        least_m = round_.slack_m / 8 if self._way else round_.slack_m
        if not starting and (laid_m > reach_m / 2 or more_m < least_m):
            return
        if trail.lay(more_m):
            self._motion.drive(trail.path)
        else:
            self._fire(
                Event.GIVE_UP,
                f"the vehicle cannot keep within {self._settings.route.corridor_m:g} m of "
                f"{self._name_of(round_, trail.tip_m)}{round_.heading_hint(pose)}",
            )

    def _name_of(self, round_: Round, station_m: float) -> str:
        spot = self._way.spot_at(station_m)[1] if self._way else Spot(round_.course.name, station_m)
        return f"{spot.course!r} at {spot.station_m:.0f} m"

    def _on_drive_end(self, result: MotionResult) -> None:
        queues = self._way or self._pace.has_leader
        if result.status is MotionStatus.OBSTACLE and self._trail and queues:
            # A queue may stand for hours, which is no failure. Its trail is still good.
            self._motion.drive(self._trail.path)
            return
        status, self._trail = result.status, None
        reason = ": ".join(filter(None, (status.value, result.detail)))
        if result is LOST:
            self._fire(Event.DRIVE_FAILED, "the controller has lost the path")
        elif status is not MotionStatus.SUCCEEDED:
            self._pause, self._pause_until_s = reason, self.now_s + PAUSE_S
            self._fire(Event.DRIVE_FAILED, reason)
        if status in _FAULTS and self._round:
            line, here_m = self._round.course.line, self._round.station_m or 0.0
            near = [m for m in self._faults if abs(line.shift_m(m, here_m)) < self._least_trail_m]
            self._faults = [*near, here_m]
            if len(near) >= self._settings.route.retries:
                self._fire(Event.GIVE_UP, reason)

    def _on_map(self, text: str) -> None:
        if text == self._map_text:
            return
        self._map_text = text
        try:
            self._roads = roads_of(text, self._settings.vehicle)
            self._locator.use_frame(self._roads.site.frame)
        except InputError as error:
            self._roads, self._no_round = None, f"the map cannot be used: {error}"
        self._take_course(self._round.near_m if self._round else None)
        self._fire(Event.NEW_MAP)

    def _on_course(self) -> None:
        self._had_course |= self._round is not None
        self._driven = False
        self._take_course(None)
        self._fire(Event.NEW_COURSE if any(self._permit.orders.task) else Event.NO_COURSE)

    def _take_course(self, near_m: float | None) -> None:
        self._round = self._way = self._give_way = cover = None
        self._faults = []
        try:
            if self._roads:
                task = task_of(self._permit.orders, self._roads, self._settings, near_m)
                self._round, self._way, line = task.round, task.way, task.round.course.line
                cover = Cover(line, self._roads.site.frame)
                if task.merges:
                    self._give_way = GiveWay(task.merges, line, self._settings, self._pace)
        except InputError as error:
            self._no_round = str(error)
        self._zones.use(cover)

    def _try_again(self, _: None) -> None:
        self._faults = []
        self._locator.clear_stop()
        self._fire(Event.TRY_AGAIN)

    def _fire(self, event: Event, detail: str = "") -> None:
        machine, before = self._machine, (self._machine.state, self._detail)
        if not machine.allows(event):
            return
        machine.fire(event, self.now_s)
        phase, self._detail = machine.state, detail
        if (phase, detail) == before:
            return
        level = Level.ERROR if phase is RoutePhase.FAILED else Level.INFO
        self.log(level, ": ".join(filter(None, (phase.value, detail))))
        if phase is not RoutePhase.DRIVING:
            self._motion.abandon()
            self._trail = None

    def _state(self) -> RouteState:
        round_, phase, detail = self._round, self._machine.state, self._detail
        (way_id, course), hold = self._permit.orders.task, self._hold()
        if round_ is None or (station_m := round_.station_m) is None:
            return RouteState(phase, detail, course, hold=hold, way=way_id)
        # A vehicle that can go no further meets no boundary, so a new course waits for none.
        hole = round_.course.hole_at(station_m) if self._under_way else None
        here = hole, bool(round_.waiting_zones), hold
        if self._way is None:
            return RouteState(phase, detail, course, station_m, *here)
        leg, spot = self._way.spot_at(station_m)
        return RouteState(phase, detail, spot.course, spot.station_m, *here, way_id, leg, station_m)
