"""Brings one vehicle to the course that is wanted of it, one of its states at a time.

A Paddock cart does this for itself. A VDA 5050 vehicle knows only nodes and edges.
"""

import math
from dataclasses import dataclass

from paddock_core.geometry import Point
from paddock_core.site.centreline import Centreline
from paddock_core.site.geodesy import yaw_of
from paddock_core.site.site_map import Course, SiteMap
from paddock_fleet_protocol.definition import Result
from paddock_fleet_protocol.vda5050 import wire
from paddock_fleet_protocol.vda5050.orders import Round, pose_of
from paddock_fleet_protocol.vda5050.outgoing import Action, Outgoing, cancellation
from paddock_fleet_protocol.vda5050.prefixes import VehicleFrame
from paddock_fleet_protocol.vda5050.restrictions import Restrictions

REPEAT_S = 2.0
PATIENCE_S = 20.0
AWAITS_RESUME = "it sets off after a resume"
_AT_THE_END_M, _SAME_PLACE_M = 0.5, 2.0
_UNRESTRICTED = Restrictions()


@dataclass(frozen=True, slots=True, kw_only=True)
class Situation:
    course: str | None  # or the name of `way`
    way: Course | None = None
    way_m: float = 0.0  # where on it the vehicle was last seen
    restrictions: Restrictions = _UNRESTRICTED
    site: SiteMap | None
    frame: VehicleFrame | None
    held: bool  # by the server's stop
    blocker: str | None  # why it can be given no order
    renew: bool  # it needs a new order, so that it forgets its instant actions
    on_path_m: float
    fresh_id: str  # for an order, if one is needed
    now_s: float


@dataclass(frozen=True, slots=True)
class Step:
    """How the wish stands, None while the vehicle has yet to answer, and what to send it."""

    result: Result | None
    reason: str | None = None
    send: Outgoing | Action | None = None


