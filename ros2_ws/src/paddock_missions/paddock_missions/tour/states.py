"""A tour's table of transitions."""

from enum import Enum, auto


class Step(Enum):
    """Each value is what `/route/state` says, before the place's name."""

    WAITING = "waiting for"
    DRIVING = "driving to"
    SERVING = "serving"
    CHARGING = "charging at"
    BACKING_OFF = "backing off on the way to"
    FALLING_BACK = "falling back from"


class Event(Enum):
    NEXT = auto()
    CLEARED = auto()
    REFUSED = auto()
    AT_STOP = auto()
    AT_CHARGER = auto()
    DISPLACED = auto()
    IN_THE_WAY = auto()
    OUT_OF_THE_WAY = auto()
    GIVE_UP = auto()


STANDING = (Step.SERVING, Step.CHARGING)
TRANSITIONS: dict[tuple[Step, Event], Step] = {
    **{(step, Event.NEXT): Step.WAITING for step in Step},
    (Step.WAITING, Event.CLEARED): Step.DRIVING,
    (Step.WAITING, Event.IN_THE_WAY): Step.BACKING_OFF,
    (Step.WAITING, Event.GIVE_UP): Step.FALLING_BACK,
    (Step.DRIVING, Event.REFUSED): Step.WAITING,
    (Step.DRIVING, Event.AT_STOP): Step.SERVING,
    (Step.DRIVING, Event.AT_CHARGER): Step.CHARGING,
    (Step.DRIVING, Event.IN_THE_WAY): Step.BACKING_OFF,
    (Step.DRIVING, Event.GIVE_UP): Step.FALLING_BACK,
    (Step.SERVING, Event.DISPLACED): Step.WAITING,
    (Step.CHARGING, Event.DISPLACED): Step.WAITING,
    (Step.BACKING_OFF, Event.OUT_OF_THE_WAY): Step.WAITING,
}
