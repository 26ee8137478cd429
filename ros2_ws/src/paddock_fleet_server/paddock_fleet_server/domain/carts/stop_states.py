"""The table of a cart's stop. Nothing but the cart's own answer leads to `confirmed` or `none`."""

from enum import StrEnum, auto

from paddock_core.state_machine import transitions


class StopState(StrEnum):
    NONE = auto()  # in every other state, a stop is in force
    UNCONFIRMED = auto()
    REFUSED = auto()
    CONFIRMED = auto()
    RESTARTED = auto()  # it had confirmed, and may have forgotten since
    RESUMING = auto()  # it had confirmed, and has not answered the resume that followed
    MOVING = auto()  # whatever it has answered


class StopEvent(StrEnum):
    STOP_SENT = auto()
    STOP_DONE = auto()
    STOP_REFUSED = auto()
    RESUME_SENT = auto()
    RESUME_DONE = auto()
    NEW_SESSION = auto()
    RELEASED = auto()  # its status says that no stop holds it
    CUT_OFF = auto()  # the server would not hear of a restart, or of a move
    MOVES = auto()  # after its time to brake
    STANDS = auto()


_S, _E = StopState, StopEvent
_ASKED = _S.UNCONFIRMED, _S.REFUSED, _S.CONFIRMED, _S.RESTARTED
_HELD = _S.CONFIRMED, _S.RESTARTED
# An event that has no row for the state changes nothing.
ROWS: tuple[tuple[tuple[StopState, ...], StopEvent, StopState], ...] = (
    ((_S.NONE, _S.RESUMING), _E.STOP_SENT, _S.UNCONFIRMED),
    (_ASKED, _E.STOP_DONE, _S.CONFIRMED),
    (_ASKED, _E.STOP_REFUSED, _S.REFUSED),
    ((_S.CONFIRMED,), _E.NEW_SESSION, _S.RESTARTED),
    ((_S.CONFIRMED,), _E.RELEASED, _S.UNCONFIRMED),
    (_HELD, _E.CUT_OFF, _S.UNCONFIRMED),
    ((*_ASKED, _S.RESUMING), _E.MOVES, _S.MOVING),
    ((_S.MOVING,), _E.STANDS, _S.UNCONFIRMED),
    (_HELD, _E.RESUME_SENT, _S.RESUMING),
    ((*_ASKED, _S.RESUMING, _S.MOVING), _E.RESUME_DONE, _S.NONE),
)
TRANSITIONS = transitions(*ROWS)
