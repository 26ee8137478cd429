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
    SAVING = auto()  # all is read, and the last photographs are on their way to the disk


class Event(Enum):
    START = auto()
    SETTLED = auto()
    LEG_READY = auto()
    ARRIVED = auto()
    CONFIRMED = auto()
    ALL_READ = auto()
    NO_WAY = auto()
    DRIVE_FAILED = auto()
    MISPLACED = auto()  # the car, or a block by its way, is not where the leg was planned for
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
    # Once a card is read, or a plan is renewed, the car rolls onto the next leg without a stop.
    ([State.PLANNING, *_READING], Event.LEG_READY, State.DRIVING),
    ([State.DRIVING], Event.ARRIVED, State.LOOKING),
    (_READING, Event.CONFIRMED, State.SETTLING),
    (PHASES, Event.ALL_READ, State.SAVING),
    # Setbacks. The itinerary counts them, and says when an obstacle is given up.
    ([State.PLANNING, *_READING], Event.NO_WAY, State.SETTLING),
    ([State.DRIVING], Event.DRIVE_FAILED, State.SETTLING),
    (_READING, Event.MISPLACED, State.SETTLING),
    ([State.PLANNING, *_READING], Event.BULLSEYE, State.SETTLING),
    (_AT_VIEW, Event.LOOKALIKE, State.SETTLING),
    ([State.LOOKING], Event.SAW_NOTHING, State.LOOKING_ENLARGED),
    ([State.LOOKING_ENLARGED], Event.SAW_NOTHING, State.SETTLING),
    (PHASES, Event.END, State.OFF),
)
