"""The states of a tour, and its table of transitions."""

from enum import Enum, auto

from paddock_core.state_machine import transitions


class State(Enum):
    WAITING = auto()
    DRIVING = auto()
    SERVING = auto()
    CHARGING = auto()
    BACKING_OFF = auto()
    LETTING_PASS = auto()
    FALLING_BACK = auto()


class Event(Enum):
    NEXT = auto()
    CLEARED = auto()
    AT_STOP = auto()
    AT_CHARGER = auto()
    CHARGE_ROSE = auto()
    REFUSED = auto()
    DISPLACED = auto()
    IN_THE_WAY = auto()
    OUT_OF_THE_WAY = auto()
    WAITED = auto()
    GIVE_UP = auto()


TEXTS = {
    State.WAITING: "waiting for",
    State.DRIVING: "driving to",
    State.SERVING: "serving",
    State.CHARGING: "charging at",
    State.BACKING_OFF: "backing off on the way to",
    State.LETTING_PASS: "backing off on the way to",
    State.FALLING_BACK: "falling back from",
}
"""What `/route/state` says, before the place's name."""

STANDING = (State.SERVING, State.CHARGING)
# A stop, or an input that is stale, holds the robot in whatever state it is in.
TRANSITIONS = transitions(
    (State, Event.NEXT, State.WAITING),
    ([State.WAITING], Event.CLEARED, State.DRIVING),
    ([State.DRIVING], Event.AT_STOP, State.SERVING),
    ([State.DRIVING], Event.AT_CHARGER, State.CHARGING),
    ([State.CHARGING], Event.CHARGE_ROSE, State.CHARGING),
    # Failure and recovery.
    ([State.DRIVING], Event.REFUSED, State.WAITING),
    (STANDING, Event.DISPLACED, State.WAITING),
    ([State.WAITING, State.DRIVING], Event.IN_THE_WAY, State.BACKING_OFF),
    ([State.BACKING_OFF], Event.OUT_OF_THE_WAY, State.LETTING_PASS),
    ([State.LETTING_PASS], Event.WAITED, State.WAITING),
    ([State.WAITING, State.DRIVING], Event.GIVE_UP, State.FALLING_BACK),
)
