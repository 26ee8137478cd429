"""Reads a recording once, and holds all that can be said about it."""

from paddock_bags import drift, faults, gauges, narrator, progress
from paddock_bags.bag_reader import BagReader
from paddock_bags.locate import Recording, read_notes
from paddock_bags.timeline import Selection, Timeline
from paddock_core.mission import Outcome

UNFINISHED = "unfinished"
_WANTED = faults.WATCHED.union(narrator.TELLERS, drift.WATCHED, progress.WATCHED, gauges.WATCHED)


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
        teller = narrator.Narrator(self.timeline.add)
        listeners = teller, self.faults, self.progress, self.drift, self.gauges
        for heard in self.bag:
            for listener in listeners:
                listener.hear(heard)

    @property
    def outcome(self) -> str | None:
        """None where no run was started."""
        if self.progress.result:
            return self.progress.result.outcome.value
        return UNFINISHED if self.progress.runs else None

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
        result, missed = self.progress.result, self.progress.missed
        if result and result.outcome is Outcome.COMPLETE:
            first = next(iter(self.progress.misses or missed), None)
            if first not in missed:
                return None
            return _sentence(narrator.explained(f"Obstacle {first} was missed", missed[first]))
        end_s = self.progress.result_s if result else self.bag.duration_s
        if fault := self.faults.first_standing_at(end_s):
            return _sentence(f"At {fault.t:.1f} s {fault.text}")
        if result:
            text = f"At {end_s:.1f} s the run ended as {result.outcome.value}"
            return _sentence(narrator.explained(text, result.reason))
        if waiting_for := self.progress.waiting_for:
            return _sentence(f"The mission was still waiting at the end: {waiting_for}")
        if self.progress.runs:
            text = f"At {end_s:.1f} s the recording ends, before the run does"
            return _sentence(narrator.explained(text, self.reason))
        return None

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


def _sentence(text: str) -> str:
    return f"{text.rstrip('.')}."
