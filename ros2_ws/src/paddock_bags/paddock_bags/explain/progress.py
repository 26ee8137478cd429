"""Whether a run against the clock was asked for, began and ended."""

from typing import Any

from paddock_core.arena.task1 import Task1State
from paddock_core.arena.task2 import Task2State
from paddock_core.mission import MissionState, RunResult
from paddock_core.signals import LogLine
from paddock_missions.explanation import Listener
from paddock_ros import topics
from paddock_ros.channels import Topic

PHASES: tuple[Topic[Any], ...] = topics.TASK1_STATE, topics.TASK2_STATE, topics.MISSION_STATE
"""The topics whose values have a `phase`, a `run` and a `detail`."""
State = Task1State | Task2State | MissionState


class Progress(Listener):
    """Of several runs in one recording, this follows the last."""

    def __init__(self) -> None:
        self.runs = 0
        self.state: State | None = None
        self.state_s = self.began_s = 0.0
        self.asked_s: float | None = None
        self.refusal = ""
        self.result: RunResult | None = None
        self.result_s = 0.0
        self.listen(topics.START, self._on_start)
        self.listen(topics.ROSOUT, self._on_log)
        self.listen(topics.RESULT, self._on_result)
        for topic in PHASES:
            self.listen(topic, self._on_state)

    @property
    def started(self) -> bool:
        """Where no mission reports its state, START alone must be taken for a run."""
        return self.runs > 0 or (self.asked_s is not None and self.state is None)

    def _on_start(self, t: float, _: None) -> None:
        self.asked_s, self.refusal = t, ""

    def _on_log(self, _: float, line: LogLine) -> None:
        if line.text.startswith("START refused"):
            self.refusal = line.text

    def _on_result(self, t: float, result: RunResult) -> None:
        self.runs, self.result, self.result_s = max(self.runs, 1), result, t

    def _on_state(self, t: float, state: State) -> None:
        if state.phase.running and not (self.state and self.state.phase.running):
            self.began_s = t
        self.state, self.state_s = state, t
        if state.phase.running:
            if self.result and state.run != self.result.run:
                self.runs, self.result = self.runs + 1, None
            self.runs = max(self.runs, 1)
