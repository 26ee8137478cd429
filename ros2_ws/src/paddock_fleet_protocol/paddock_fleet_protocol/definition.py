"""The one definition of v2.1, whose `data` bodies are also every dialect's canonical values.

The codec, the JSON Schemas and the reference page are all read from this file. After an edit,
run `scripts/run python docs/generate.py`.
"""

from datetime import datetime
from enum import StrEnum
from typing import Annotated, Any, Generic, Literal, TypeVar

from msgspec import Meta, Struct


def about(meaning: str, unit: str = "", by: str = "cart") -> Meta:
    """A field's meaning, its unit, and who computes it."""
    return Meta(description=meaning, extra_json_schema={"x-unit": unit, "x-computed-by": by})


LAST_MS = 253_402_300_799_999  # the end of the year 9999
_NO_NUL = r"^[^\u0000]*$"  # PostgreSQL cannot store it
LONGEST_NAME = 128
Name = Annotated[str, Meta(min_length=1, max_length=LONGEST_NAME, pattern=_NO_NUL)]
Text = Annotated[str, Meta(pattern=_NO_NUL)]
Count = Annotated[int, Meta(ge=0, le=2**53)]
Ordinal = Annotated[int, Meta(ge=0, le=2**31 - 1)]
Percent = Annotated[float, Meta(ge=0, le=100)]
Latitude = Annotated[float, Meta(ge=-90, le=90)]
Longitude = Annotated[float, Meta(ge=-180, le=180)]
Compass = Annotated[float, Meta(ge=0, le=360)]
Speed = Annotated[float, Meta(ge=0, le=100)]
Gap = Annotated[float, Meta(ge=0, le=1_000_000)]
Period = Annotated[float, Meta(gt=0, le=3600)]
Moment = Annotated[float, Meta(ge=0, le=LAST_MS)] | Annotated[datetime, Meta(tz=True)]
Version = Ordinal | Name
Station = Annotated[float, Meta(ge=0, le=10_000_000)]
MAX_WAY_LEGS, MAX_ZONES, MAX_CORNERS = 256, 32, 64
Ring = Annotated[tuple[tuple[Latitude, Longitude], ...], Meta(min_length=3, max_length=MAX_CORNERS)]


class Severity(StrEnum):
    INFO = "info"
    WARNING = "warning"
    CRITICAL = "critical"


class Result(StrEnum):
    DONE = "done"
    DEFERRED = "deferred"
    REFUSED = "refused"


class CommandName(StrEnum):
    EMERGENCY_STOP = "emergency_stop"
    RESUME = "resume"
    PROCEED = "proceed"
    SET_SPEED_REDUCTION = "set_speed_reduction"
    SET_COURSE = "set_course"
    LOAD_MAP = "load_map"
    SET_WAY = "set_way"
    PAUSE = "pause"
    GO_ON = "go_on"


class Feature(StrEnum):
    """What a cart need not have. It is sent only what it names in its status."""

    WAYS = "ways"
    ZONES = "zones"
    PAUSE = "pause"


class Doing(StrEnum):
    IDLE = "idle"
    DRIVING = "driving"
    WAITING = "waiting"  # at the end of a waiting zone
    PAUSED = "paused"
    QUEUEING = "queueing"  # behind another cart
    BLOCKED = "blocked"  # by something that is not known to be a cart
    AT_END = "at_end"
    CLOSED_ROAD = "closed_road"
    HELD = "held"  # by something that may pass, such as a poor fix
    STUCK = "stuck"  # it has given up
    SUSPENDED = "suspended"  # until a resume


class Body(Struct, frozen=True, omit_defaults=True, gc=False):
    """Unknown keys are ignored, and a field that is left out is unknown."""


class Position(Body, frozen=True):
    """Where the cart is. A cart whose fix is stale or poor sends none."""

    lat: Annotated[Latitude, about("WGS 84 latitude of the rear axle", "°")]
    lon: Annotated[Longitude, about("WGS 84 longitude of the rear axle", "°")]
    heading_deg: Annotated[Compass | None, about("Clockwise from north", "°")] = None
    speed_mps: Annotated[Speed | None, about("Over ground; missing is not zero", "m/s")] = None
    course: Annotated[Name | None, about("The course that the cart follows")] = None
    hole: Annotated[Ordinal | None, about("The number of the hole that it is in")] = None


