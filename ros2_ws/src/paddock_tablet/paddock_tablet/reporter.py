"""The half of the tablet bridge that tells the tablet what the car is doing."""

import math
from collections.abc import Iterable
from functools import partial
from typing import Any

from paddock_core.arena.layout import Face
from paddock_core.arena.layout_edits import Draft
from paddock_core.arena.mission import Miss, Observation, Phase, RunResult, Target, Task1State
from paddock_core.arena.task2 import ARROW_SYMBOLS, Arrow, Task2State
from paddock_core.geometry import Pose
from paddock_core.settings.tablet import TabletSettings
from paddock_core.signals import Health, Range, StampedPose, Stops
from paddock_core.site.route import RouteState
from paddock_ros import topics
from paddock_ros.channels import Channel, Topic
from paddock_ros.component import Component
from paddock_ros.port import Port, Priority, Write
from paddock_tablet import reports
from paddock_tablet.history import History
from paddock_tablet.parcel import Packer
from paddock_tablet.run_record import RunRecord
from paddock_tablet.session import PAGE_JOINED, PAGE_LEFT, PAGE_SEND, PageBytes, Session

TABLET = Port("tablet")
_PERIOD_S = 0.05
_ALIVE_EVERY_S = 1.0
_RESET_TAKES_S = 0.5
_RANGES = (topics.RANGE_FRONT, topics.RANGE_LEFT, topics.RANGE_RIGHT)


