"""The states of a Task 2 run, and its table of transitions."""

from enum import Enum, auto

from paddock_core.arena.task2 import Step
from paddock_core.state_machine import transitions


class State(Enum):
    """In a `RECOVER` state the car stands for a moment, and then plans that step again."""

    OFF = auto()
    ARROW_1 = auto()
    ARROW_2 = auto()
    TO_SWEEP = auto()
    SWEEPING = auto()
    SWEPT = auto()  # it stands until the way home is planned
    ROUND = auto()
    PARK = auto()
    RECOVER_ARROW_1 = auto()
    RECOVER_ARROW_2 = auto()
    RECOVER_SWEEP = auto()
    RECOVER_ROUND = auto()
    RECOVER_PARK = auto()


class Event(Enum):
    START = auto()
    ARROW_READ = auto()
    NO_BULLSEYE = auto()
    ARRIVED = auto()
    EDGE_FOUND = auto()
    EDGE_MISSED = auto()
    ROUTE_READY = auto()
    SETBACK = auto()  # a drive failed, or the car is not in the carpark
    REPLAN = auto()
    RETRY_PARKING = auto()
    END = auto()


STEPS = {
    **dict.fromkeys([State.ARROW_1, State.RECOVER_ARROW_1], Step.ARROW_1),
    **dict.fromkeys([State.ARROW_2, State.RECOVER_ARROW_2], Step.ARROW_2),
    **dict.fromkeys([State.TO_SWEEP, State.SWEEPING, State.SWEPT, State.RECOVER_SWEEP], Step.SWEEP),
    **dict.fromkeys([State.ROUND, State.RECOVER_ROUND], Step.ROUND),
    **dict.fromkeys([State.PARK, State.RECOVER_PARK], Step.PARK),
}
"""What `/task2/state` says in each state of a run."""

TEXTS = {
    Step.ARROW_1: "reading arrow 1",
    Step.ARROW_2: "passing obstacle 1 and reading arrow 2",
    Step.SWEEP: "measuring obstacle 2 with the side sensor",
    Step.ROUND: "going round obstacle 2 and home",
    Step.PARK: "parking",
}

TRANSITIONS = transitions(
    ([State.OFF], Event.START, State.ARROW_1),
    ([State.ARROW_1], Event.ARROW_READ, State.ARROW_2),
    ([State.ARROW_2], Event.NO_BULLSEYE, State.TO_SWEEP),
    ([State.TO_SWEEP], Event.ARRIVED, State.SWEEPING),
    ([State.SWEEPING], Event.EDGE_FOUND, State.SWEPT),
    ([State.SWEEPING], Event.EDGE_MISSED, State.TO_SWEEP),
    ([State.ARROW_2, State.SWEPT, State.ROUND], Event.ROUTE_READY, State.ROUND),
    ([State.ROUND], Event.ARRIVED, State.PARK),
    # Failure and recovery. A recovery that has been tried too often ends the run.
    ([State.ARROW_1], Event.SETBACK, State.RECOVER_ARROW_1),
    ([State.ARROW_2], Event.SETBACK, State.RECOVER_ARROW_2),
    ([State.TO_SWEEP, State.SWEEPING], Event.SETBACK, State.RECOVER_SWEEP),
    ([State.ROUND], Event.SETBACK, State.RECOVER_ROUND),
    ([State.PARK], Event.SETBACK, State.RECOVER_PARK),
    ([State.RECOVER_ARROW_1], Event.REPLAN, State.ARROW_1),
    ([State.RECOVER_ARROW_2], Event.REPLAN, State.ARROW_2),
    ([State.RECOVER_SWEEP], Event.REPLAN, State.TO_SWEEP),
    ([State.RECOVER_ROUND], Event.REPLAN, State.ROUND),
    ([State.RECOVER_PARK], Event.REPLAN, State.PARK),
    ([State.RECOVER_ROUND, State.RECOVER_PARK], Event.RETRY_PARKING, State.PARK),
    (STEPS, Event.END, State.OFF),
)
