"""The values that the rules produce and the database keeps."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Protocol

from msgspec import Struct

from paddock_fleet_protocol.definition import Position

Args = dict[str, Any]

# The author of what the server sends or closes by itself. No person can have this name.
SERVER = "(server)"
# Of a cart's words in an alarm or a command. The traffic has them whole.
KEPT_OF_TEXT = 2000


class Now(Struct, frozen=True, gc=False):
    """One moment on both of the server's clocks: timeouts use `s`, history uses `wall_ms`."""

    s: float
    wall_ms: int


class State(StrEnum):
    WITHHELD = "withheld"
    UNSUPPORTED = "unsupported"
    PUBLISH_FAILED = "publish_failed"
    SENT = "sent"
    DEFERRED = "deferred"
    DONE = "done"
    REFUSED = "refused"
    TIMEOUT = "timeout"
    SUPERSEDED = "superseded"


class AlarmKind(StrEnum):
    OFFLINE = "offline"
    LOW_BATTERY = "low_battery"
    EVENT = "event"
    SHORT_HEADWAY = "short_headway"
    OFF_COURSE = "off_course"
    SKEW = "skew"
    COMMAND_TIMEOUT = "command_timeout"
    RECONNECTING = "reconnecting"
    FLOODING = "flooding"
    STOP_REFUSED = "stop_refused"
    MOVING_UNDER_STOP = "moving_under_stop"
    TOO_FAST = "too_fast"
    STUCK = "stuck"
    STOPPED_BY_PLAYERS = "stopped_by_players"
    ONCOMING = "oncoming"
    IN_CLOSED_ZONE = "in_closed_zone"
    BEHIND_PACE = "behind_pace"
    ROUND_HELD = "round_held"
    ROUND_FAILED = "round_failed"


class RoundState(StrEnum):
    SCHEDULED = "scheduled"
    CHARGING = "charging"  # or on the way to the charger, before its first course
    PLAYING = "playing"
    RETURNING = "returning"
    COMPLETED = "completed"
    CANCELLED = "cancelled"
    FAILED = "failed"


class ZoneKind(StrEnum):
    SLOW = "slow"
    CLOSED = "closed"


class LastReport(Struct, frozen=True):
    """What a cart had said when it went offline. `position_ms` is by the server's clock."""

    position: Position | None
    position_ms: int
    course: str | None = None
    reported: dict[str, object] = {}
    parked: bool = False


@dataclass(frozen=True, slots=True)
class CartRecord:
    """What outlives a restart. `wanted` maps the name of a setting's command to its arguments."""

    facility: str
    id: str
    dialect: str | None = None
    stopped: bool = False
    wanted: dict[str, Args] = field(default_factory=dict)
    retired: bool = False
    stop_state: str = "none"  # a `StopState`; with `stopped`, none stands for `unconfirmed`
    last_report: dict[str, Any] | None = None
    memory: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class CommandRecord:
    """A broadcast has one record for cart `all` and one for each cart, all with the same id."""

    facility: str
    id: str
    cart: str
    name: str
    args: Args
    seq: int
    state: State
    reason: str | None
    issued_by: str
    issued_ms: int
    updated_ms: int


@dataclass(frozen=True, slots=True)
class AlarmRecord:
    facility: str
    id: str
    cart: str
    kind: AlarmKind
    subject: str
    severity: str
    text: str
    opened_ms: int
    closed_ms: int | None = None
    acknowledged_ms: int | None = None
    acknowledged_by: str | None = None
    times: int = 1


@dataclass(frozen=True, slots=True)
class Publication:
    """Which map is in use. It is committed together with the carts' wish for it."""

    facility: str
    id: str
    version: int
    published_ms: int


@dataclass(frozen=True, slots=True)
class Numbering:
    """The `seq` of a facility's latest repeat, which has no record of its own."""

    facility: str
    seq: int
    id: str = ""


@dataclass(frozen=True, slots=True)
class FacilityMemory:
    """What the dialects' adapters store about a facility."""

    facility: str
    memory: dict[str, Any]
    id: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class RoundRecord:
    """One cart's round. Those of one request share `group_id`, and leave `interval_s` apart."""

    facility: str
    id: str
    cart: str
    courses: list[str]
    start_ms: int
    interval_s: float
    group_id: str
    group_start_ms: int  # when the first of them is to leave
    state: RoundState = RoundState.SCHEDULED
    reason: str | None = None
    issued_by: str
    issued_ms: int
    hole_s: float  # the pace
    started_ms: int | None = None
    ended_ms: int | None = None
    distance_m: float = 0.0
    charge_pct: float | None = None  # used


@dataclass(frozen=True, slots=True, kw_only=True)
class ZoneRecord:
    facility: str
    id: str
    kind: ZoneKind
    name: str
    polygon: list[list[float]]  # each corner's longitude and latitude, as in GeoJSON
    limit_kmh: float | None
    until_ms: int
    created_by: str
    created_ms: int
    ended_ms: int | None = None
    ended_by: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class HoleRecord:
    """A hole that a cart has driven from end to end."""

    facility: str
    id: str
    cart: str
    round_id: str | None
    course: str
    hole: int
    entered_ms: int
    left_ms: int


@dataclass(frozen=True, slots=True, kw_only=True)
class UsageRecord:
    """Of one cart in the quarter of an hour from `from_ms`, which lies in one day of every zone.

    After a restart a quarter has two, which add up.
    """

    facility: str
    id: str
    cart: str
    from_ms: int
    distance_m: float = 0.0
    used_pct: float = 0.0
    charged_pct: float = 0.0


class Record(Protocol):
    """What the backlog keeps for the database, such as each of the above."""

    @property
    def facility(self) -> str: ...

    @property
    def id(self) -> str: ...


@dataclass(frozen=True, slots=True)
class Saved:
    """A facility as the last run left it: its carts, unfinished commands and open alarms."""

    command_seq: int = 0
    carts: list[CartRecord] = field(default_factory=list)
    commands: list[CommandRecord] = field(default_factory=list)
    alarms: list[AlarmRecord] = field(default_factory=list)
    heard: frozenset[int] = frozenset()  # `hash((cart, payload))` of the messages last stored
    memory: dict[str, Any] = field(default_factory=dict)
    published: dict[int, str] = field(default_factory=dict)  # each such version's SHA-256
    track_ends: dict[str, LastReport] = field(default_factory=dict)  # by cart
    rounds: list[RoundRecord] = field(default_factory=list)  # these two have not ended
    zones: list[ZoneRecord] = field(default_factory=list)


# The rows of the hot path are bare tuples, in the order of these columns.
TRAFFIC_COLUMNS = (
    "facility", "cart", "direction", "topic", "payload", "retained", "server_ms", "cart_ms",
    "reason", "detail",
)  # fmt: skip
TrafficRow = tuple[
    str | None, str | None, str, str, bytes, bool, int, int | None, str | None, str | None
]
POSITION_COLUMNS = (
    "facility", "cart", "cart_ms", "server_ms", "lat", "lon", "heading_deg", "speed_mps", "course",
    "hole",
)  # fmt: skip
PositionRow = tuple[
    str, str, int, int, float, float, float | None, float | None, str | None, int | None
]