class OrderPlanner:
    """Only a person sets `may_drive`. Without it, no order with an edge is sent or extended."""

    def __init__(self) -> None:
        self.round: Round | None = None
        self.may_drive = self._from_start = False
        self._sent_at_s = self._wanted_at_s = -math.inf
        self._unanswered_from_s: float | None = None
        self._at_closed_road: Point | None = None  # outlasts the order that it waited on

    @property
    def unanswered(self) -> bool:
        return self._unanswered_from_s is not None

    def allow(self, now_s: float, new_course: bool = False) -> None:
        self.may_drive, self._wanted_at_s, self._from_start = True, now_s, new_course
        if new_course and self.round is not None and self.round.finished:
            self.round = None

    def reconnected(self, state: wire.State) -> None:
        """A vehicle that came to rest out of the server's sight must not start by itself."""
        if not state.node_states:
            self.may_drive = False

    def step(self, state: wire.State, now: Situation) -> Step:
        if not state.idle:
            self._wanted_at_s = now.now_s
        if self.round is not None and state.place is not None:
            waits = self.round.waits_at_closed_road
            self._at_closed_road = pose_of(state.place).point if waits else None
        step = self._step(state, now)
        if step.result is None:
            if self._unanswered_from_s is None:
                self._unanswered_from_s = now.now_s
            if now.now_s - self._unanswered_from_s <= PATIENCE_S:
                return step
            step = Step(Result.REFUSED, f"the vehicle took no order within {PATIENCE_S:g} s")
        self._unanswered_from_s = None
        if step.result is Result.REFUSED:
            self.round, self.may_drive = None, False
        return step

    def _step(self, state: wire.State, now: Situation) -> Step:
        if now.held or now.blocker:
            self.may_drive = False
        if now.blocker and now.course is not None:
            self.round = None
            return Step(Result.DEFERRED, now.blocker)
        run = self.round
        progress = state.order_id, state.last_node_sequence_id
        if state.node_states is None or (run is not None and None in progress):
            return Step(None)
        # Not even a cancellation while it is held: some vehicles end their pause on one.
        held = now.held or state.halted
        if run is not None and (run.course.name, run.site) == (now.course, now.site):
            if step := self._go_on(run, state, held, now):
                return step
            self.may_drive = False  # it has lost the order, or somebody else gave it another
        elif run is not None and run.course.name == now.course and state.idle:
            # A new map is no word to leave a waiting zone, or a course's end.
            self.may_drive = False
        self.round = None
        # Leave to start is for now, not for whenever the vehicle is free or a course goes out.
        if held or now.now_s - self._wanted_at_s > PATIENCE_S:
            self.may_drive = False
        if now.course is None and state.idle:
            return Step(Result.DONE)
        if held or not (self.may_drive or now.course is None):
            return Step(Result.DEFERRED, AWAITS_RESUME if now.course else "it is paused")
        if not state.idle:
            return self._send(cancellation(state), now, self.unanswered)
        return self._begin(state, now)

    def _go_on(self, run: Round, state: wire.State, held: bool, now: Situation) -> Step | None:
        """None if the vehicle no longer has this round."""
        if objection := state.objection("order", run.order_id):
            return Step(Result.REFUSED, objection)
        drives = self.may_drive and not held
        if run.taken(state):
            if not run.follow(state):
                return None
            self._unanswered_from_s = None
            run.restrict(now.restrictions)
            if not now.renew:
                message = run.extend() if drives else None
            elif state.idle and state.place is not None:
                message = run.renew(now.fresh_id, state.place, state.last_node_sequence_id)
            else:
                message = None  # a vehicle takes a new order only at the end of its base
            return self._send(message, now, again=False) if message else Step(Result.DONE)
        if state.order_id == run.order_id:
            if not run.follow(state) and state.cancellations:
                return None
            if not state.idle:
                # Isaac's client takes an update only at the end of its base.
                self._unanswered_from_s = None
        elif run.update_id == 0 and state.order_id == run.renewed_id:
            return self._send(run.message, now, again=True)
        elif run.update_id or not self.unanswered:
            return None
        if not drives:
            return Step(Result.DEFERRED, AWAITS_RESUME)
        return self._send(run.message, now, again=True)

    def _begin(self, state: wire.State, now: Situation) -> Step:
        site, frame, place = now.site, now.frame, state.place
        course = now.way or (site.courses.get(now.course or "") if site else None)
        if site is None or course is None:
            return Step(Result.REFUSED, f"the published map has no course {now.course!r}")
        if place is None or frame is None:
            return Step(Result.REFUSED, "the vehicle does not know its position")
        lat, lon, heading_deg = frame.to_geodetic(pose_of(place))
        point = site.frame.to_local(lat, lon)
        station_m = self._station_m(course.line, point, yaw_of(heading_deg), now)
        if station_m is None:
            return Step(Result.REFUSED, f"the vehicle is over {now.on_path_m:g} m from the course")
        if not course.line.loop and station_m > course.line.length_m - _AT_THE_END_M:
            return Step(Result.REFUSED, "the vehicle stands at the end of the course")
        waited_at, here = self._at_closed_road, pose_of(place).point
        self.round = Round(
            now.fresh_id, site, course, frame, place, station_m, now.restrictions, bool(now.way),
            waited_at is not None and math.dist(waited_at, here) <= _SAME_PLACE_M,
        )  # fmt: skip
        self._from_start = False
        return self._send(self.round.message, now, again=False)

    def _station_m(
        self, line: Centreline, point: Point, yaw: float, now: Situation
    ) -> float | None:
        within_m, last_m = now.on_path_m, now.way_m if now.way else None
        # Its heading picks the branch where there are two, but such vehicles may turn on the spot.
        found = line.locate(point, within_m, yaw, last_m) or line.locate(
            point, within_m, None, last_m
        )
        near_end = found and not line.loop and found.station_m > line.length_m - within_m
        if near_end and self._from_start and not now.way:
            # Where a course ends at its own start, a new command means the whole of it.
            found = line.locate(point, within_m, last_m=0.0, moved_m=2 * within_m)
        return None if found is None else found.station_m

    def _send(self, message: Outgoing | Action | None, now: Situation, again: bool) -> Step:
        if message is None or (again and now.now_s - self._sent_at_s < REPEAT_S):
            return Step(None)
        self._sent_at_s = now.now_s
        return Step(None, send=message)
