"""The route mission's table of transitions."""

from enum import Enum, auto

from paddock_core.site.route import RoutePhase as Phase
from paddock_core.state_machine import transitions


class Event(Enum):
    NO_COURSE = auto()
    NEW_COURSE = auto()
    NEW_MAP = auto()
    FREE = auto()
    AT_GATE = auto()
    TOLD_TO_WAIT = auto()
    AT_END = auto()
    HINDERED = auto()
    DRIVE_FAILED = auto()
    LOST_PLACE = auto()
    GIVE_UP = auto()
    TRY_AGAIN = auto()


UNDER_WAY = (Phase.HELD, Phase.DRIVING, Phase.WAITING)
# Leaving DRIVING cancels the drive. An event that has no row for the phase changes nothing.
TRANSITIONS = transitions(
    (Phase, Event.NO_COURSE, Phase.IDLE),
    (Phase, Event.NEW_COURSE, Phase.HELD),
    # A new map is no word to drive: the round goes on from where it is, or stays ended.
    (UNDER_WAY, Event.NEW_MAP, Phase.HELD),
    (UNDER_WAY, Event.FREE, Phase.DRIVING),
    (UNDER_WAY, Event.AT_GATE, Phase.WAITING),
    (UNDER_WAY, Event.TOLD_TO_WAIT, Phase.WAITING),
    (UNDER_WAY, Event.AT_END, Phase.FINISHED),
    # Failure and recovery. HELD ends by itself, and FAILED only on a command.
    (UNDER_WAY, Event.HINDERED, Phase.HELD),
    ([Phase.DRIVING], Event.DRIVE_FAILED, Phase.HELD),
    (UNDER_WAY, Event.LOST_PLACE, Phase.FAILED),
    (UNDER_WAY, Event.GIVE_UP, Phase.FAILED),
    ([Phase.FAILED, Phase.FINISHED], Event.TRY_AGAIN, Phase.HELD),
)