class Status(Body, frozen=True):
    """What the cart is set to, and its battery."""

    battery_pct: Annotated[Percent | None, about("Charge left", "%")] = None
    stopped: Annotated[bool | None, about("Whether a stop of any source holds the cart")] = None
    map_version: Annotated[Version | None, about("The map that it carries")] = None
    course: Annotated[Name | None, about("The course that it follows")] = None
    speed_reduction_pct: Annotated[Percent | None, about("The reduction in force", "%")] = None
    in_waiting_zone: Annotated[bool | None, about("Whether it would take a `proceed` here")] = None
    # Not the enums: a server must be able to read a cart that is newer than itself.
    features: Annotated[
        Annotated[tuple[Name, ...], Meta(max_length=32)] | None,
        about("Which it has of " + ", ".join(f"`{each}`" for each in Feature)),
    ] = None
    doing: Annotated[Name | None, about(", ".join(f"`{each}`" for each in Doing))] = None
    way_id: Annotated[Name | None, about("The way that it has; `course` is then its leg's")] = None
    way_leg: Annotated[Ordinal | None, about("The leg that it is on, from 0")] = None
    way_m: Annotated[Station | None, about("How far along the way it is", "m")] = None
    paused: Annotated[bool | None, about("Whether a `pause` is in force")] = None
    zones_seq: Annotated[Count | None, about("The set of zones that it obeys")] = None
    road_reopened: Annotated[
        bool | None, about("With `closed_road`, whether it would take a `proceed`")
    ] = None
    charging: Annotated[bool | None, about("At a charger, whether its charge rises")] = None


class Event(Body, frozen=True):
    """Something that happened on the cart."""

    code: Annotated[Name, about("What happened, such as `BUMPER`")]
    severity: Annotated[Severity, about("How much it matters")] = Severity.WARNING
    text: Annotated[Text | None, about("The same for a person")] = None


class Ack(Body, frozen=True):
    """The answer to a command. `deferred` is followed by a second answer."""

    command_id: Annotated[Name, about("The command that is answered", by="server")]
    result: Annotated[Result, about("What the cart did with it")]
    reason: Annotated[Text | None, about("Why it was deferred or refused")] = None


class Presence(Body, frozen=True):
    """Sent on connecting, and left with the broker as the will."""

    online: Annotated[bool, about("False in the will")]
    connection_id: Annotated[Name | None, about("New with each connection")] = None


class Command(Body, frozen=True, omit_defaults=False):
    """An order to one cart. Only `emergency_stop` may go to `all`."""

    command_id: Annotated[Name, about("The same when it is sent again", by="server")]
    command_seq: Annotated[Count, about("Rises, also across restarts", by="server")]
    # Not the enum: a cart must be able to answer a command that it does not know.
    name: Annotated[Name, about("One of the commands below", by="server")]
    args: Annotated[dict[str, Any] | None, about("That command's arguments", by="server")] = {}


class Headway(Body, frozen=True):
    """The next cart ahead. It is information, never an order."""

    verdict: Annotated[Literal["ahead", "none"], about("Whether there is one", by="server")]
    period_s: Annotated[Period, about("Time until the next verdict", "s", "server")]
    leader: Annotated[Name | None, about("Its id, with `ahead`", by="server")] = None
    gap_m: Annotated[Gap | None, about("Along the course, with `ahead`", "m", "server")] = None
    leader_speed_mps: Annotated[Speed | None, about("Its speed, if known", "m/s", "server")] = None
    merge_m: Annotated[
        Gap | None,
        about("To the join, if the leader is on another road and `gap_m` nearer it", "m", "server"),
    ] = None


class Zone(Body, frozen=True):
    """An area that is slow or closed for a time."""

    zone_id: Annotated[Name, about("The same for as long as the zone lasts", by="server")]
    kind: Annotated[Literal["slow", "closed"], about("What it asks", by="operator")]
    ring: Annotated[Ring, about("Its corners, each latitude and longitude", "°", "operator")]
    left_s: Annotated[
        Annotated[float, Meta(ge=0, le=1e9)], about("From sending until it ends", "s", "server")
    ]
    limit_mps: Annotated[
        Annotated[float, Meta(gt=0, le=100)] | None, about("Needed with `slow`", "m/s", "operator")
    ] = None

    def __post_init__(self) -> None:
        if self.kind == "slow" and self.limit_mps is None:
            raise ValueError("a slow zone needs `limit_mps`")


class Zones(Body, frozen=True, omit_defaults=False):
    """All temporary zones, for a cart with `zones`. It is repeated until the status names it."""

    zones_seq: Annotated[Count, about("Rises with each change, also across restarts", by="server")]
    zones: Annotated[
        tuple[Zone, ...],
        Meta(max_length=MAX_ZONES),
        about("Those left out have ended", by="server"),
    ] = ()


class ServerAlive(Body, frozen=True):
    """Sent to `all` every 2 s."""

    instance: Annotated[Name, about("New with each start of the server", by="server")]


class EmergencyStop(Body, frozen=True):
    """Stop at once, and stay stopped until `resume`."""


