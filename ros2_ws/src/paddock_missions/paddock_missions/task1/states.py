"""Task 1's table of transitions."""

from enum import Enum, auto

from paddock_core.arena.mission import Phase


class Event(Enum):
    READY = auto()
    NOT_READY = auto()
    START = auto()
    LEG_PLANNED = auto()
    ARRIVED = auto()
    CONFIRMED = auto()
    MOVE_ON = auto()
    FINISHED = auto()
    FAULT = auto()
    RESET = auto()


TRANSITIONS: dict[tuple[Phase, Event], Phase] = {
    (Phase.WAITING, Event.READY): Phase.IDLE,
    (Phase.IDLE, Event.NOT_READY): Phase.WAITING,
    (Phase.IDLE, Event.START): Phase.PLANNING,
    (Phase.PLANNING, Event.LEG_PLANNED): Phase.DRIVING,
    (Phase.PLANNING, Event.FINISHED): Phase.DONE,
    (Phase.DRIVING, Event.ARRIVED): Phase.LOOKING,
    (Phase.DRIVING, Event.CONFIRMED): Phase.SAVING,
    (Phase.LOOKING, Event.CONFIRMED): Phase.SAVING,
    **{(phase, Event.MOVE_ON): Phase.PLANNING for phase in Phase if phase.running},
    **{(phase, Event.FAULT): Phase.FAILED for phase in Phase if phase.running},
    **{(phase, Event.RESET): Phase.IDLE for phase in Phase},
}
