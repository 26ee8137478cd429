"""What a mission and the floor layer tell each other about shared stops and chargers."""

from dataclasses import dataclass
from enum import Enum

from paddock_core.geometry import Point, Pose

_ORIGIN = Pose()


@dataclass(frozen=True, slots=True)
class FloorPlace:
    """A stop or a charger. `resource` is its name on the wire, such as `punkt:eg/buero 2`."""

    resource: str
    x: float
    y: float

    @property
    def point(self) -> Point:
        return self.x, self.y


@dataclass(frozen=True, slots=True)
class FloorLayout:
    """Every place of the map, also those off the own tour: a ring may pass through any."""

    map: str = ""
    places: tuple[FloorPlace, ...] = ()
    tolerance_m: float = 0.0


@dataclass(frozen=True, slots=True)
class FloorWish:
    """Where a robot is, and what it wants: nothing, one stop, or any one of several chargers.

    A new `errand` number makes a new claim, at the back of the queue.
    """

    errand: int = 0
    resources: tuple[str, ...] = ()
    standing: bool = False
    pose: Pose = _ORIGIN
    lost: bool = False


class ClaimPhase(Enum):
    NONE = ""
    REGISTERED = "angemeldet"
    UNDER_WAY = "unterwegs"
    OCCUPYING = "besetzt"


class Access(Enum):
    """The four answers to a claim."""

    OCCUPIED = "besetzt"
    OUTRANKED = "nachrang"
    TOO_CLOSE = "zu-nah"
    FREE = "frei"


class Advice(Enum):
    IDLE = "IDLE"
    GO = "GO"
    WAIT = "WAIT"
    STEP_ASIDE = "STEP_ASIDE"
    GIVE_WAY = "GIVE_WAY"
    FALL_BACK = "FALL_BACK"


@dataclass(frozen=True, slots=True)
class FloorAnswer:
    """What to do about one errand. `blocker` is the serial number behind `cause`."""

    errand: int = 0
    advice: Advice = Advice.IDLE
    resource: str = ""
    cause: Access = Access.FREE
    blocker: str = ""


@dataclass(frozen=True, slots=True)
class FloorDevice:
    """A device as it was last heard. `pose` means nothing while it is `lost`."""

    serial: str
    map: str = ""
    pose: Pose = _ORIGIN
    lost: bool = True
    resource: str = ""
    phase: ClaimPhase = ClaimPhase.NONE
    since_ms: int = 0
    priority: int = 0
    version: str = ""
    silent_s: float = 0.0
    cause: Access = Access.FREE
    blocker: str = ""


@dataclass(frozen=True, slots=True)
class FloorDrops:
    reason: str
    count: int


@dataclass(frozen=True, slots=True)
class FloorStatus:
    """The floor as one device sees it. Of the key it tells only whether one is set."""

    own: FloorDevice
    peers: tuple[FloorDevice, ...] = ()
    master: str = ""
    group: str = ""
    key_set: bool = False
    clearance_m: float = 0.0
    waited_s: float = 0.0
    dropped: tuple[FloorDrops, ...] = ()
    alarms: tuple[str, ...] = ()
