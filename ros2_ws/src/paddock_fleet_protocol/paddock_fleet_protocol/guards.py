"""Stands between a dialect and the rest, so that whatever it gets wrong costs one message."""

import json
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Annotated, TypeVar

import msgspec

from paddock_core.errors import InputError
from paddock_fleet_protocol.claims import overlap
from paddock_fleet_protocol.definition import (
    LAST_MS,
    STREAMS,
    Body,
    Command,
    Count,
    Name,
    Presence,
    Status,
    Text,
)
from paddock_fleet_protocol.dialect import Dialect
from paddock_fleet_protocol.messages import (
    MAX_PAYLOAD_BYTES,
    Dropped,
    DropReason,
    Packet,
    Stamp,
    Uplink,
)

# msgspec has one exception for a wrong shape and a wrong value; only its text tells them apart.
_WRONG_SHAPE = re.compile(r"Object missing|Expected `[^`]*`, got |Invalid value .* at `\$\.t`")
_UNREADABLE = msgspec.DecodeError, json.JSONDecodeError, UnicodeDecodeError, RecursionError
_NOT_IN_A_TOPIC = re.compile(r"[+#\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_MAX_DETAIL = 200
_Body = TypeVar("_Body", bound=Body)


class _Header(msgspec.Struct):
    msg_id: Name | None
    boot_id: Name | None
    seq: Count | None
    ts_ms: Annotated[int, msgspec.Meta(ge=0, le=LAST_MS)] | None
    note: Text | None


def checked(body: _Body, kinds: Collection[type[Body]]) -> _Body:
    """Making a value checks nothing, so it is made again as if it came off the wire."""
    if type(body) not in kinds:
        raise TypeError(f"{body} is none of {', '.join(kind.__name__ for kind in kinds)}")
    plain = msgspec.to_builtins(body)
    msgspec.json.encode(plain)  # no lone surrogate
    return msgspec.convert(plain, type(body))


def check_uplink(message: Uplink) -> None:
    """A value that the database refuses would hold up all rows."""
    msgspec.json.encode(msgspec.convert(message, _Header, from_attributes=True))
    message.data = checked(message.data, STREAMS)
    message.status = message.status and checked(message.status, [Status])
    if None in (message.msg_id, message.seq) and type(message.data) is not Presence:
        raise TypeError("a message needs a msg_id and a seq, which tell it from a repeat")


def encode(
    dialect: Dialect, facility: str, cart: str, data: Body, stamp: Stamp, status: Status | None
) -> Packet | Dropped | None:
    """In the direction that `data` travels. None if the dialect cannot say it."""
    up = type(data) in STREAMS
    try:
        if up:
            packet = dialect.encode_up(facility, cart, data, stamp, status)
        else:
            packet = dialect.encode_down(facility, cart, data, stamp)
        if packet is not None and not dialect.traits.self_checked:
            own = dialect.uplink_topics if up else dialect.downlink_topics
            _check_packet(packet, own(facility, cart))
        elif packet is None and type(data) is Command and data.name in dialect.traits.commands:
            raise TypeError(f"it has {data.name} among its commands, but wrote no packet")
    except Exception as error:
        return fault(dialect, error, facility, cart)
    return packet


def _check_packet(packet: Packet, own: Sequence[str]) -> None:
    """A broker ends the connection over a bad one, and the other carts' stops are on that."""
    if _NOT_IN_A_TOPIC.search(packet.topic) or not overlap(own, [packet.topic]):
        raise ValueError(f"{packet.topic} is not this cart's topic")
    fits = type(packet.payload) is bytes and len(packet.payload) <= MAX_PAYLOAD_BYTES
    if not fits or packet.qos not in (0, 1):
        raise ValueError(f"a packet has at most {MAX_PAYLOAD_BYTES} bytes, and QoS 0 or 1")


def fault(dialect: Dialect, error: Exception, *sender: str) -> Dropped:
    detail = f"the dialect {dialect.name} failed: {error!r}"
    return Dropped(DropReason.DIALECT_ERROR, detail[:_MAX_DETAIL], *sender)


def refusal(dialect: Dialect, error: Exception, payload: bytes, *sender: str) -> Dropped:
    """What it means that a decoder has raised this."""
    reason, detail = DropReason.INVALID, str(error)
    if isinstance(error, msgspec.ValidationError):
        reason = DropReason.MALFORMED if _WRONG_SHAPE.match(detail) else reason
    elif isinstance(error, _UNREADABLE):
        if constants := _not_finite(payload):
            detail = f"{constants[0]} is not a finite number"
        else:
            reason = DropReason.MALFORMED
    elif not isinstance(error, InputError):
        return fault(dialect, error, *sender)
    return Dropped(reason, detail.encode(errors="replace").decode()[:_MAX_DETAIL], *sender)


def _not_finite(payload: bytes) -> list[str]:
    """Each NaN or Infinity in a body that is JSON but for those, as many encoders write it."""
    if b"NaN" in payload or b"Infinity" in payload:
        with suppress(ValueError, RecursionError):
            found: list[str] = []
            json.loads(payload, parse_constant=found.append)
            return found
    return []
