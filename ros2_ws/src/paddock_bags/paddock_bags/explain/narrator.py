"""Puts the tablet's lines, the mission's events and the log into words for the timeline."""

from collections.abc import Callable, Collection, Iterable
from functools import partial
from typing import Any

from paddock_bags.explain.progress import PHASES, State
from paddock_bags.explain.timeline import MAX_TEXT, Event, explained
from paddock_core.mission import Outcome, Phase, RunResult
from paddock_core.motion import MotionResult, MotionStatus
from paddock_core.signals import Level, LogLine
from paddock_missions.explanation import Description, Descriptions, Explanation, Listener
from paddock_ros import topics
from paddock_ros.channels import Delivery, Topic

# These go out several times a second, and would bury the rest.
_CHATTER = ("POSE,", "ROBOT,", "SENSORS,", "T1_STATE,", "T2_STATE,")
_CHUNK = "T1_PHOTO,"
# These go out again and again until the tablet acknowledges them.
_REPEATED = (_CHUNK, "T1_RESULT,", "T1_TARGET,", "TARGET,")
_REMEMBERED = 1000
ORDERLY = (MotionStatus.SUCCEEDED, MotionStatus.CANCELLED)


def _log(line: LogLine) -> Description:
    return Level.DEBUG if line.level is Level.INFO else line.level, line.source, line.text


def _received(line: str) -> Description:
    teleop = line.lstrip().upper().startswith("VEL")
    return Level.DEBUG if teleop else Level.INFO, "from tablet", line


def _sent(line: str) -> Description:
    if line.startswith(_CHUNK):
        # All chunks of one photograph get the same words, and so are told once.
        return Level.DEBUG, "to tablet", ",".join([*line.split(",", 3)[:3], "… (its chunks)"])
    return Level.DEBUG if line.startswith(_CHATTER) else Level.INFO, "to tablet", line


def _motion(result: MotionResult) -> Description:
    level = Level.INFO if result.status in ORDERLY else Level.WARN
    return level, "motion", explained(f"the drive ended, {result.status.value}", result.detail)


def _result(result: RunResult) -> Description:
    text = f"run {result.run} ended after {result.time_s:.1f} s, {result.outcome.value}"
    level = Level.INFO if result.outcome is Outcome.COMPLETE else Level.ERROR
    return level, "mission", explained(text, result.reason)


def describe_phase(state: State, goal: str = "") -> Description:
    level = Level.ERROR if state.phase is Phase.FAILED else Level.INFO
    return level, "state", explained(state.phase.value + goal, state.detail)


def _as_it_is(topic: Topic[Any], value: object) -> Description:
    return Level.INFO, "mission", f"{topic.name} {value}"


_EVENTS: Descriptions = {
    topics.ROSOUT: _log,
    topics.TABLET_RX: _received,
    topics.MOTION_RESULT: _motion,
    topics.RESULT: _result,
    topics.START: lambda _: (Level.INFO, "mission", "START"),
    topics.RESET: lambda _: (Level.INFO, "mission", "RESET"),
    topics.RESUME: lambda _: (Level.INFO, "stop", "asked to resume"),
}
_STATES: Descriptions = {topics.MISSION_STATE: describe_phase}


class Narrator(Listener):
    def __init__(
        self,
        tell: Callable[[Event], None],
        explanations: Iterable[Explanation],
        own_topics: Collection[Topic[Any]],
    ) -> None:
        """Of a mission's `own_topics`, those that are no streams are told even with no words."""
        self._tell = tell
        self._states: dict[Topic[Any], Description] = {}
        self._results: set[str] = set()
        events, states = dict(_EVENTS), dict(_STATES)
        for explanation in explanations:
            events |= explanation.events
            states |= explanation.states
        for topic in {*own_topics} - {*events, *states}:
            if topic.delivery in (Delivery.EVENT, Delivery.LATCHED):
                (states if topic.delivery.latched else events)[topic] = partial(_as_it_is, topic)
        # The last run's layout and orders are still true, but its plan and its phase are not.
        for topic, describe in events.items():
            inherited = None if topic is topics.ARENA else False
            self.listen(topic, partial(self._on_event, describe), inherited)
        for topic, describe in states.items():
            inherited = False if topic in PHASES else None
            self.listen(topic, partial(self._on_state, topic, describe), inherited)
        self.listen(topics.TABLET_TX, self._on_sent)
        self.listen(topics.START, lambda _t, _: self._results.clear())

    def _on_event(self, describe: Callable[[Any], Description], t: float, value: object) -> None:
        self._tell(Event(t, *describe(value)))

    def _on_state(
        self, topic: Topic[Any], describe: Callable[[Any], Description], t: float, value: object
    ) -> None:
        if (words := describe(value)) != self._states.get(topic):
            self._states[topic] = words
            self._tell(Event(t, *words))

    def _on_sent(self, t: float, line: str) -> None:
        level, source, text = _sent(line)
        if text.startswith(_REPEATED):
            if text in self._results and text.startswith(_CHUNK):
                return
            level = Level.DEBUG if text in self._results else level
            if len(self._results) < _REMEMBERED and len(text) <= MAX_TEXT:
                self._results.add(text)
        self._tell(Event(t, level, source, text))
