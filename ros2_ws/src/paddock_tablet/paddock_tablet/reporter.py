"""Tells the tablets what the car is doing, and one that comes back what it has missed."""

import math
from functools import partial

from paddock_core.arena.layout import Face
from paddock_core.arena.layout_edits import Draft
from paddock_core.arena.observation import Observation, Target
from paddock_core.arena.start import start_warning, task1_zone
from paddock_core.arena.task1 import Miss, Task1State
from paddock_core.arena.task2 import ARROW_SYMBOLS, Arrow, Task2State
from paddock_core.geometry import Pose
from paddock_core.mission import Phase, RunResult
from paddock_core.path import DrivePath
from paddock_core.settings import Settings
from paddock_core.signals import Range, StampedPose, Stops
from paddock_core.site.route import RouteState
from paddock_ros import topics
from paddock_ros.channels import Priority, Topic
from paddock_ros.component import Component
from paddock_tablet import reports
from paddock_tablet.links import History, Links, Session
from paddock_tablet.reports import State
from paddock_tablet.run_record import PhotoMatcher, RunRecord

_ALIVE_EVERY_S = 1.0
_RESET_TAKES_S = 0.5
_RESTORE_EVERY_S = 0.25
_RANGES = (topics.RANGE_FRONT, topics.RANGE_LEFT, topics.RANGE_RIGHT)


