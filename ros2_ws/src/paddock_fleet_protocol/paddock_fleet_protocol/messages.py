"""The canonical form of what crosses the broker, whatever the dialect."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Any

import msgspec
from msgspec import Struct

from paddock_core.errors import InputError, naming
from paddock_fleet_protocol.definition import ARGUMENTS, Body, Status

MAX_PAYLOAD_BYTES = 64 * 1024
# A link cuts a longer packet here: MQTT allows 256 MiB, and so may somebody else's broker.
LONGEST_PACKET_BYTES = 2 * 2**20


class Packet(Struct, frozen=True, gc=False):
    """What to publish. Paddock retains nothing."""

    topic: str
    payload: bytes
    qos: int


class Stamp(Struct, frozen=True, gc=False):
    """What a sender puts on each message; `Stamper` makes them."""

    msg_id: str
    boot_id: str
    seq: int
    ts_ms: int


class Stamper:
    """Numbers one sender's messages. `boot_id` must be new with each start of the sender."""

    def __init__(self, boot_id: str) -> None:
        self.boot_id = boot_id
        self._seq = 0

    def next(self, ts_ms: int) -> Stamp:
        self._seq += 1
        return Stamp(f"{self.boot_id}-{self._seq:x}", self.boot_id, self._seq, ts_ms)


class Uplink(Struct, gc=False):
    """A valid message from a cart. What its dialect does not carry is None.

    `data` is a Position, Status, Event, Ack or Presence of `definition`. `status` is what a dialect
    says about the cart beside it (v1 reports its battery with its position). `ts_ms` is by the
    cart's clock. It is not frozen, because `Dialects` fills in the sender, and a copy is slow.
    """

    data: Body
    msg_id: str | None = None
    boot_id: str | None = None
    seq: int | None = None
    ts_ms: int | None = None
    status: Status | None = None
    note: str | None = None  # for the traffic, such as which fields could not be read
    native: Any = None  # for the dialect's adapter
    stream: str = ""  # within which `seq` rises; by default that of `data` in `definition.UP`
    dialect: str = ""
    facility: str = ""
    cart: str = ""


class Downlink(Struct, frozen=True, gc=False):
    """A valid message from a server: a body of `definition.DOWN`. `cart` may be `all`."""

    facility: str
    cart: str
    data: Body


class DropReason(StrEnum):
    MALFORMED = "malformed"  # no JSON, a missing field, a wrong type, or an unknown topic
    INVALID = "invalid"  # out of range, or not finite
    TOO_LARGE = "too_large"
    DIALECT_ERROR = "dialect_error"  # a fault in the dialect's code, and not in the message


class Dropped(Struct, frozen=True, gc=False):
    """A message that cannot be used, with as much of its sender as the topic tells."""

    reason: DropReason
    detail: str
    facility: str | None = None
    cart: str | None = None


def parse_arguments(name: str, args: Mapping[str, object]) -> Body:
    """A command's arguments as their type in `definition.ARGUMENTS`, or an InputError.

    `msgspec.to_builtins` turns the result back into `Command.args`.
    """
    if name not in ARGUMENTS:
        raise InputError(f"there is no command {name!r}; there are {', '.join(ARGUMENTS)}")
    with naming(f"the arguments of {name}", msgspec.ValidationError):
        return msgspec.convert(args, ARGUMENTS[name])
