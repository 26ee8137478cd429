"""Reads a vehicle's message field by field, so that one bad value hides no emergency stop."""

import json
from functools import cache
from inspect import isclass
from types import UnionType
from typing import Any, get_args, get_origin

import msgspec

from paddock_fleet_protocol.vda5050 import wire

_DECODERS = {name: msgspec.json.Decoder(kind) for name, kind in wire.UP.items()}
_fields = cache(msgspec.structs.fields)
_MOST_NAMED = 5
_MOST_ITEMS = 2000  # of the lists that have a bad one; past it, such a list is unknown as a whole


def read_message(topic: str, payload: bytes) -> tuple[wire.Message, list[str]]:
    """The message of that last topic level, and the first fields that are taken as unknown."""
    reader = _Reader()
    try:
        message = _DECODERS[topic].decode(payload)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        try:
            # Not msgspec: Python's encoder, which ROS bridges use, writes an unknown as NaN.
            message = reader.read(json.loads(payload.decode(errors="replace")), wire.UP[topic], "")
        except (ValueError, RecursionError, msgspec.ValidationError):
            raise error from None
    if isinstance(message, wire.State) and _says_nothing(message):
        raise msgspec.DecodeError(
            "a state needs keys such as `orderId`, `driving` and `safetyState`"
        )
    return message, list(reader.unread)[:_MOST_NAMED]


def _says_nothing(state: wire.State) -> bool:
    said = state.order_id, state.driving, state.paused, state.safety_state.e_stop, state.place
    return all(each is None for each in said)


class _Reader:
    def __init__(self) -> None:
        self.unread: dict[str, None] = {}
        self._items_left = _MOST_ITEMS

    def read(self, value: object, kind: Any, path: str) -> Any:
        """Without the parts that do not fit. It fails if a part that is required does not."""
        try:
            return msgspec.convert(value, kind)
        except msgspec.ValidationError:
            kind = get_args(kind)[0] if isinstance(kind, UnionType) else kind
            if isinstance(value, dict) and isclass(kind) and issubclass(kind, wire.Part):
                return self._part(value, kind, path)
            if not isinstance(value, list) or get_origin(kind) is not tuple:
                raise
            if len(value) > self._items_left:
                raise
        self._items_left -= len(value)
        items = (each if isinstance(each, dict) else {} for each in value)
        return tuple(self.read(each, get_args(kind)[0], path) for each in items)

    def _part(self, value: dict[str, Any], kind: type[wire.Part], path: str) -> wire.Part:
        found = {}
        for field in _fields(kind):
            name = f"{path}.{field.encode_name}".removeprefix(".")
            try:
                if field.required or field.encode_name in value:
                    found[field.name] = self.read(value.get(field.encode_name), field.type, name)
            except msgspec.ValidationError:
                if field.required:
                    raise
                self.unread[name] = None
        return kind(**found)