class Reporter:
    """It listens through the bridge, which passes on what concerns both of them."""

    def __init__(self, bridge: Component, links: Links, settings: Settings) -> None:
        self._bridge, self._links, self._settings = bridge, links, settings.tablet
        self._car_lines = [reports.car(settings.vehicle), reports.zone(task1_zone(settings))]
        self._start_warnings: dict[type[State], str | None] = {
            Task1State: start_warning(settings, "task1"),
            Task2State: start_warning(settings, "task2"),
        }
        self.stops = Stops()
        self.record = RunRecord(self._on_cleared)
        self._state: State | None = None
        self._route_lines: list[str] = []
        self._plan: tuple[DrivePath, ...] = ()
        self._told_plan: tuple[DrivePath, ...] = ()
        self._wait_untold = False
        self._matcher = PhotoMatcher()
        self._pose = (-math.inf, Pose())
        self._ranges = dict.fromkeys(_RANGES, (-math.inf, Range(0.0, None)))
        self._reset_s = self._telemetry_due_s = self._alive_due_s = -math.inf
        if settings.tablet.photos:
            bridge.listen(topics.OBSERVATION, self._on_observation)
        bridge.listen(topics.ROUTE_STATE, self._on_route)
        bridge.listen(topics.PLAN, lambda plan: self._on_plan(*(leg.path for leg in plan.legs)))
        bridge.listen(topics.SPRINT_ROUTE, self._on_plan)
        bridge.listen(topics.ARROW, self._on_arrow)
        bridge.listen(topics.TARGET, self._on_target)
        bridge.listen(topics.MISS, self._on_miss)
        bridge.listen(topics.STOPS, self._on_stops)
        bridge.listen(topics.ROBOT_POSE, self._on_pose)
        for topic in _RANGES:
            bridge.listen(topic, partial(self._on_range, topic))

    def on_tick(self) -> None:
        now_s, period_s = self._bridge.now_s, self._bridge.period_s
        if self._links.sessions and now_s >= self._telemetry_due_s:
            # Half a tick early, so that jitter does not put it off to the tick after.
            self._telemetry_due_s = now_s + 1 / self._settings.rate_hz - period_s / 2
            lines = self._telemetry()
            for session in self._links.sessions.values():
                self._links.write(session, lines, Priority.PERISHABLE)
            self._tell_plan()
        if now_s >= self._alive_due_s:
            self._alive_due_s = now_s + _ALIVE_EVERY_S
            self._links.send_extended([reports.ALIVE])
        if self._wait_untold and self._state and now_s >= self._reset_s + _RESET_TAKES_S:
            self._wait_untold = False
            self._links.send(_wait_lines(self._state))
        if self.record.results:
            for session in self._links.sessions.values():
                self.deliver(session)

    def restore(self, session: Session, layout: Draft) -> None:
        """Say everything again to a tablet that has asked for it."""
        links, now_s = self._links, self._bridge.now_s
        if session.restore_asked and now_s >= session.restore_allowed_s:
            session.restore_allowed_s = now_s + _RESTORE_EVERY_S
            session.photo_sender.start_over(session.photos_asked)
            session.restore_asked = session.photos_asked = False
            if session.extended:
                links.write(session, [*self._car_lines, *self._extended_state()])
            links.send([*layout.lines(), *self._whole_state()], session)
            if session.extended:
                links.write(session, links.history.lines(now_s))

    def on_reset(self) -> None:
        self._reset_s = self._bridge.now_s
        self._plan = ()
        self.record.forget()

    def begin_anew(self) -> None:
        self.on_reset()
        self._links.history = History()
        self._links.send_extended([reports.PAST])

    def _on_cleared(self) -> None:
        self._links.history.trail.clear()
        self._told_plan = ()
        self._links.send_extended([reports.CLEAR])

    def deliver(self, session: Session) -> None:
        if not session.restore_asked:
            results, now_s = self.record.results.values(), self._bridge.now_s
            lines = session.photo_sender.lines(results, session.extended, now_s)
            # Unconfirmed chunks must not pile up in front of other lines; they will be sent again.
            priority = Priority.NORMAL if session.extended else Priority.PERISHABLE
            self._links.write(session, lines, priority)

    def _extended_state(self) -> list[str]:
        latch, course = reports.latch(self.stops), _task2_lines(self._state)
        plan = [reports.plan(self._told_plan)] if self._told_plan else []
        return [reports.CLEAR, latch, *course, *plan, *self._route_lines, *self._miss_lines()]

    def _on_plan(self, *paths: DrivePath) -> None:
        self._plan = paths

    def _tell_plan(self) -> None:
        # The topic is latched, so it may hold the plan of a run that is over.
        plan = self._plan if self._state and self._state.phase.running else ()
        if plan != self._told_plan:
            self._told_plan = plan
            self._links.send_extended([reports.plan(plan)])

    def _miss_lines(self) -> list[str]:
        return [reports.miss(*miss) for miss in self.record.misses.items()]

    def _whole_state(self) -> list[str]:
        if self._state is None:
            mission = [reports.status("no mission has reported yet")]
        else:
            mission = [reports.state(self._state), *_wait_lines(self._state)]
        return [*mission, reports.stops(self.stops), *self.record.lines]

    def _telemetry(self) -> list[str]:
        oldest_s = self._bridge.now_s - self._settings.stale_after_s
        heard_s, pose = self._pose
        lines = reports.pose(pose) if heard_s >= oldest_s else []
        ranges = [value if at_s >= oldest_s else None for at_s, value in self._ranges.values()]
        if any(ranges):
            lines.append(reports.sensors(ranges))
        if self._state is not None and self._state.phase is Phase.DRIVING:
            lines.append(reports.state(self._state))
        return lines

    def on_state(self, state: State) -> None:
        before, self._state = self._state, state
        was_running = before is not None and before.phase.running and before.run == state.run
        if state.phase.running and not was_running:
            self.record.begin(state.run)
        if before is None or _news(before) != _news(state):
            # A RESET reaches the mission before the news that it has cleared the stops.
            self._wait_untold = self._bridge.now_s < self._reset_s + _RESET_TAKES_S
            wait_lines = [] if self._wait_untold else _wait_lines(state)
            self._links.send([reports.state(state), *wait_lines])
        if (course := _task2_lines(state)) != _task2_lines(before):
            self._links.send_extended(course)
        if type(state) is not type(before) and (warning := self._start_warnings.get(type(state))):
            self._links.say(f"warning: {warning}")

    def _on_route(self, state: RouteState) -> None:
        if (lines := [reports.route(state)]) != self._route_lines:
            self._route_lines = lines
            self._links.send_extended(lines)

    def _on_target(self, target: Target) -> None:
        self._report(target, reports.target(target))

    def _on_observation(self, seen: Observation) -> None:
        if result := self._matcher.add_observation(seen, self._bridge.now_s):
            self.record.keep(result)

    def _on_arrow(self, arrow: Arrow) -> None:
        symbol, lines = ARROW_SYMBOLS[arrow.side], [reports.arrow(arrow)]
        read = Target(arrow.run, arrow.obstacle, symbol, arrow.confidence, Face.S, "")
        self._report(read, lines, look=arrow.obstacle)

    def _on_miss(self, miss: Miss) -> None:
        lines = [reports.status(f"obstacle {miss.obstacle} is given up: {miss.reason}")]
        self.record.add(miss.run, miss.obstacle, lines, miss.reason)
        self._links.send(lines)
        self._links.send_extended(self._miss_lines())

    def _report(self, result: Target, lines: list[str], look: int | None = None) -> None:
        self.record.add(result.run, result.obstacle, lines)
        self._links.send(lines)
        self.record.keep(self._matcher.add_target(result, lines, self._bridge.now_s, look))

    def on_result(self, result: RunResult, layout: Draft) -> None:
        lines, self._plan = reports.ending(result), ()
        places = layout.places if isinstance(self._state, Task1State) else ()
        self.record.end(result.run, lines, [place.id for place in places])
        self._links.send_extended(self._miss_lines())
        self._links.send(lines)

    def _on_stops(self, stops: Stops) -> None:
        if stops != self.stops:
            self._links.send([reports.stops(stops)])
            self._links.send_extended([reports.latch(stops)])
        self.stops = stops

    def _on_pose(self, sample: StampedPose) -> None:
        self._pose = (self._bridge.now_s, sample.pose)
        if self._state is not None and self._state.phase.running:
            self._links.history.pass_through(sample.pose.point)

    def _on_range(self, topic: Topic[Range], sample: Range) -> None:
        self._ranges[topic] = (self._bridge.now_s, sample)


def _wait_lines(state: State) -> list[str]:
    is_waiting = state.phase is Phase.WAITING and state.detail
    return [reports.status(f"waiting: {state.detail}")] if is_waiting else []


def _task2_lines(state: State | None) -> list[str]:
    return [reports.task2_course(state.measured)] if isinstance(state, Task2State) else []


def _news(state: State) -> tuple[object, ...]:
    # The last field, a distance or a time, changes all the while, so it goes with the pose.
    return state.run, state.detail, reports.state(state).rpartition(",")[0]
