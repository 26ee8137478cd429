"""What the motion controller is asked, and what it answers."""

from dataclasses import dataclass
from enum import Enum

from paddock_core.path import DrivePath


class MotionStatus(Enum):
    SUCCEEDED = "SUCCEEDED"
    CANCELLED = "CANCELLED"
    INVALID = "INVALID"
    BUSY = "BUSY"
    BUSY_LOCAL = "BUSY_LOCAL"
    ESTOP = "ESTOP"
    OFF_PATH = "OFF_PATH"
    OBSTACLE = "OBSTACLE"
    STALLED = "STALLED"
    STALE_POSE = "STALE_POSE"
    STALE_SENSORS = "STALE_SENSORS"
    ABORTED = "ABORTED"


@dataclass(frozen=True, slots=True)
class PathGoal:
    path: DrivePath


@dataclass(frozen=True, slots=True)
class MotionResult:
    status: MotionStatus
    detail: str = ""


@dataclass(frozen=True, slots=True)
class MotionProgress:
    remaining_m: float
    off_path_m: float


@dataclass(frozen=True, slots=True)
class PathFeedback:
    progress: MotionProgress


@dataclass(frozen=True, slots=True)
class MoveCommand:
    """`FC` or `BC` with centimetres; `FL`, `FR`, `BL` or `BR` with degrees."""

    command: str
    value: float


@dataclass(frozen=True, slots=True)
class Moves:
    commands: tuple[MoveCommand, ...]


@dataclass(frozen=True, slots=True)
class MovesResult:
    success: bool
    status: str
