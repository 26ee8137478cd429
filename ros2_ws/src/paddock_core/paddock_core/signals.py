"""What the car's devices report, and what they are told."""

from dataclasses import dataclass
from enum import Enum

from paddock_core.geometry import Pose


@dataclass(frozen=True, slots=True)
class Velocity:
    speed_mps: float = 0.0
    yaw_rate_rps: float = 0.0


@dataclass(frozen=True, slots=True)
class StampedPose:
    stamp_s: float
    pose: Pose


@dataclass(frozen=True, slots=True)
class Odometry:
    """The pose in the `odom` frame, which drifts but never jumps."""

    stamp_s: float
    pose: Pose
    velocity: Velocity


@dataclass(frozen=True, slots=True)
class Transforms:
    """One message on `/tf`. A transform that it does not hold is None."""

    stamp_s: float
    map_to_odom: Pose | None
    odom_to_base: Pose | None


@dataclass(frozen=True, slots=True, kw_only=True)
class StampedPath:
    stamp_s: float
    poses: tuple[Pose, ...]


@dataclass(frozen=True, slots=True)
class Range:
    """`distance_m` is None for no echo, which is neither contact nor proof of a clear way."""

    stamp_s: float
    distance_m: float | None


class Side(Enum):
    LEFT = "left"
    RIGHT = "right"


@dataclass(frozen=True, slots=True)
class Edge:
    """A side sensor met a face, or lost it, with the rear axle at (x, y) on the map."""

    stamp_s: float
    side: Side
    x: float
    y: float
    met_face: bool


@dataclass(frozen=True, slots=True)
class Battery:
    stamp_s: float
    voltage_v: float | None


@dataclass(frozen=True, slots=True)
class Health:
    ok: bool
    reason: str = ""


class Condition(Enum):
    """The level of a diagnostic, numbered as in REP 107."""

    OK = 0
    WARN = 1
    ERROR = 2
    STALE = 3


@dataclass(frozen=True, slots=True)
class KeyValue:
    key: str
    value: str


@dataclass(frozen=True, slots=True)
class Diagnostic:
    """It has the fields of ROS's `DiagnosticStatus`."""

    level: Condition
    name: str
    message: str
    hardware_id: str
    values: tuple[KeyValue, ...]


@dataclass(frozen=True, slots=True)
class Diagnostics:
    stamp_s: float
    statuses: tuple[Diagnostic, ...]


@dataclass(frozen=True, slots=True)
class SerialLink:
    """The UART's health, and counts since the bridge started."""

    ok: bool
    reason: str
    reboots: int
    watchdog_stops: int
    bad_lines: int


@dataclass(frozen=True, slots=True)
class Stop:
    """An emergency stop. The fleet lifts `fleet`, `comms` and `place`; any other is local."""

    source: str
    reason: str

    @property
    def local(self) -> bool:
        return self.source not in ("fleet", "comms", "place")


@dataclass(frozen=True, slots=True)
class Stops:
    """The emergency stops that are latched now."""

    latched: tuple[Stop, ...] = ()

    def describe(self) -> str:
        return "; ".join(f"{stop.source}: {stop.reason}" for stop in self.latched)


class Level(Enum):
    """Severity, numbered as in ROS."""

    DEBUG = 10
    INFO = 20
    WARN = 30
    ERROR = 40
    FATAL = 50


@dataclass(frozen=True, slots=True)
class LogLine:
    stamp_s: float
    level: Level
    source: str
    text: str
