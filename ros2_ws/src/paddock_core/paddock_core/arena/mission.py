"""What a mission reports, and what it asks of perception."""

from dataclasses import dataclass
from enum import Enum

from paddock_core.arena.layout import Face
from paddock_core.arena.plan import View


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


@dataclass(frozen=True, slots=True)
class Task1State:
    """`leg` counts from 1. `detail` says why the mission waits, or why it failed."""

    phase: Phase
    run: int = 0
    leg: int = 0
    legs: int = 0
    view: View | None = None
    remaining_m: float = 0.0
    detail: str = ""


@dataclass(frozen=True, slots=True)
class Target:
    """A confirmed symbol. `photo` is the annotated file, or empty if it could not be saved."""

    run: int
    obstacle: int
    symbol: int
    confidence: float
    face: Face
    photo: str


@dataclass(frozen=True, slots=True)
class Miss:
    """An obstacle that the mission has given up."""

    run: int
    obstacle: int
    reason: str


@dataclass(frozen=True, slots=True)
class ObservationRequest:
    """Read the face of `view`, or nothing if it is None. `look` tells the requests apart."""

    run: int
    look: int
    view: View | None
    enlarge: bool = False


@dataclass(frozen=True, slots=True)
class Observation:
    run: int
    look: int
    symbol: int
    confidence: float
    raw_jpeg: bytes
    annotated_jpeg: bytes


@dataclass(frozen=True, slots=True)
class FrameVerdict:
    """Why one frame did or did not vote. `symbol` is 0 where nothing lay on the face."""

    stamp_s: float
    obstacle: int
    voted: bool
    reason: str
    symbol: int = 0
    confidence: float = 0.0


@dataclass(frozen=True, slots=True)
class Sighting:
    """A card on a known face, as the camera saw it: to the left, and along the optical axis."""

    stamp_s: float
    obstacle: int
    face: Face
    bearing_rad: float
    depth_m: float


@dataclass(frozen=True, slots=True)
class Photo:
    stamp_s: float
    jpeg: bytes
