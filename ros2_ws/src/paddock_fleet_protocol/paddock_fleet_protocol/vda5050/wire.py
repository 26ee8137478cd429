"""The fields of a vehicle's messages that Paddock reads. All others are ignored."""

import math
from datetime import UTC, datetime
from typing import Annotated, Literal

from msgspec import Meta, Struct

from paddock_fleet_protocol.definition import LAST_MS, LONGEST_NAME, Count, Name, Text

Metres = Annotated[float, Meta(ge=-1e6, le=1e6)]
Rate = Annotated[float, Meta(ge=-70, le=70)]
Radians = Annotated[float, Meta(ge=-1e3, le=1e3)]
Timestamp = Annotated[str, Meta(max_length=64)] | float
# As seconds this is the year 5138, and as milliseconds 1973.
_MILLISECONDS_FROM = 1e11
FIRST_VERSION = "2.0.0"  # until a vehicle has named its own
AUTOMATIC_MODES = ("AUTOMATIC", "SEMIAUTOMATIC")
# The list of instant actions is `actions` since 2.0, but some vehicles kept the key of 1.1.
ACTIONS_KEY, OLD_ACTIONS_KEY = "actions", "instantActions"
# An action that is tried again under the other key says so in its id.
ID_ENDINGS = {ACTIONS_KEY: "-v2", OLD_ACTIONS_KEY: "-v1"}

Subject = Literal["order", "action"]
# As the standard, InOrbit's connector and libVDA5050++ spell them.
_REFERENCE_KEYS = {
    "order": ("orderId", "order_id", "order.orderId"),
    "action": ("actionId", "action_id", "action.actionId"),
}


class Part(Struct, frozen=True, rename="camel", kw_only=True, gc=False):
    """Its fields are in camel case on the wire. One that is missing or unreadable is None."""


class AgvPosition(Part, frozen=True):
    x: Metres
    y: Metres
    map_id: Annotated[Text, Meta(max_length=256)]
    position_initialized: bool
    theta: Radians | None = None


class Velocity(Part, frozen=True):
    vx: Rate | None = None
    vy: Rate | None = None


class NodeState(Part, frozen=True):
    sequence_id: int | None = None


class ActionState(Part, frozen=True):
    action_id: str = ""
    action_type: str | None = None
    action_status: str | None = None
    result_description: Text | None = None

    @property
    def ended(self) -> bool:
        return self.action_status in ("FINISHED", "FAILED")


class Reference(Part, frozen=True):
    reference_key: str = ""
    reference_value: str | float = ""


class Error(Part, frozen=True):
    error_type: Text = ""
    error_level: str | None = None
    error_description: Text | None = None
    error_references: tuple[Reference, ...] | None = None

    def refers_to(self, subject: Subject) -> str | None:
        keys = _REFERENCE_KEYS[subject]
        found = (each for each in self.error_references or () if each.reference_key in keys)
        return next((str(each.reference_value) for each in found), None)


class Battery(Part, frozen=True):
    battery_charge: Annotated[float, Meta(ge=0, le=100)] | None = None


class Safety(Part, frozen=True):
    e_stop: Name | None = None
    field_violation: bool | None = None


class Message(Part, frozen=True):
    """Isaac's client leaves `version` empty in its states, and `headerId` at 0."""

    header_id: Count | None = None
    timestamp: Timestamp | None = None
    version: Annotated[Text, Meta(max_length=LONGEST_NAME)] | None = None


class Connection(Message, frozen=True, kw_only=True):
    connection_state: Literal["ONLINE", "OFFLINE", "CONNECTIONBROKEN"]

    @property
    def online(self) -> bool:
        return self.connection_state == "ONLINE"


class Visualization(Message, frozen=True):
    agv_position: AgvPosition | None = None
    velocity: Velocity | None = None

    @property
    def place(self) -> AgvPosition | None:
        place = self.agv_position
        return place if place is not None and place.position_initialized else None

    @property
    def speed_mps(self) -> float | None:
        if self.velocity is None or self.velocity.vx is None:
            return None
        return math.hypot(self.velocity.vx, self.velocity.vy or 0.0)


class State(Visualization, frozen=True):
    order_id: str | None = None
    order_update_id: int | None = None
    last_node_sequence_id: int | None = None
    node_states: tuple[NodeState, ...] | None = None
    action_states: tuple[ActionState, ...] = ()
    errors: tuple[Error, ...] | None = None
    driving: bool | None = None
    paused: bool | None = None
    operating_mode: Name | None = None
    battery_state: Battery = Battery()
    safety_state: Safety = Safety()

    @property
    def e_stop(self) -> str | None:
        """The kind of its own emergency stop, if that is active."""
        kind = self.safety_state.e_stop
        return None if kind is None or kind.upper() == "NONE" else kind

    @property
    def halted(self) -> bool:
        return bool(self.paused or self.e_stop)

    @property
    def moves(self) -> bool | None:
        """None if it does not say."""
        if self.driving is None and (speed_mps := self.speed_mps) is not None:
            return speed_mps > 0
        return self.driving

    @property
    def cancellation_id(self) -> str:
        """How the ids begin with which the server cancels this order."""
        return f"{(self.order_id or '')[:32]}-c"

    @property
    def cancellations(self) -> list[ActionState]:
        start = self.cancellation_id
        return [each for each in self.action_states if each.action_id.startswith(start)]

    @property
    def idle(self) -> bool:
        """Whether it is known to have nowhere to go. Isaac's client keeps cancelled nodes."""
        if not self.node_states:
            return self.node_states is not None
        return self.moves is False and any(
            each.action_status == "FINISHED" for each in self.cancellations
        )

    def action(self, action_id: str) -> ActionState | None:
        """The latest, because a vehicle may run a repeated id again."""
        ids = _tries_of(action_id)
        return next((a for a in reversed(self.action_states) if a.action_id in ids), None)

    def objection(self, subject: Subject, name: str) -> str | None:
        """What the vehicle says against the order or action with that id."""
        ids = _tries_of(name)
        found = (error for error in self.errors or () if error.refers_to(subject) in ids)
        return next((each.error_description or each.error_type or "error" for each in found), None)


def _tries_of(action_id: str) -> tuple[str, ...]:
    return action_id, *(action_id + ending for ending in ID_ENDINGS.values())


UP: dict[str, type[Message]] = {
    "state": State,
    "visualization": Visualization,
    "connection": Connection,
    "factsheet": Message,  # only its header is read
}
DOWN = ("order", "instantActions")


def read_timestamp(stamp: str | float) -> int:
    """In ms since 1970, or a ValueError. The standard's times are UTC, so one with no zone is."""
    if isinstance(stamp, str):
        moment = datetime.fromisoformat(stamp.strip().upper())
        ms = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 1000
    else:
        ms = stamp if stamp >= _MILLISECONDS_FROM else stamp * 1000
    if not 0 <= ms <= LAST_MS:
        raise ValueError("it is not within 1970 to 9999")
    return round(ms)


def write_timestamp(ms: int) -> str:
    moment = datetime.fromtimestamp(ms / 1000, UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
