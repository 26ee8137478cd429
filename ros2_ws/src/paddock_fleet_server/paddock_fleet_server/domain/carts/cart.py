"""What the server knows of one cart, with the age of each thing that it has heard."""

import math
from collections import deque
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Any

import msgspec

from paddock_core.site.geodesy import LocalFrame
from paddock_fleet_protocol.definition import Event, Feature, Headway, Position
from paddock_fleet_protocol.dialect import Dialect
from paddock_fleet_server.domain.carts.activity import Activity
from paddock_fleet_server.domain.carts.followed_way import FollowedWay
from paddock_fleet_server.domain.carts.session import Session
from paddock_fleet_server.domain.carts.stop_states import StopState
from paddock_fleet_server.domain.limits import Limits
from paddock_fleet_server.domain.records import Args, CartRecord, CommandRecord, LastReport, Now

_FLAPPING_WILLS = 4  # within a minute
_SAME_PLACE_M = 3.0
_NO_STOP = StopState.NONE
# In a cart's `memory`: it drives with no course, as on a tour or by hand.
ROAMS = "roams"


@dataclass(eq=False, slots=True)
class TrackedCommand:
    """A command on its way. `session` is the cart's session in which it last went out.

    A `repeat` is the server's own. It has no row among the commands, only its messages.
    """

    record: CommandRecord
    repeat: bool = False
    sent_at_s: float = 0.0
    retries: int = 0
    session: int = 0
    place: Position | None = None  # where the cart was when it went out