class Reporter(Component):
    def __init__(self, settings: TabletSettings, outputs: Iterable[Channel[Any]]) -> None:
        super().__init__(
            "tablet_bridge",
            _PERIOD_S,
            (TABLET.send, PAGE_SEND, topics.TABLET_TX, topics.TABLET_LINK, *outputs),
        )
        self._settings = settings
        self._link: Health | None = None
        self._state: Task1State | Task2State | None = None
        self._route_lines: list[str] = []
        self._stops = Stops()
        self._serial = Session(settings, None)
        self._sessions: dict[int | None, Session] = {}
        self._layout = Draft()
        self._history = History()
        self._record = RunRecord(self._on_cleared)
        self._reset_s = -math.inf
        self._wait_untold = False
        self._packer = Packer()
        self._pose = (-math.inf, Pose())
        self._ranges = dict.fromkeys(_RANGES, (-math.inf, Range(0.0, None)))
        self._telemetry_due_s = self._alive_due_s = -math.inf
        self.listen(TABLET.state, self._on_link)
        self.listen(PAGE_JOINED, lambda page: self._open(Session(settings, page)))
        self.listen(PAGE_LEFT, self._close)
        if settings.photos:
            self.listen(topics.OBSERVATION, self._on_observation)
        self.listen(topics.TABLET_STATUS, self._say)
        self.listen(topics.TASK1_STATE, self._on_state)
        self.listen(topics.TASK2_STATE, self._on_state)
        self.listen(topics.ROUTE_STATE, self._on_route)
        self.listen(topics.ARROW, self._on_arrow)
        self.listen(topics.TARGET, self._on_target)
        self.listen(topics.MISS, self._on_miss)
        self.listen(topics.RESULT, self._on_result)
        self.listen(topics.STOPS, self._on_stops)
        self.listen(topics.ROBOT_POSE, self._on_pose)
        for topic in _RANGES:
            self.listen(topic, partial(self._on_range, topic))

    def on_tick(self) -> None:
        if self._link is None:
            self._on_link(Health(False, "the port has not opened yet"))
        if self._sessions and self.now_s >= self._telemetry_due_s:
            # Half a tick early, so that jitter does not put it off to the tick after.
            self._telemetry_due_s = self.now_s + 1 / self._settings.rate_hz - _PERIOD_S / 2
            lines = self._telemetry()
            for session in self._sessions.values():
                self._write(session, lines, Priority.PERISHABLE)
        if self.now_s >= self._alive_due_s:
            self._alive_due_s = self.now_s + _ALIVE_EVERY_S
            self._send_extended([reports.ALIVE])
        if self._wait_untold and self._state and self.now_s >= self._reset_s + _RESET_TAKES_S:
            self._wait_untold = False
            self._send(_wait_lines(self._state))
        if self._record.parcels:
            for session in self._sessions.values():
                self._deliver(session)

    def _on_link(self, link: Health) -> None:
        if link != self._link:
            self.emit(topics.TABLET_LINK, link)
        self._link = link
        self._close(None)
        if link.ok:
            self._serial.begin()
            self._open(self._serial)

    def _open(self, session: Session) -> None:
        self._sessions[session.page] = session

    def _close(self, page: int | None) -> None:
        self._sessions.pop(page, None)

    def _on_cleared(self) -> None:
        self._history.clear_trail()
        self._send_extended([reports.CLEAR])

    def _say(self, text: str) -> None:
        self._send([reports.status(text)])

    def _send(self, lines: list[str], only: Session | None = None) -> None:
        for session in [only] if only else self._sessions.values():
            self._write(session, lines)
        if only is None:
            self._history.note(lines, self.now_s)
        if self._sessions:
            for line in lines:
                self.emit(topics.TABLET_TX, line)

    def _send_extended(self, lines: list[str]) -> None:
        for session in self._sessions.values():
            if session.extended:
                self._write(session, lines)

    def _deliver(self, session: Session) -> None:
        if not session.restore_asked:
            lines = session.courier.lines(self._record.parcels, session.extended, self.now_s)
            # Unconfirmed chunks must not pile up in front of other lines; they will be sent again.
            self._write(
                session, lines, Priority.NORMAL if session.extended else Priority.PERISHABLE
            )

    def _write(
        self, session: Session, lines: list[str], priority: Priority = Priority.NORMAL
    ) -> None:
        if lines and session.page is None:
            self.emit(TABLET.send, Write(reports.encode(lines), priority))
        elif lines and session.page is not None:
            self.emit(PAGE_SEND, PageBytes(session.page, reports.encode(lines)))

    def _extended_state(self) -> list[str]:
        latch, course = reports.latch(self._stops), _course_lines(self._state)
        return [reports.CLEAR, latch, *course, *self._route_lines, *self._miss_lines()]

    def _miss_lines(self) -> list[str]:
        return [reports.miss(*miss) for miss in self._record.misses.items()]

    def _whole_state(self) -> list[str]:
        if self._state is None:
            mission = [reports.status("no mission has reported yet")]
        else:
            mission = [reports.state(self._state), *_wait_lines(self._state)]
        return [*mission, reports.stops(self._stops), *self._record.lines]

    def _telemetry(self) -> list[str]:
        oldest_s = self.now_s - self._settings.stale_after_s
        heard_s, pose = self._pose
        lines = reports.pose(pose) if heard_s >= oldest_s else []
        ranges = [value if at_s >= oldest_s else None for at_s, value in self._ranges.values()]
        if any(ranges):
            lines.append(reports.sensors(ranges))
        if self._state is not None and self._state.phase is Phase.DRIVING:
            lines.append(reports.state(self._state))
        return lines

    def _on_state(self, state: Task1State | Task2State) -> None:
        before, self._state = self._state, state
        if state.phase.running and not (
            before is not None and before.phase.running and before.run == state.run
        ):
            self._record.begin(state.run)
        # The last field, a distance or a time, changes all the while, so it goes with the pose.
        if before is None or _news(before) != _news(state):
            # A RESET reaches the mission before the news that it has cleared the stops.
            self._wait_untold = self.now_s < self._reset_s + _RESET_TAKES_S
            self._send([reports.state(state), *([] if self._wait_untold else _wait_lines(state))])
        if (course := _course_lines(state)) != _course_lines(before):
            self._send_extended(course)

    def _on_route(self, state: RouteState) -> None:
        if (lines := [reports.route(state)]) != self._route_lines:
            self._route_lines = lines
            self._send_extended(lines)

    def _on_target(self, target: Target) -> None:
        self._report(target, reports.target(target))

    def _on_observation(self, seen: Observation) -> None:
        if parcel := self._packer.add_observation(seen, self.now_s):
            self._record.keep(parcel)

    def _on_arrow(self, arrow: Arrow) -> None:
        symbol, lines = ARROW_SYMBOLS[arrow.side], [reports.arrow(arrow)]
        read = Target(arrow.run, arrow.obstacle, symbol, arrow.confidence, Face.S, "")
        self._report(read, lines, look=arrow.obstacle)

    def _on_miss(self, miss: Miss) -> None:
        lines = [reports.status(f"obstacle {miss.obstacle} is given up: {miss.reason}")]
        self._record.add(miss.run, miss.obstacle, lines, miss.reason)
        self._send(lines)
        self._send_extended(self._miss_lines())

    def _report(self, result: Target, lines: list[str], look: int | None = None) -> None:
        self._record.add(result.run, result.obstacle, lines)
        self._send(lines)
        self._record.keep(self._packer.add_target(result, lines, self.now_s, look))

    def _on_result(self, result: RunResult) -> None:
        lines = reports.ending(result)
        places = self._layout.places if isinstance(self._state, Task1State) else ()
        self._record.end(result.run, lines, [place.id for place in places])
        self._send_extended(self._miss_lines())
        self._send(lines)

    def _on_stops(self, stops: Stops) -> None:
        if stops != self._stops:
            self._send([reports.stops(stops)])
            self._send_extended([reports.latch(stops)])
        self._stops = stops

    def _on_pose(self, sample: StampedPose) -> None:
        self._pose = (self.now_s, sample.pose)
        if self._state is not None and self._state.phase.running:
            self._history.pass_through(sample.pose.point)

    def _on_range(self, topic: Topic[Range], sample: Range) -> None:
        self._ranges[topic] = (self.now_s, sample)


def _wait_lines(state: Task1State | Task2State) -> list[str]:
    is_waiting = state.phase is Phase.WAITING and state.detail
    return [reports.status(f"waiting: {state.detail}")] if is_waiting else []


def _course_lines(state: Task1State | Task2State | None) -> list[str]:
    return [reports.course(state.measured)] if isinstance(state, Task2State) else []


def _news(state: Task1State | Task2State) -> tuple[object, ...]:
    return state.run, state.detail, reports.state(state).rpartition(",")[0]
