"""Reads a recording once, and holds all that can be said about it."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

from paddock_bags.explain.diagnosis import Offset, diagnose
from paddock_bags.explain.displacement import Displacement
from paddock_bags.explain.drift import MAX_LEGS, Drift
from paddock_bags.explain.faults import Faults
from paddock_bags.explain.incidents import Incidents
from paddock_bags.explain.narrator import Narrator
from paddock_bags.explain.progress import Progress
from paddock_bags.explain.series import SensorStats, Series
from paddock_bags.explain.timeline import Problem, Selection, Timeline, explained
from paddock_bags.read.bag_reader import BagReader
from paddock_bags.read.locate import Recording, read_notes
from paddock_core.errors import InputError
from paddock_core.mission import Outcome, Phase, RunResult
from paddock_missions import builtin
from paddock_missions.explanation import Explanation, Listener
from paddock_missions.spec import MissionSpec, load_spec, resolve
from paddock_ros import topics

UNFINISHED = "unfinished"
# A recording is of the last of these that recognises it. A tour reports as a route does.
_BUILT_IN = builtin.TASK1, builtin.TASK2, builtin.ROUTE


class Analysis:
    """`selection` narrows only the timeline and the curves, which are gathered `with_series`.

    `mission` explains the recorded mission, and `spec` is None if that is not installed. `fit` is
    the car as the last run of Task 1 or Task 2 shows it.
    """

    def __init__(
        self,
        recording: Recording,
        selection: Selection | None = None,
        with_series: bool = False,
        on_progress: Callable[[float], None] = lambda _: None,
    ) -> None:
        self.recording = recording
        self.selection = selection or Selection()
        self.notes = read_notes(recording)
        self.outside_mission = self._not_installed = ""
        self.spec: MissionSpec[Any] | None = None
        self._with_series, self._on_progress = with_series, on_progress
        self._read(Explanation())
        if self.outside_mission:
            self._read(self._load_outside_mission())

    def _load_outside_mission(self) -> Explanation:
        try:
            self.spec = load_spec(self.outside_mission)
            return _explanation(self.spec)
        except InputError as error:
            self.spec = None
            self._not_installed = f"its mission's own account and picture are missing: {error}"
            return Explanation()

    def _read(self, mission: Explanation) -> None:
        """Breaks off where a mission from another package first gives its name."""
        self.mission = mission
        self.built_in = [_explanation(spec) for spec in _BUILT_IN]
        self.timeline = Timeline(self.selection)
        self.incidents = Incidents(self.timeline.add)
        self.faults = Faults(self.timeline.add, self.incidents.note)
        self.progress, self.drift, self.sensors = Progress(), Drift(), SensorStats()
        self.series = Series(self.selection) if self._with_series else None
        explanations = *self.built_in, mission
        listeners: list[Listener | None] = [
            Narrator(self.timeline.add, explanations, self.spec.own_topics if self.spec else ()),
            *(self.incidents, self.faults),
            displacement := Displacement(self.incidents.report, self.notes.settings),
            *(self.progress, self.drift, self.sensors, self.series, *explanations),
        ]
        handlers = defaultdict(list)
        for listener in filter(None, listeners):
            for topic, handler, inherited in listener.handlers:
                handlers[topic].append((handler, inherited))
        self.bag = BagReader(self.recording.files, handlers, self._on_progress)
        for t, topic, value, is_inherited in self.bag:
            if topic is topics.MISSION_STATE and value.mission and not self.outside_mission:
                self.outside_mission = value.mission
                return
            for handler, inherited in handlers[topic]:
                if inherited is None or inherited is is_inherited:
                    handler(t, value)
        self.drift.finish()
        self.fit = displacement.finish()
        for spec, explanation in zip(_BUILT_IN, self.built_in, strict=True):
            if explanation.recognised() and not self.outside_mission:
                self.spec, self.mission = spec, explanation

    @property
    def outcome(self) -> str | None:
        """None where no run was started, or a route has no end."""
        if self.progress.result:
            return self.progress.result.outcome.value
        if self.progress.started:
            return UNFINISHED
        return ending[1].value if (ending := self.mission.ending()) else None

    @property
    def reason(self) -> str:
        if self.progress.result:
            return self.progress.result.reason
        if ending := self.mission.ending():
            return ending[2]
        return "the file is cut short" if self.bag.cut_short else self.notes.end_reason

    @property
    def first_problem(self) -> str | None:
        """A sentence, or None if nothing is wrong."""
        first, *later = [text.rstrip(".") for _, text in self._problems()] or [""]
        if not first:
            return None
        sequel = f"; then {later[0][0].lower()}{later[0][1:]}" if later else ""
        if self.outcome == Outcome.COMPLETE.value and not self.mission.shortfall():
            sequel += "; the run was completed all the same"
        return f"{first}{sequel}."

    @property
    def first_problem_s(self) -> float | None:
        return next((t for t, _ in self._problems()), None)

    @property
    def settings_off(self) -> list[Offset]:
        settings = self.notes.settings
        return diagnose(self.fit, settings) if self.fit and settings else []

    @property
    def warnings(self) -> list[str]:
        """All that was left out of this account, and why."""
        texts = [*self.bag.problems, *self.notes.problems, *filter(None, [self._not_installed])]
        if not self.bag.messages:
            texts.append("the recording holds no message")
        if (runs := self.progress.runs) > 1:
            texts.append(f"it holds {runs} runs; the outcome and the targets are the last one's")
        if omitted := self.timeline.omitted:
            texts.append(f"{omitted} events are left out of the timeline's middle; narrow it")
        if omitted := self.drift.omitted:
            texts.append(f"{omitted} legs are left out: past the first {MAX_LEGS}, or broken")
        return texts

    def _problems(self) -> list[Problem]:
        """What spoilt the run, after the first incident if that came before it."""
        failure = self._failure()
        incident = self.incidents.first or (None if failure else self.incidents.tablet)
        if incident is None:
            return [failure] if failure else []
        first = _at(*incident)
        if failure is None:
            return [first]
        if self.outcome == Outcome.COMPLETE.value and failure[0] < first[0]:
            return [failure, first]
        return [first, failure] if first[0] <= failure[0] and first != failure else [failure]

    def _failure(self) -> Problem | None:
        result = self.progress.result
        if result is None:
            return self._why_unfinished() if self.progress.started else self._why_not_started()
        complete = result.outcome is Outcome.COMPLETE
        return self.mission.shortfall() if complete else self._why_failed(result)

    def _why_failed(self, result: RunResult) -> Problem:
        end_s = self.progress.result_s
        fault = self.faults.first_active_at(end_s)
        # The mission's log line about its own end is no cause of that end.
        if fault and not fault.text.endswith(explained(result.outcome.value, result.reason)):
            return _at(fault.t, fault.text)
        return _at(end_s, explained(f"the run ended as {result.outcome.value}", result.reason))

    def _why_unfinished(self) -> Problem:
        end_s = self.bag.duration_s
        if fault := self.faults.first_active_at(end_s):
            return _at(fault.t, fault.text)
        text = explained("the recording ends before the run does", self.reason)
        if state := self.progress.state:
            text += f"; the mission last said {state.phase.value}, at {self.progress.state_s:.1f} s"
        return _at(end_s, text)

    def _why_not_started(self) -> Problem | None:
        state, asked_s, end_s = self.progress.state, self.progress.asked_s, self.bag.duration_s
        if asked_s is not None:
            return _at(asked_s, self.progress.refusal or "START came, but no run began")
        if state and state.phase is Phase.WAITING and state.detail:
            return end_s, f"The mission was still waiting at the end: {state.detail}"
        if fault := self.faults.first_active_at(end_s):
            return _at(fault.t, fault.text)
        if (ending := self.mission.ending()) and ending[1] is Outcome.FAILED:
            return _at(ending[0], explained("the route failed", self.reason))
        return None


def _explanation(spec: MissionSpec[Any]) -> Explanation:
    return resolve(spec.explanation)() if spec.explanation else Explanation()


def _at(t: float, text: str) -> Problem:
    return t, f"At {t:.1f} s {text}"