@dataclass(eq=False, slots=True)
class Cart:
    facility: str
    limits: Limits
    _keep: Callable[[CartRecord], None]
    id: str
    dialect: Dialect | None = None
    retired: bool = False

    # Owned by the server.
    wanted: dict[str, Args] = field(default_factory=dict)
    commands: dict[str, TrackedCommand] = field(default_factory=dict)  # the latest of each name
    given: dict[str, TrackedCommand] = field(default_factory=dict)  # the same without the repeats
    memory: dict[str, Any] = field(default_factory=dict)  # stored, for adapters and the like
    waiting: bool = False  # some command is withheld
    let_go_at_s: float = -math.inf  # when a command that may set it off last went out
    way: FollowedWay | None = None
    leave: tuple[int, int] | None = None  # its session and `stops_sent` at a person's last word

    # Its stop, which only `Stops` changes.
    stop_state: StopState = _NO_STOP
    stops_sent: int = 0
    stop_number: int = 0  # of the last that somebody gave it, among those of its facility
    must_stand_from_s: float = -math.inf
    asked_again_at_s: float = -math.inf
    rest: tuple[Position, float] | None = None  # where it was, and when, if it gives no speed
    in_motion: bool = False  # it is known to move by other means than its speed

    # Heard from the cart.
    session: Session = field(init=False)
    online: bool = False
    cut_off: bool = False  # it floods, so it is not heard
    in_step: bool = False  # it has been sent its settings since it could last have lost them
    connection_id: str | None = None
    heard_at_s: float | None = None
    wills_at_s: deque[float] = field(default_factory=lambda: deque(maxlen=_FLAPPING_WILLS))
    position: Position | None = None
    position_at_s: float = -math.inf
    position_session: int = -1
    course: str | None = None
    reported: dict[str, object] = field(default_factory=dict)
    applied: dict[str, Args] = field(default_factory=dict)  # answered `done` in this session
    barred: dict[str, str] = field(default_factory=dict)  # commands that it cannot take, and why
    skew_ms: int | None = None
    warning: tuple[Event, Position | None] | None = None  # its last, and where it was then
    last_report: LastReport | None = None

    # Judged by the server.
    stations_m: dict[str, float] = field(default_factory=dict)  # on each course that it is near
    headway: Headway | None = None
    activity: Activity | None = None
    has_plans: bool = False  # it has a round or a way before it
    on_course_at_s: float = -math.inf  # when it last had one
    drove_course_at_s: float = -math.inf  # when it last moved on one

    def __post_init__(self) -> None:
        self.session = Session(self.limits)

    @property
    def stopped(self) -> bool:
        """Whether a stop is in force, whatever the cart has made of it."""
        return self.stop_state is not _NO_STOP

    @property
    def halted(self) -> bool:
        """Whether a stop of any source holds it, by its own account."""
        return self.online and self.reported.get("stopped") is True

    @property
    def features(self) -> Collection[str] | None:
        features = self.reported.get("features")
        return features if isinstance(features, tuple | list) else None

    def has(self, feature: Feature) -> bool:
        return self.dialect is not None and self.dialect.has(feature, self.features)

    def give_leave(self) -> None:
        """A person has told it to go. That holds until its next stop or restart."""
        if not self.stopped:
            self.leave = self.session.number, self.stops_sent

    @property
    def lacks_leave(self) -> bool:
        """Of a vehicle that the server steers. Other carts latch a stop of their own."""
        steered = self.dialect is not None and self.dialect.traits.driven_by_server
        return steered and self.leave != (self.session.number, self.stops_sent)

    @property
    def held(self) -> bool:
        """Whether only a person can let it go."""
        return self.stopped or self.halted or bool(self.barred)

    def save(self) -> None:
        self._keep(self.record())

    def record(self) -> CartRecord:
        dialect = self.dialect.name if self.dialect else None
        return CartRecord(
            self.facility, self.id, dialect, self.stopped, dict(self.wanted), self.retired,
            self.stop_state, msgspec.to_builtins(self.last_report), dict(self.memory),
        )  # fmt: skip

    def remember(self, now: Now, parked: bool = False) -> None:
        """Store what it last said."""
        heard_ms = now.wall_ms - round(1000 * (now.s - self.position_at_s)) if self.position else 0
        reported = dict(self.reported)
        self.last_report = LastReport(self.position, heard_ms, self.course, reported, parked)
        self.save()

    def recall(self, report: LastReport, now: Now) -> None:
        self.last_report, self.course, self.reported = report, report.course, dict(report.reported)
        if report.position is not None:
            age_s = max((now.wall_ms - report.position_ms) / 1000, 0.0)
            self.position, self.position_at_s = report.position, now.s - age_s

    def position_within(self, age_s: float, now_s: float) -> Position | None:
        return self.position if now_s - self.position_at_s <= age_s else None

    def fresh_position(self, now_s: float) -> Position | None:
        return self.position_within(self.limits.position_fresh_s, now_s)

    def speed_mps(self, now_s: float) -> float | None:
        position = self.fresh_position(now_s)
        return position.speed_mps if position and self.online else None

    def moves(self, now_s: float) -> bool:
        """Whether it is known to move. False is no proof that it stands."""
        fast = (self.speed_mps(now_s) or 0.0) > self.limits.standstill_mps
        return fast or (self.in_motion and self.online)

    def stands_still(self, now_s: float) -> bool:
        """An unknown or stale speed counts as moving, as does one from before a restart."""
        position = self.position_within(self.limits.speed_fresh_s, now_s)
        return (
            position is not None
            and self.position_session == self.session.number
            and position.speed_mps is not None
            and position.speed_mps <= self.limits.standstill_mps
        )

    def is_at(self, place: Position | None) -> bool:
        here = self.position
        return here is not None and place is not None and apart_m(here, place) <= _SAME_PLACE_M

    def parked(self, now_s: float) -> bool:
        """Whether it has said that it is at rest, and nothing has let it go since."""
        if self.stop_state in (StopState.CONFIRMED, StopState.RESTARTED):
            return True
        if not self.online:
            return self.last_report is not None and self.last_report.parked
        return self._is_held_back(now_s) and self._heard_since_let_go()

    def leaves_parked(self, at_course_end: bool) -> bool:
        """The same as it goes offline, when it is also enough that it had nowhere to drive."""
        last_s = self.heard_at_s or 0.0
        idle = (
            self.course is None
            and self.way is None
            and self.stands_still(last_s)
            and not self.memory.get(ROAMS)
        )
        # A course may end where it starts.
        finished = at_course_end and self.drove_course_at_s >= self.let_go_at_s
        return (idle or finished or self._is_held_back(last_s)) and self._heard_since_let_go()

    def _is_held_back(self, now_s: float) -> bool:
        """By a stop of its own, or by a mode in which it takes no order."""
        return (self.halted or bool(self.barred)) and not self.moves(now_s)

    def _heard_since_let_go(self) -> bool:
        return (self.heard_at_s or 0.0) - self.let_go_at_s > self.limits.command_timeout_s


def apart_m(one: Position, other: Position) -> float:
    return math.hypot(*LocalFrame(one.lat, one.lon).to_local(other.lat, other.lon))
