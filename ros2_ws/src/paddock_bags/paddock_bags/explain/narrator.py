"""Puts the tablet's lines, the mission's events and the log into words for the timeline."""

from collections.abc import Callable
from typing import Any

from paddock_bags.explain import fleet_narrator
from paddock_bags.explain.timeline import MAX_TEXT, Event, Told
from paddock_bags.explain.timeline import explained as explained
from paddock_bags.read.bag_reader import Heard
from paddock_core.arena import cards
from paddock_core.arena.layout import Arena
from paddock_core.arena.observation import Target
from paddock_core.arena.plan import Leg, Plan
from paddock_core.arena.task1 import FrameVerdict, Miss, Task1State
from paddock_core.arena.task2 import Arrow, CardSeen, Task2State
from paddock_core.mission import Outcome, Phase, RunResult
from paddock_core.motion import MotionResult, MotionStatus
from paddock_core.signals import Level, LogLine
from paddock_ros import topics
from paddock_ros.channels import Topic

# These go out several times a second, and would bury the rest.
_CHATTER = ("POSE,", "ROBOT,", "SENSORS,", "T1_STATE,", "T2_STATE,")
_CHUNK = "T1_PHOTO,"
# These go out again and again until the tablet acknowledges them.
_REPEATED = (_CHUNK, "T1_RESULT,", "T1_TARGET,", "TARGET,")
_REMEMBERED = 1000
ORDERLY = (MotionStatus.SUCCEEDED, MotionStatus.CANCELLED)


def _log(line: LogLine) -> Told:
    return Level.DEBUG if line.level is Level.INFO else line.level, line.source, line.text


def _received(line: str) -> Told:
    teleop = line.lstrip().upper().startswith("VEL")
    return Level.DEBUG if teleop else Level.INFO, "from tablet", line


def _sent(line: str) -> Told:
    if line.startswith(_CHUNK):
        # All chunks of one photograph get the same words, and so are told once.
        return Level.DEBUG, "to tablet", ",".join([*line.split(",", 3)[:3], "… (its chunks)"])
    return Level.DEBUG if line.startswith(_CHATTER) else Level.INFO, "to tablet", line


def _arena(arena: Arena) -> Told:
    blocks = ", ".join(f"{o.id} at ({o.x}, {o.y}) {o.face.value}" for o in arena.obstacles)
    return Level.INFO, "planner", f"layout: {blocks or 'empty'}"


def _plan(plan: Plan) -> Told:
    order = ", ".join(str(leg.view.obstacle) for leg in plan.legs) or "nothing"
    lost = "".join(f"; {u.obstacle} is unreachable: {u.reason}" for u in plan.unreachable)
    text = f"tour of {order}: {plan.length_m:.2f} m, {plan.time_s:.1f} s{lost}"
    return Level.WARN if lost else Level.INFO, "planner", text


def _leg(leg: Leg) -> Told:
    goal = f"obstacle {leg.view.obstacle}, face {leg.view.face.value}"
    return Level.INFO, "planner", f"leg to {goal}: {leg.path.length_m:.2f} m"


def _motion(result: MotionResult) -> Told:
    level = Level.INFO if result.status in ORDERLY else Level.WARN
    return level, "motion", explained(f"the drive ended, {result.status.value}", result.detail)


def _state(state: Task1State) -> Told:
    # While the next leg is planned, the view is still that of the last.
    has_goal = state.phase.running and state.phase is not Phase.PLANNING
    goal = f", obstacle {state.view.obstacle}" if state.view and has_goal else ""
    level = Level.ERROR if state.phase is Phase.FAILED else Level.INFO
    return level, "state", explained(f"{state.phase.value}{goal}", state.detail)


def _sprint_state(state: Task2State) -> Told:
    level = Level.ERROR if state.phase is Phase.FAILED else Level.INFO
    return level, "state", explained(state.phase.value, state.detail)


def _arrow(arrow: Arrow) -> Told:
    text = f"arrow {arrow.obstacle} points {arrow.side.value}, confidence {arrow.confidence:.2f}"
    return Level.INFO, "mission", text


def _card(card: CardSeen) -> Told:
    text = f"saw id {card.symbol} at {card.depth_m:.2f} m, confidence {card.confidence:.2f}"
    return Level.DEBUG, "perception", text


def _target(target: Target) -> Told:
    card = f"{cards.NAMES.get(target.symbol, '?')} (id {target.symbol})"
    text = f"obstacle {target.obstacle} confirmed as {card}, confidence {target.confidence:.2f}"
    return Level.INFO, "mission", text


def _miss(miss: Miss) -> Told:
    return Level.WARN, "mission", explained(f"obstacle {miss.obstacle} missed", miss.reason)


def _verdict(frame: FrameVerdict) -> Told:
    vote = f"a vote for id {frame.symbol}" if frame.voted else "no vote"
    return Level.DEBUG, "perception", explained(f"obstacle {frame.obstacle}, {vote}", frame.reason)


def _result(result: RunResult) -> Told:
    text = f"run {result.run} ended after {result.time_s:.1f} s, {result.outcome.value}"
    level = Level.INFO if result.outcome is Outcome.COMPLETE else Level.ERROR
    return level, "mission", explained(text, result.reason)


TELLERS: dict[Topic[Any], Callable[[Any], Told]] = {
    topics.ROSOUT: _log,
    topics.TABLET_RX: _received,
    topics.TABLET_TX: _sent,
    topics.ARENA: _arena,
    topics.PLAN: _plan,
    topics.LEG: _leg,
    topics.MOTION_RESULT: _motion,
    topics.TASK1_STATE: _state,
    topics.TASK2_STATE: _sprint_state,
    topics.ARROW: _arrow,
    topics.CARDS: _card,
    topics.SPRINT_ROUTE: lambda path: (Level.INFO, "planner", f"route of {path.length_m:.2f} m"),
    topics.TARGET: _target,
    topics.MISS: _miss,
    topics.OBSERVATION_DEBUG: _verdict,
    topics.RESULT: _result,
    topics.START: lambda _: (Level.INFO, "mission", "START"),
    topics.RESET: lambda _: (Level.INFO, "mission", "RESET"),
    topics.RESUME: lambda _: (Level.INFO, "stop", "asked to resume"),
    **fleet_narrator.EVENTS,
    **fleet_narrator.STATES,
}
_STATES = frozenset({topics.TASK1_STATE, topics.TASK2_STATE, *fleet_narrator.STATES})
_STILL_TRUE = frozenset({topics.ARENA, *fleet_narrator.STATES})


class Narrator:
    def __init__(self, tell: Callable[[Event], None]) -> None:
        self._tell = tell
        self._states: dict[Topic[Any], Told] = {}
        self._results: set[str] = set()

    def hear(self, heard: Heard) -> None:
        topic = heard.topic
        if topic not in TELLERS or (heard.inherited and topic not in _STILL_TRUE):
            return
        level, source, text = told = TELLERS[topic](heard.value)
        if topic in _STATES:
            if told == self._states.get(topic):
                return
            self._states[topic] = told
        elif topic is topics.TABLET_TX and text.startswith(_REPEATED):
            if text in self._results and text.startswith(_CHUNK):
                return
            level = Level.DEBUG if text in self._results else level
            if len(self._results) < _REMEMBERED and len(text) <= MAX_TEXT:
                self._results.add(text)
        elif topic is topics.START:
            self._results.clear()
        self._tell(Event(heard.t, level, source, text))
