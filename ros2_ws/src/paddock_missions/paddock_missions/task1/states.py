"""The states of a Task 1 run, and its table of transitions."""

from enum import Enum, auto

from paddock_core.mission import Phase
from paddock_core.state_machine import transitions


class State(Enum):
    OFF = auto()
    SETTLING = auto()  # the next leg is planned once the car stands, and its pose is steady
    PLANNING = auto()
    DRIVING = auto()
    LOOKING = auto()
    LOOKING_ENLARGED = auto()
    SAVING = auto()


class Event(Enum):
    START = auto()
    SETTLED = auto()
    LEG_READY = auto()
    ARRIVED = auto()
    CONFIRMED = auto()
    SAVED = auto()
    NO_WAY = auto()
    DRIVE_FAILED = auto()
    PUSHED = auto()
    BULLSEYE = auto()
    LOOKALIKE = auto()
    SAW_NOTHING = auto()
    END = auto()


PHASES = {
    State.SETTLING: Phase.PLANNING,
    State.PLANNING: Phase.PLANNING,
    State.DRIVING: Phase.DRIVING,
    State.LOOKING: Phase.LOOKING,
    State.LOOKING_ENLARGED: Phase.LOOKING,
    State.SAVING: Phase.SAVING,
}
"""What `/task1/state` says in each state of a run."""

_AT_VIEW = State.LOOKING, State.LOOKING_ENLARGED
_READING = State.DRIVING, *_AT_VIEW
TRANSITIONS = transitions(
    ([State.OFF], Event.START, State.SETTLING),
    ([State.SETTLING], Event.SETTLED, State.PLANNING),
    # A leg that is spliced onto the last one needs no planning.
    ([State.PLANNING, State.SETTLING], Event.LEG_READY, State.DRIVING),
    ([State.DRIVING], Event.ARRIVED, State.LOOKING),
    (_READING, Event.CONFIRMED, State.SAVING),
    ([State.SAVING], Event.SAVED, State.SETTLING),
    # Setbacks. The itinerary counts them, and says when an obstacle is given up.
    ([State.PLANNING], Event.NO_WAY, State.SETTLING),
    ([State.DRIVING], Event.DRIVE_FAILED, State.SETTLING),
    (_READING, Event.PUSHED, State.SETTLING),
    (_READING, Event.BULLSEYE, State.SETTLING),
    (_AT_VIEW, Event.LOOKALIKE, State.SETTLING),
    ([State.LOOKING], Event.SAW_NOTHING, State.LOOKING_ENLARGED),
    ([State.LOOKING_ENLARGED], Event.SAW_NOTHING, State.SETTLING),
    (PHASES, Event.END, State.OFF),
)
