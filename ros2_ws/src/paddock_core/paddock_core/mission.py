"""What every mission against the clock reports."""

from dataclasses import dataclass
from enum import Enum


class Outcome(Enum):
    COMPLETE = "complete"
    TIMEOUT = "timeout"
    ESTOP = "estop"
    FAILED = "failed"


@dataclass(frozen=True, slots=True)
class RunResult:
    run: int
    outcome: Outcome
    reason: str
    time_s: float


class Phase(Enum):
    WAITING = "WAITING"
    IDLE = "IDLE"
    PLANNING = "PLANNING"
    DRIVING = "DRIVING"
    LOOKING = "LOOKING"
    SAVING = "SAVING"
    DONE = "DONE"
    FAILED = "FAILED"

    @property
    def running(self) -> bool:
        return self in (Phase.PLANNING, Phase.DRIVING, Phase.LOOKING, Phase.SAVING)


@dataclass(frozen=True, slots=True)
class MissionState:
    """Of a mission from another package. `detail` says why it waits, or how it ended."""

    mission: str
    phase: Phase
    run: int = 0
    detail: str = ""