class Resume(Body, frozen=True):
    """Clear the fleet's stop and a loss of comms or of the cart's place, but no local stop."""

    boot_id: Annotated[Name | None, about("The cart's boot that is meant", by="server")] = None


class Proceed(Body, frozen=True):
    """Leave the waiting zone that the cart is in, or go on from a road that was closed."""


class SetSpeedReduction(Body, frozen=True):
    """Drive slower. The cart applies it, at standstill: 20 at 10 km/h gives 8."""

    percent: Annotated[Percent, about("Taken off every speed limit", "%", "operator")]


class SetCourse(Body, frozen=True):
    """Follow another course, from the next hole boundary or standstill.

    The course that is in force changes nothing: to drive it again, set null first.
    """

    course: Annotated[Name | None, about("Its name; null ends the round", by="operator")]


class LoadMap(Body, frozen=True):
    """Fetch a map and carry it, from the next hole boundary or standstill."""

    version: Annotated[Version, about("Reported back as `map_version`", by="server")]
    sha256: Annotated[
        str, Meta(pattern="^[0-9a-fA-F]{64}$"), about("Of the bytes at `url`", by="server")
    ]
    url: Annotated[Text, about("On the cart's own server; fetched with its token", by="server")]


class WayLeg(Body, frozen=True):
    """A stretch of one course. It begins within 1 m of where the last leg ends."""

    course: Annotated[Name, about("Its name", by="server")]
    from_m: Annotated[Station, about("From the course's start", "m", "server")]
    to_m: Annotated[Station, about("On a loop it may pass the length, once", "m", "server")]
    plays: Annotated[bool, about("Whether its holes and waiting zones count", by="server")] = False


class SetWay(Body, frozen=True):
    """For a cart with `ways`: drive these legs, from the next hole boundary or standstill.

    It replaces a course, and `set_course` replaces it. The id that is in force changes nothing.
    """

    way_id: Annotated[Name | None, about("Reported back; null withdraws the way", by="server")]
    map_version: Annotated[Version | None, about("The map that it is for", by="server")] = None
    legs: Annotated[
        tuple[WayLeg, ...], Meta(max_length=MAX_WAY_LEGS), about("In driving order", by="server")
    ] = ()
    start_m: Annotated[
        Station, about("The cart joins at the first place from here where it is", "m", "server")
    ] = 0.0
    goal: Annotated[Name | None, about("What is at its end: `home`, `charger`", by="server")] = None
    halt: Annotated[bool, about("Brake gently now, so as to take it sooner", by="server")] = False

    def __post_init__(self) -> None:
        if self.way_id is not None and (self.map_version is None or not self.legs):
            raise ValueError("a way needs `map_version` and `legs`")


class Pause(Body, frozen=True):
    """For a cart with `pause`: brake gently, and stand until `go_on`. It is no stop."""


class GoOn(Body, frozen=True):
    """End a `pause`. It lifts no stop."""


Data = TypeVar("Data")


class Envelope(Struct, Generic[Data], gc=False):
    """Every body, in both directions."""

    v: Annotated[Literal["2.1"], about("The dialect", by="sender")]
    msg_id: Annotated[Name, about("Never used twice by one sender", by="sender")]
    boot_id: Annotated[Name, about("New with each start of the sender", by="sender")]
    seq: Annotated[Count, about("Rises within a boot, per stream", by="sender")]
    ts: Annotated[Moment, about("Since 1970, or ISO 8601 with an offset", "ms", "sender")]
    data: Annotated[Data, about("Depends on the stream", by="sender")]


UP: dict[str, type[Body]] = {
    "position": Position,
    "status": Status,
    "event": Event,
    "ack": Ack,
    "presence": Presence,
}
STREAMS = {body: stream for stream, body in UP.items()}
DOWN: dict[str, type[Body]] = {
    "command": Command,
    "headway": Headway,
    "server": ServerAlive,
    "zones": Zones,
}
ARGUMENTS: dict[str, type[Body]] = {
    CommandName.EMERGENCY_STOP: EmergencyStop,
    CommandName.RESUME: Resume,
    CommandName.PROCEED: Proceed,
    CommandName.SET_SPEED_REDUCTION: SetSpeedReduction,
    CommandName.SET_COURSE: SetCourse,
    CommandName.LOAD_MAP: LoadMap,
    CommandName.SET_WAY: SetWay,
    CommandName.PAUSE: Pause,
    CommandName.GO_ON: GoOn,
}
NEEDS: dict[str, Feature] = {
    CommandName.SET_WAY: Feature.WAYS,
    CommandName.PAUSE: Feature.PAUSE,
    CommandName.GO_ON: Feature.PAUSE,
}
