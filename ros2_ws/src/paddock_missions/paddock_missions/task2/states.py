"""Task 2's table of transitions."""

from enum import Enum, auto

from paddock_core.arena.task2 import Step


class Event(Enum):
    START = auto()
    ARROW_READ = auto()
    NO_BULLSEYE = auto()
    MEASURED = auto()
    ARRIVED = auto()
    RETRY = auto()


TRANSITIONS: dict[tuple[Step, Event], Step] = {
    (Step.NONE, Event.START): Step.ARROW_1,
    (Step.ARROW_1, Event.ARROW_READ): Step.ARROW_2,
    (Step.ARROW_2, Event.MEASURED): Step.ROUND,
    (Step.ARROW_2, Event.NO_BULLSEYE): Step.SWEEP,
    (Step.SWEEP, Event.MEASURED): Step.ROUND,
    (Step.ROUND, Event.ARRIVED): Step.PARK,
    (Step.ROUND, Event.RETRY): Step.PARK,
    (Step.PARK, Event.RETRY): Step.PARK,
}

TEXTS = {
    Step.ARROW_1: "reading arrow 1",
    Step.ARROW_2: "passing obstacle 1 and reading arrow 2",
    Step.SWEEP: "measuring obstacle 2 with the side sensor",
    Step.ROUND: "going round obstacle 2 and home",
    Step.PARK: "parking",
}
