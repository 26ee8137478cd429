"""Reads a vehicle's message field by field, so that one bad value hides no emergency stop."""

import json
from functools import cache
from inspect import isclass
from types import UnionType
from typing import Any, get_args, get_origin

import msgspec
from msgspec.structs import FieldInfo

from paddock_fleet_protocol.decoding import decode
from paddock_fleet_protocol.messages import MAX_PAYLOAD_BYTES, Dropped, DropReason
from paddock_fleet_protocol.vda5050 import wire

# A state lists every instant action since the last order: this is room for 9,000 of them.
MAX_STATE_BYTES = 2**20
_DECODERS = {name: msgspec.json.Decoder(kind) for name, kind in wire.UP.items()}
_MOST_NAMED = 5
_MOST_ITEMS = 1000  # of a list with a bad one; a longer list is unknown as a whole


def read_message(
    topic: str, payload: bytes, facility: str, cart: str
) -> tuple[wire.Message, list[str]] | Dropped:
    """The message of that last topic level, and the first fields that are taken as unknown."""
    max_bytes = MAX_STATE_BYTES if topic == "state" else MAX_PAYLOAD_BYTES
    message = decode(_DECODERS[topic], payload, facility, cart, max_bytes)
    if not isinstance(message, Dropped):
        return message, []
    if message.reason is DropReason.TOO_LARGE:
        return message
    unread: dict[str, None] = {}
    try:
        # Not msgspec: Python's encoder, which ROS bridges use, writes an unknown battery as NaN.
        body = _readable(json.loads(payload.decode(errors="replace")), wire.UP[topic], "", unread)
    except (ValueError, RecursionError, msgspec.ValidationError):
        return message
    return body, list(unread)[:_MOST_NAMED]


def _readable(value: object, kind: Any, path: str, unread: dict[str, None]) -> Any:
    """Without the parts that do not fit. It fails if a part that is required does not."""
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError:
        option = get_args(kind)[0] if isinstance(kind, UnionType) else kind
        if isinstance(value, list) and get_origin(option) is tuple and len(value) <= _MOST_ITEMS:
            items = (each if isinstance(each, dict) else {} for each in value)
            return tuple(_readable(each, get_args(option)[0], path, unread) for each in items)
        if isinstance(value, dict) and isclass(option) and issubclass(option, wire.Part):
            return _part(value, option, path, unread)
        raise


def _part(value: dict[str, Any], kind: type[wire.Part], path: str, unread: dict[str, None]) -> Any:
    found = {}
    for field in _fields(kind):
        name = f"{path}.{field.encode_name}".removeprefix(".")
        try:
            if field.required or field.encode_name in value:
                found[field.name] = _readable(
                    value.get(field.encode_name), field.type, name, unread
                )
        except msgspec.ValidationError:
            if field.required:
                raise
            unread[name] = None
    return kind(**found)


@cache
def _fields(kind: type[wire.Part]) -> tuple[FieldInfo, ...]:
    return msgspec.structs.fields(kind)
