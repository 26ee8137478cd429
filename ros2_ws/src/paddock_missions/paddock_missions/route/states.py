"""The route mission's table of transitions."""

from enum import Enum, auto

from paddock_core.site.route import RoutePhase as Phase


class Event(Enum):
    NO_COURSE = auto()
    NEW_COURSE = auto()
    HINDERED = auto()
    FREE = auto()
    AT_GATE = auto()
    AT_END = auto()
    GIVE_UP = auto()
    TRY_AGAIN = auto()


UNDER_WAY = (Phase.HELD, Phase.DRIVING, Phase.WAITING)
TRANSITIONS: dict[tuple[Phase, Event], Phase] = {
    **{(phase, Event.NO_COURSE): Phase.IDLE for phase in Phase},
    **{(phase, Event.NEW_COURSE): Phase.HELD for phase in Phase},
    **{(phase, Event.HINDERED): Phase.HELD for phase in UNDER_WAY},
    **{(phase, Event.FREE): Phase.DRIVING for phase in UNDER_WAY},
    **{(phase, Event.AT_GATE): Phase.WAITING for phase in UNDER_WAY},
    **{(phase, Event.AT_END): Phase.FINISHED for phase in UNDER_WAY},
    **{(phase, Event.GIVE_UP): Phase.FAILED for phase in UNDER_WAY},
    (Phase.FAILED, Event.TRY_AGAIN): Phase.HELD,
    (Phase.FINISHED, Event.TRY_AGAIN): Phase.HELD,
}
