"""Stands between a dialect and the rest, so that whatever it gets wrong costs one message."""

import json
import re
from contextlib import suppress
from typing import Annotated

import msgspec

from paddock_core.errors import InputError
from paddock_fleet_protocol.claims import overlap
from paddock_fleet_protocol.definition import (
    LAST_MS,
    STREAMS,
    Body,
    Count,
    Name,
    Presence,
    Status,
    Text,
)
from paddock_fleet_protocol.dialect import Dialect
from paddock_fleet_protocol.messages import Dropped, DropReason, Packet, Stamp, Uplink

# msgspec has one exception for a wrong shape and a wrong value; only its text tells them apart.
_WRONG_SHAPE = re.compile(r"Object missing|Expected `[^`]*`, got |Invalid value .* at `\$\.t`")
_UNREADABLE = msgspec.DecodeError, json.JSONDecodeError, UnicodeDecodeError, RecursionError
_MAX_DETAIL = 200


class _Header(msgspec.Struct):
    msg_id: Name | None
    boot_id: Name | None
    seq: Count | None
    ts_ms: Annotated[int, msgspec.Meta(ge=0, le=LAST_MS)] | None
    note: Text | None


def check_uplink(message: Uplink) -> None:
    """Making a value checks nothing, and one that the database refuses would hold up all rows."""
    msgspec.convert(message, _Header, from_attributes=True)
    for body in (message.data, message.status or Status()):
        if msgspec.convert(msgspec.to_builtins(body), type(body)) != body:
            raise TypeError(f"a field of {body} has the wrong type")
    if None in (message.msg_id, message.seq) and type(message.data) is not Presence:
        raise TypeError("a message needs a msg_id and a seq, which tell it from a repeat")


def encode(
    dialect: Dialect,
    facility: str,
    cart: str,
    data: Body,
    stamp: Stamp,
    status: Status | None = None,
) -> Packet | Dropped | None:
    """In the direction that `data` travels. None if the dialect cannot say it."""
    try:
        if type(data) in STREAMS:
            packet, own = (
                dialect.encode_up(facility, cart, data, stamp, status),
                dialect.uplink_topics,
            )
        else:
            packet, own = dialect.encode_down(facility, cart, data, stamp), dialect.downlink_topics
        if packet is not None and not dialect.traits.self_checked:
            # A broker ends the connection over a bad packet, and the other carts' stops are on it.
            if re.search("[+#\0]", packet.topic) or not overlap(
                own(facility, cart), [packet.topic]
            ):
                raise ValueError(f"{packet.topic} is not a topic of {cart}")
            if type(packet.payload) is not bytes or packet.qos not in (0, 1):
                raise TypeError("a packet's payload must be bytes, and its QoS 0 or 1")
    except Exception as error:
        return fault(dialect, error, facility, cart)
    return packet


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
