"""Reads a recording once, and holds all that can be said about it."""

from paddock_bags import drift, faults, gauges, narrator, progress, sprint_log
from paddock_bags.bag_reader import BagReader
from paddock_bags.locate import Recording, read_notes
from paddock_bags.narrator import explained
from paddock_bags.timeline import Selection, Timeline
from paddock_core.mission import Outcome, Phase, RunResult

UNFINISHED = "unfinished"
_WANTED = faults.WATCHED.union(
    narrator.TELLERS, drift.WATCHED, progress.WATCHED, gauges.WATCHED, sprint_log.WATCHED
)


class Analysis:
    """`selection` narrows the timeline only."""

    def __init__(self, recording: Recording, selection: Selection) -> None:
        self.recording = recording
        self.selection = selection
        self.notes = read_notes(recording)
        self.bag = BagReader(recording.files, _WANTED)
        self.timeline = Timeline(selection)
        self.faults = faults.Faults(self.timeline.add)
        self.progress = progress.Progress()
        self.drift = drift.Drift()
        self.gauges = gauges.Gauges()
        self.sprint = sprint_log.SprintLog()
        teller = narrator.Narrator(self.timeline.add)
        listeners = teller, self.faults, self.progress, self.drift, self.gauges, self.sprint
        for heard in self.bag:
            for listener in listeners:
                listener.hear(heard)

    @property
    def outcome(self) -> str | None:
        """None where no run was started."""
        if self.progress.result:
            return self.progress.result.outcome.value
        return UNFINISHED if self.progress.started else None

    @property
    def reason(self) -> str:
        if self.progress.result:
            return self.progress.result.reason
        if self.bag.cut_short:
            return "the file is cut short"
        if self.notes.closed is False:
            return "the recorder is still running, was killed or lost power"
        return self.notes.end_reason or ""

    @property
    def first_problem(self) -> str | None:
        """A sentence, or None if nothing is wrong."""
        result = self.progress.result
        if result is None:
            text = self._why_unfinished() if self.progress.started else self._why_not_started()
        elif result.outcome is Outcome.COMPLETE:
            text = self._first_miss()
        else:
            text = self._why_failed(result)
        return f"{text.rstrip('.')}." if text else None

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

    def _first_miss(self) -> str:
        missed = self.progress.missed
        first = next((key for key in (*self.progress.misses, *missed) if key in missed), None)
        return "" if first is None else explained(f"Obstacle {first} was missed", missed[first])

    def _why_failed(self, result: RunResult) -> str:
        end_s = self.progress.result_s
        fault = self.faults.first_standing_at(end_s)
        # The mission's log line about its own end is no cause of that end.
        if fault and not fault.text.endswith(explained(result.outcome.value, result.reason)):
            return f"At {fault.t:.1f} s {fault.text}"
        return explained(f"At {end_s:.1f} s the run ended as {result.outcome.value}", result.reason)

    def _why_unfinished(self) -> str:
        end_s = self.bag.duration_s
        if fault := self.faults.first_standing_at(end_s):
            return f"At {fault.t:.1f} s {fault.text}"
        text = explained(f"At {end_s:.1f} s the recording ends before the run does", self.reason)
        if state := self.progress.state:
            text += f"; the mission last said {state.phase.value}, at {self.progress.state_s:.1f} s"
        return text

    def _why_not_started(self) -> str:
        state, asked_s = self.progress.state, self.progress.asked_s
        if asked_s is not None:
            return f"At {asked_s:.1f} s {self.progress.refusal or 'START came, but no run began'}"
        if state and state.phase is Phase.WAITING and state.detail:
            return f"The mission was still waiting at the end: {state.detail}"
        fault = self.faults.first_standing_at(self.bag.duration_s)
        return f"At {fault.t:.1f} s {fault.text}" if fault else ""
