"""Reads a recording once, and holds all that can be said about it."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from paddock_bags.explain import (
    displacement,
    drift,
    faults,
    incidents,
    narrator,
    progress,
    route,
    sensor_stats,
    series,
    task2,
)
from paddock_bags.explain.timeline import Selection, Timeline, explained
from paddock_bags.read.bag_reader import BagReader, Heard
from paddock_bags.read.locate import Recording, read_notes
from paddock_core.mission import Outcome, Phase, RunResult
from paddock_ros.channels import Topic

UNFINISHED = "unfinished"

_Problem = tuple[float, str]
"""When it came, and the start of a sentence."""


class Analysis:
    """`selection` narrows only the timeline and the curves, which are gathered `with_series`."""

    def __init__(
        self,
        recording: Recording,
        selection: Selection,
        with_series: bool = False,
        on_progress: Callable[[float], None] = lambda _: None,
    ) -> None:
        self.recording = recording
        self.selection = selection
        self.notes = read_notes(recording)
        self.timeline = Timeline(selection)
        self.mishaps = incidents.Mishaps(self.timeline.add)
        self.faults = faults.Faults(self.timeline.add, self.mishaps.note)
        self.progress = progress.Progress()
        self.drift = drift.Drift()
        self.gauges = sensor_stats.Gauges()
        self.sprint = task2.SprintLog()
        self.route = route.RouteLog()
        self.series = series.Series(selection) if with_series else None
        pushes = displacement.Displacement(self.mishaps.report, self.notes.settings)
        interests: list[tuple[Iterable[Topic[Any]], Callable[[Heard], None]]] = [
            (narrator.TELLERS, narrator.Narrator(self.timeline.add).hear),
            (incidents.WATCHED, self.mishaps.hear),
            (faults.WATCHED, self.faults.hear),
            (displacement.WATCHED, pushes.hear),
            (progress.WATCHED, self.progress.hear),
            (drift.WATCHED, self.drift.hear),
            (sensor_stats.WATCHED, self.gauges.hear),
            (task2.WATCHED, self.sprint.hear),
            (route.WATCHED, self.route.hear),
            *([(series.WATCHED, self.series.hear)] if self.series else []),
        ]
        listeners = defaultdict(list)
        for watched, listener in interests:
            for topic in watched:
                listeners[topic].append(listener)
        self.bag = BagReader(recording.files, listeners, on_progress)
        for heard in self.bag:
            for listener in listeners[heard.topic]:
                listener(heard)
        self.drift.finish()

    @property
    def outcome(self) -> str | None:
        """None where no run was started, or a route has no end."""
        if self.progress.result:
            return self.progress.result.outcome.value
        return UNFINISHED if self.progress.started else self.route.outcome

    @property
    def reason(self) -> str:
        if self.progress.result:
            return self.progress.result.reason
        if self.route.outcome and self.route.state:
            return self.route.state.detail
        if self.bag.cut_short:
            return "the file is cut short"
        if self.notes.closed is False:
            return "the recorder is still running, was killed or lost power"
        return self.notes.end_reason or ""

    @property
    def first_problem(self) -> str | None:
        """A sentence, or None if nothing is wrong."""
        first, *later = [text.rstrip(".") for _, text in self._problems()] or [""]
        if not first:
            return None
        sequel = f"; then {later[0][0].lower()}{later[0][1:]}" if later else ""
        if self.outcome == Outcome.COMPLETE.value and not self.progress.missed:
            sequel += "; the run was completed all the same"
        return f"{first}{sequel}."

    @property
    def first_problem_s(self) -> float | None:
        return next((t for t, _ in self._problems()), None)

    @property
    def warnings(self) -> list[str]:
        """All that was left out of this account, and why."""
        texts = [*self.bag.problems, *self.notes.problems]
        if not self.bag.messages:
            texts.append("the recording holds no message")
        if (runs := self.progress.runs) > 1:
            texts.append(f"it holds {runs} runs; the outcome and the targets are the last one's")
        if omitted := self.timeline.omitted:
            texts.append(f"{omitted} events are left out of the timeline's middle; narrow it")
        if omitted := self.drift.omitted:
            texts.append(f"{omitted} legs are left out: past the first {drift.MAX_LEGS}, or broken")
        return texts

    def _problems(self) -> list[_Problem]:
        """What spoilt the run, after the first mishap if that came before it."""
        spoiler = self._spoiler()
        mishap = self.mishaps.first or (None if spoiler else self.mishaps.tablet)
        if mishap is None:
            return [spoiler] if spoiler else []
        first = _at(mishap.t, mishap.text)
        if spoiler is None:
            return [first]
        if self.outcome == Outcome.COMPLETE.value and spoiler[0] < mishap.t:
            return [spoiler, first]
        return [first, spoiler] if mishap.t <= spoiler[0] and first != spoiler else [spoiler]

    def _spoiler(self) -> _Problem | None:
        result = self.progress.result
        if result is None:
            return self._why_unfinished() if self.progress.started else self._why_not_started()
        return (
            self._first_miss() if result.outcome is Outcome.COMPLETE else self._why_failed(result)
        )

    def _first_miss(self) -> _Problem | None:
        missed = self.progress.missed
        first = next((key for key in (*self.progress.misses, *missed) if key in missed), None)
        if first is None:
            return None
        missed_s = self.progress.missed_s.get(first, self.progress.result_s)
        return missed_s, explained(f"Obstacle {first} was missed", missed[first])

    def _why_failed(self, result: RunResult) -> _Problem:
        end_s = self.progress.result_s
        fault = self.faults.first_standing_at(end_s)
        # The mission's log line about its own end is no cause of that end.
        if fault and not fault.text.endswith(explained(result.outcome.value, result.reason)):
            return _at(fault.t, fault.text)
        return _at(end_s, explained(f"the run ended as {result.outcome.value}", result.reason))

    def _why_unfinished(self) -> _Problem:
        end_s = self.bag.duration_s
        if fault := self.faults.first_standing_at(end_s):
            return _at(fault.t, fault.text)
        text = explained("the recording ends before the run does", self.reason)
        if state := self.progress.state:
            text += f"; the mission last said {state.phase.value}, at {self.progress.state_s:.1f} s"
        return _at(end_s, text)

    def _why_not_started(self) -> _Problem | None:
        state, asked_s, end_s = self.progress.state, self.progress.asked_s, self.bag.duration_s
        if asked_s is not None:
            return _at(asked_s, self.progress.refusal or "START came, but no run began")
        if state and state.phase is Phase.WAITING and state.detail:
            return end_s, f"The mission was still waiting at the end: {state.detail}"
        if fault := self.faults.first_standing_at(end_s):
            return _at(fault.t, fault.text)
        if self.route.outcome == Outcome.FAILED.value:
            return _at(self.route.since_s, explained("the route failed", self.reason))
        return None


def _at(t: float, text: str) -> _Problem:
    return t, f"At {t:.1f} s {text}"
