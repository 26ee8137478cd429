"""The states of a run round a block."""

from enum import Enum, auto

from paddock_core.mission import Phase
from paddock_core.state_machine import transitions


class State(Enum):
    OFF = auto()
    SEEKING = auto()
    """At rest, on the way to the block."""
    APPROACHING = auto()
    LOOKING = auto()
    """At rest, at a view of the block."""
    PLANNING = auto()
    CIRCLING = auto()
    AIMING = auto()
    SAVING = auto()


class Event(Enum):
    START = auto()
    FAR = auto()
    NEAR = auto()
    HALTED = auto()
    ASKEW = auto()
    NO_SYMBOL = auto()
    LEG_READY = auto()
    NO_WAY = auto()
    DRIVE_FAILED = auto()
    PHOTOGRAPHED = auto()
    END = auto()


_AT_THE_BLOCK = State.LOOKING, State.PLANNING, State.CIRCLING, State.AIMING
TRANSITIONS = transitions(
    ([State.OFF], Event.START, State.SEEKING),
    ([State.SEEKING], Event.FAR, State.APPROACHING),
    ([State.APPROACHING], Event.HALTED, State.SEEKING),
    ([State.SEEKING], Event.NEAR, State.LOOKING),
    ([State.LOOKING], Event.NO_SYMBOL, State.PLANNING),
    ([State.PLANNING], Event.LEG_READY, State.CIRCLING),
    ([State.PLANNING], Event.NO_WAY, State.PLANNING),
    ([State.CIRCLING], Event.ASKEW, State.AIMING),
    ([State.AIMING], Event.DRIVE_FAILED, State.LOOKING),
    ([State.CIRCLING, State.AIMING], Event.HALTED, State.LOOKING),
    ([State.APPROACHING], Event.DRIVE_FAILED, State.SEEKING),
    ([State.CIRCLING], Event.DRIVE_FAILED, State.PLANNING),
    (_AT_THE_BLOCK, Event.PHOTOGRAPHED, State.SAVING),
    (State, Event.END, State.OFF),
)
PHASES = {
    State.SEEKING: Phase.LOOKING,
    State.APPROACHING: Phase.DRIVING,
    State.LOOKING: Phase.LOOKING,
    State.PLANNING: Phase.PLANNING,
    State.CIRCLING: Phase.DRIVING,
    State.AIMING: Phase.DRIVING,
    State.SAVING: Phase.SAVING,
}
