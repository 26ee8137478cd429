"""What Task 1 reports, and what it and perception tell each other."""

from dataclasses import dataclass

from paddock_core.arena.layout import Face
from paddock_core.arena.plan import View
from paddock_core.mission import Phase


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
