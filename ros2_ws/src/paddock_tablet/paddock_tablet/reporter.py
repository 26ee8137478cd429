"""The half of the tablet bridge that tells the tablet what the car is doing."""

import math
from collections.abc import Iterable
from functools import partial
from typing import Any

from paddock_core.geometry import Pose
from paddock_core.mission import Miss, Phase, RunResult, Target, Task1State
from paddock_core.settings.devices import TabletSettings
from paddock_core.signals import Health, Range, StampedPose, Stops
from paddock_core.sprint import Arrow, Task2State
from paddock_ros import topics
from paddock_ros.channels import Channel, Topic
from paddock_ros.component import Component
from paddock_ros.port import Port, Priority, Write
from paddock_tablet import reports
from paddock_tablet.run_record import RunRecord

TABLET = Port("tablet")
_PERIOD_S = 0.05
_RANGES = (topics.RANGE_FRONT, topics.RANGE_LEFT, topics.RANGE_RIGHT)


class Reporter(Component):
    def __init__(self, settings: TabletSettings, outputs: Iterable[Channel[Any]]) -> None:
        super().__init__(
            "tablet_bridge",
            _PERIOD_S,
            (TABLET.send, topics.TABLET_TX, topics.TABLET_LINK, *outputs),
        )
        self._settings = settings
        self._link: Health | None = None
        self._state: Task1State | Task2State | None = None
        self._stops = Stops()
        self._record = RunRecord()
        self._pose = (-math.inf, Pose())
        self._ranges = dict.fromkeys(_RANGES, (-math.inf, Range(0.0, None)))
        self._telemetry_due_s = -math.inf
        self.listen(TABLET.state, self._on_link)
        self.listen(topics.TABLET_STATUS, self._say)
        self.listen(topics.TASK1_STATE, self._on_state)
        self.listen(topics.TASK2_STATE, self._on_state)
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
        if self.now_s >= self._telemetry_due_s:
            # Half a tick early, so that jitter does not put it off to the tick after.
            self._telemetry_due_s = self.now_s + 1 / self._settings.rate_hz - _PERIOD_S / 2
            self._write(self._telemetry(), Priority.PERISHABLE)

    def _on_link(self, link: Health) -> None:
        if link != self._link:
            self.emit(topics.TABLET_LINK, link)
        self._link = link

    def _say(self, text: str) -> None:
        self._send([reports.status(text)])

    def _send(self, lines: list[str]) -> None:
        if self._write(lines, Priority.NORMAL):
            for line in lines:
                self.emit(topics.TABLET_TX, line)

    def _write(self, lines: list[str], priority: Priority) -> bool:
        if not lines or self._link is None or not self._link.ok:
            return False
        self.emit(TABLET.send, Write(reports.encode(lines), priority))
        return True

    def _whole_state(self) -> list[str]:
        if self._state is None:
            mission = [reports.status("no mission has reported yet")]
        else:
            mission = _state_lines(self._state)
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
            self._send(_state_lines(state))

    def _on_target(self, target: Target) -> None:
        self._report(target.run, target.obstacle, reports.target(target))

    def _on_arrow(self, arrow: Arrow) -> None:
        self._report(arrow.run, arrow.obstacle, [reports.arrow(arrow)])

    def _on_miss(self, miss: Miss) -> None:
        text = f"obstacle {miss.obstacle} is given up: {miss.reason}"
        self._report(miss.run, miss.obstacle, [reports.status(text)])

    def _report(self, run: int, obstacle: int, lines: list[str]) -> None:
        self._record.add(run, obstacle, lines)
        self._send(lines)

    def _on_result(self, result: RunResult) -> None:
        lines = reports.ending(result)
        self._record.end(result.run, lines)
        self._send(lines)

    def _on_stops(self, stops: Stops) -> None:
        if stops != self._stops:
            self._send([reports.stops(stops)])
        self._stops = stops

    def _on_pose(self, sample: StampedPose) -> None:
        self._pose = (self.now_s, sample.pose)

    def _on_range(self, topic: Topic[Range], sample: Range) -> None:
        self._ranges[topic] = (self.now_s, sample)


def _state_lines(state: Task1State | Task2State) -> list[str]:
    if state.phase is Phase.WAITING and state.detail:
        return [reports.state(state), reports.status(f"waiting: {state.detail}")]
    return [reports.state(state)]


def _news(state: Task1State | Task2State) -> tuple[object, ...]:
    return state.run, state.detail, reports.state(state).rpartition(",")[0]
