"""The mission that drives a course of a fleet's map."""

import math

from paddock_core.errors import InputError
from paddock_core.geometry import Pose
from paddock_core.motion import MotionResult, MotionStatus
from paddock_core.settings import Settings
from paddock_core.signals import Level
from paddock_core.site.round import Round
from paddock_core.site.route import RoutePhase, RouteState
from paddock_core.site.site_map import SiteMap
from paddock_core.site.site_map_file import parse_site_map
from paddock_core.state_machine import Machine
from paddock_missions.locating.locator import Locator
from paddock_missions.motion_client import LOST, MotionClient
from paddock_missions.permit import Permit
from paddock_missions.route.states import TRANSITIONS, UNDER_WAY, Event
from paddock_missions.route.trail import Trail
from paddock_ros import topics
from paddock_ros.component import Component

PERIOD_S = 0.1
PAUSE_S = 1.0
# The trail reaches this far beyond the braking distance, so a late path does not slow the vehicle.
_SPARE_S = 2.0
# Of the top speed, until the vehicle has travelled the way that its heading says.
_CREEP_SHARE = 0.1
_FAULTS = (MotionStatus.OFF_PATH, MotionStatus.STALLED, MotionStatus.INVALID, MotionStatus.ABORTED)


class Route(Component):
    def __init__(self, settings: Settings) -> None:
        super().__init__("route", PERIOD_S, (topics.SPEED_LIMIT, topics.ROUTE_STATE))
        self._settings, vehicle = settings, settings.vehicle
        top_mps = vehicle.top_speed_mps
        self._least_trail_m = top_mps**2 / vehicle.brake_mps2 + top_mps * _SPARE_S
        self._locator = Locator(self, settings)
        self._creep_mps = max(_CREEP_SHARE * top_mps, settings.tracker.creep_mps)
        self._machine, self._detail = Machine(TRANSITIONS, RoutePhase.IDLE), ""
        self._site: SiteMap | None = None
        self._map_text, self._no_map = "", "the vehicle carries no map"
        silent_s = settings.route.silent_after_s
        self._permit = Permit(self, silent_s, self._on_course)
        self._motion = MotionClient(self, self._on_drive_end, patience_s=2 * silent_s)
        self._round: Round | None = None
        self._had_course = self._driven = self._leads_in = False
        self._trail: Trail | None = None
        # A timer and no phase, since it outlasts a new course or a resume.
        self._pause, self._pause_until_s = "", -math.inf
        self._faults: list[float] = []
        self.listen(topics.ROUTE_MAP, self._on_map)
        self.listen(topics.PROCEED, lambda _: self._round.proceed() if self._round else None)
        self.listen(topics.RESET, self._try_again)
        self.listen(topics.RESUME, self._try_again)

    @property
    def _under_way(self) -> bool:
        return self._machine.state in UNDER_WAY

    def on_tick(self) -> None:
        released = self._permit.orders.released
        # A parked vehicle raises no alarm: its fault waits for its next course.
        if (self._under_way or not released) and (fault := self._locator.stop_if_lost(released)):
            self._fire(Event.LOST_PLACE, fault)
        pose = self._locator.pose()
        if self._round:
            self._round.follow(pose if isinstance(pose, Pose) else None)
        if self._under_way:
            if reason := self._hindrance() or (isinstance(pose, str) and pose):
                self._fire(Event.HINDERED, reason)
            elif not self._motion.watch() and self._round and isinstance(pose, Pose):
                self._drive(self._round, pose)
        self.emit(topics.ROUTE_STATE, self._state())

    def _hindrance(self) -> str | None:
        permit = self._permit
        if reason := permit.bridge_objection():
            return reason
        if self._round is None:
            return f"the map has no course {permit.orders.course!r}" if self._site else self._no_map
        if reason := permit.fleet_objection() or permit.controller_objection():
            return reason
        return self._pause if self.now_s < self._pause_until_s else None

    def _drive(self, round_: Round, pose: Pose) -> None:
        limit_mps = round_.limit_mps(self._permit.speed_share, self._locator.speed_mps)
        if not self._locator.heading_proven:
            limit_mps = min(limit_mps, self._creep_mps)
        if not self._driven:
            self._leads_in = self._had_course and round_.on_way_back
        to_gate_m, to_end_m = round_.to_gate_m(), round_.to_end_m()
        to_halt_m = min(to_gate_m, to_end_m)
        if round_.station_m is None:
            self._fire(Event.HINDERED, round_.why_off(pose))
        elif not limit_mps >= self._settings.tracker.crawl_mps:
            self._fire(Event.HINDERED, "the speed reduction leaves no speed")
        elif self._trail is None and to_end_m < round_.slack_m:
            self._reach_end(round_)
        elif self._trail is None and to_gate_m < round_.slack_m:
            self._fire(Event.AT_GATE)
        elif self._trail is None and not self._locator.stands:
            self._fire(Event.HINDERED, "waiting for standstill")
        else:
            self._fire(Event.FREE)
            self._driven = True
            self.emit(topics.SPEED_LIMIT, limit_mps)
            self._keep_trail(round_, pose, round_.station_m, to_halt_m)

    def _reach_end(self, round_: Round) -> None:
        """A course that was given on the road that it shares with the last one begins only here."""
        if self._leads_in:
            self._had_course = self._driven = False
            self._take_course(None)
        elif self._driven:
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
        if not starting and (laid_m > reach_m / 2 or more_m < round_.slack_m):
            return
        if trail.lay(more_m):
            self._motion.drive(trail.path)
        else:
            self._fire(
                Event.GIVE_UP,
                f"the vehicle cannot keep within {self._settings.route.corridor_m:g} m of "
                f"{round_.course.name!r} at {trail.tip_m:.0f} m{round_.heading_hint(pose)}",
            )

    def _on_drive_end(self, result: MotionResult) -> None:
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
            self._site = parse_site_map(text.encode())
            self._locator.use_frame(self._site.frame)
        except InputError as error:
            self._site, self._no_map = None, f"the map cannot be used: {error}"
        self._take_course(self._round.near_m if self._round else None)
        self._fire(Event.NEW_MAP)

    def _on_course(self) -> None:
        self._had_course |= self._round is not None
        self._driven = False
        self._take_course(None)
        self._fire(Event.NEW_COURSE if self._permit.orders.course else Event.NO_COURSE)

    def _take_course(self, near_m: float | None) -> None:
        course = self._site.courses.get(self._permit.orders.course) if self._site else None
        self._round, self._faults = Round(course, self._settings, near_m) if course else None, []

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
        round_, head = self._round, (self._machine.state, self._detail, self._permit.orders.course)
        if round_ is None or round_.station_m is None:
            return RouteState(*head)
        # A vehicle that can go no further meets no boundary, so a new course waits for none.
        hole = round_.course.hole_at(round_.station_m) if self._under_way else None
        return RouteState(*head, round_.station_m, hole, bool(round_.waiting_zones))
