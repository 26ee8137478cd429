"""The table of a command's life. Nothing but the cart's own answer leads to `done`.

A command is drafted as `publish_failed`, which is what it stays if the server dies on the spot.
"""

from enum import StrEnum, auto

from paddock_core.state_machine import transitions
from paddock_fleet_protocol.definition import CommandName
from paddock_fleet_server.domain.records import CommandRecord, State

STOP = CommandName.EMERGENCY_STOP
UNSENT = (State.WITHHELD, State.PUBLISH_FAILED)
OPEN = (*UNSENT, State.SENT, State.DEFERRED)
ANSWERABLE = (State.SENT, State.DEFERRED, State.TIMEOUT)


class CommandEvent(StrEnum):
    PUBLISHED = auto()
    PUBLISH_FAILED = auto()
    WITHHELD = auto()
    UNSUPPORTED = auto()
    REJECTED = auto()  # by the server, in the cart's stead
    SUPERSEDED = auto()
    DONE = auto()  # this and the next two are the cart's answers
    DEFERRED = auto()
    REFUSED = auto()
    REPEAT_DUE = auto()
    EXPIRED = auto()
    SERVER_RESTARTED = auto()  # and it may have gone out


_S, _E = State, CommandEvent
# An event that has no row for the state changes nothing.
ROWS: tuple[tuple[tuple[State, ...], CommandEvent, State], ...] = (
    (OPEN, _E.PUBLISHED, _S.SENT),
    (OPEN, _E.PUBLISH_FAILED, _S.PUBLISH_FAILED),
    (OPEN, _E.WITHHELD, _S.WITHHELD),
    (OPEN, _E.UNSUPPORTED, _S.UNSUPPORTED),
    (OPEN, _E.REJECTED, _S.REFUSED),
    (OPEN, _E.SUPERSEDED, _S.SUPERSEDED),
    ((*OPEN, _S.TIMEOUT), _E.DONE, _S.DONE),
    ((*OPEN, _S.TIMEOUT), _E.DEFERRED, _S.DEFERRED),
    ((*OPEN, _S.TIMEOUT), _E.REFUSED, _S.REFUSED),
    ((_S.SENT,), _E.REPEAT_DUE, _S.SENT),
    ((_S.SENT,), _E.EXPIRED, _S.TIMEOUT),
    ((_S.SENT, _S.PUBLISH_FAILED), _E.SERVER_RESTARTED, _S.TIMEOUT),
)
# A stop is also tried until it leaves. To defer it holds no cart, so that counts as no answer.
STOP_ROWS: tuple[tuple[tuple[State, ...], CommandEvent, State], ...] = (
    ((_S.PUBLISH_FAILED,), _E.REPEAT_DUE, _S.PUBLISH_FAILED),
    ((_S.DEFERRED,), _E.REPEAT_DUE, _S.DEFERRED),
    ((_S.DEFERRED,), _E.EXPIRED, _S.TIMEOUT),
)
_OF_OTHERS, _OF_A_STOP = transitions(*ROWS), transitions(*ROWS, *STOP_ROWS)


def state_after(command: CommandRecord, event: CommandEvent) -> State | None:
    return (_OF_A_STOP if command.name == STOP else _OF_OTHERS).get((command.state, event))
