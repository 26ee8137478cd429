"""One run of the simulator that a person has started: its recording, its clock and its verdict."""

import json
from contextlib import ExitStack, suppress

from paddock_core.mission import RunResult
from paddock_core.settings.mission import Task1Settings
from paddock_missions.score import Verdict
from paddock_missions.spec import load_spec
from paddock_ros import topics
from paddock_sim.fast import COAST_S, Car
from paddock_sim.judging import judge
from paddock_sim.tablet.script import ScriptedTablet
from paddock_tablet import reports


class _Spectator(ScriptedTablet):
    """Notes what a tablet is told, for the scorer, whether or not one is linked."""

    def __init__(self, mission: Task1Settings) -> None:
        super().__init__(None, mission)

    def note(self, lines: list[str], time_s: float) -> None:
        self.time_s = time_s
        for line in lines:
            self._on_line(line, time_s)


class Run:
    """Of a car that has not yet made a step. Raises `InputError` if it cannot be recorded."""

    def __init__(self, car: Car) -> None:
        self._car, self._stage, bus = car, car.stage, car.bus
        self._spectator = _Spectator(car.stage.settings.task1)
        self._stack = ExitStack()
        self._recorder = self._stack.enter_context(car.recording(lambda: "interrupted"))
        self._started_s: float | None = None
        self._active_s = bus.now_s
        self._result: RunResult | None = None
        self.open = True
        bus.subscribe(load_spec(car.stage.settings.sim.task).state, self._on_state)
        bus.subscribe(topics.TARGET, lambda target: self._note(reports.target(target)))
        bus.subscribe(topics.ARROW, lambda arrow: self._note([reports.arrow(arrow)]))
        bus.subscribe(topics.RESULT, self._on_result)
        if car.log.folder and car.stage.document is not None:
            # The layout may be in no other file. The recorder tells of a full disk.
            with suppress(OSError):
                file = car.log.folder / car.stage.file_name
                file.write_text(json.dumps(car.stage.document) + "\n", "utf-8")

    @property
    def under_way(self) -> bool:
        return self._started_s is not None and self._result is None

    @property
    def ended(self) -> bool:
        return self._result is not None

    @property
    def time_s(self) -> float:
        """On the car's clock. It stands still from the run's end."""
        if self._result:
            return self._result.time_s
        return 0.0 if self._started_s is None else self._car.bus.now_s - self._started_s

    def tick(self) -> bool:
        """Says whether there is more to record."""
        now_s = self._car.bus.now_s
        self._recorder.tick(now_s)
        if self.under_way:
            self._active_s = now_s
        return now_s < self._active_s + COAST_S

    def close(self) -> None:
        self.open = self._car.logging = False
        self._stack.close()

    def judge(self) -> Verdict:
        """Once it is closed, any thread may ask."""
        return judge(self._stage, self._car.log, self._spectator)

    def _on_state(self, state: reports.State) -> None:
        if self._started_s is None and state.phase.running:
            self._started_s = self._car.bus.now_s

    def _on_result(self, result: RunResult) -> None:
        self._result = result
        self._note([reports.DONE])

    def _note(self, lines: list[str]) -> None:
        self._spectator.note(lines, self.time_s)
