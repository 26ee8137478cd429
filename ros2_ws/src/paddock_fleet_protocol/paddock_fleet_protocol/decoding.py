"""Decodes JSON with msgspec, and names the reason when that fails."""

import json
import re
from collections.abc import Callable
from typing import TypeVar

import msgspec

from paddock_fleet_protocol.messages import (
    LONGEST_PACKET_BYTES,
    MAX_PAYLOAD_BYTES,
    Dropped,
    DropReason,
)

Value = TypeVar("Value")

# msgspec has one exception for a wrong shape and a wrong value; only its text tells them apart.
_WRONG_SHAPE = re.compile(r"Object missing|Expected `[^`]*`, got |Invalid value .* at `\$\.t`")
_MAX_DETAIL = 200
_LONGEST_REMEMBERED_TOPIC, _REMEMBERED_TOPICS = 200, 2**16


class Remembered(dict[str, Value]):
    """What `read` makes of each topic. A cart may make up any number of them, 64 KiB long."""

    def __init__(self, read: Callable[[str], Value]) -> None:
        self._read = read

    def __missing__(self, topic: str) -> Value:
        meaning = self._read(topic)
        if len(topic) <= _LONGEST_REMEMBERED_TOPIC:
            if len(self) >= _REMEMBERED_TOPICS:
                self.clear()
            self[topic] = meaning
        return meaning


def decode(
    decoder: msgspec.json.Decoder[Value],
    payload: bytes,
    facility: str,
    cart: str,
    max_bytes: int = MAX_PAYLOAD_BYTES,
) -> Value | Dropped:
    if len(payload) > max_bytes:
        cut = " or more" if len(payload) >= LONGEST_PACKET_BYTES - 2**17 else ""
        detail = f"{len(payload)} bytes{cut}, and the limit is {max_bytes}"
        return Dropped(DropReason.TOO_LARGE, detail, facility, cart)
    try:
        return decoder.decode(payload)
    except msgspec.ValidationError as error:
        detail = str(error)
        reason = DropReason.MALFORMED if _WRONG_SHAPE.match(detail) else DropReason.INVALID
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        reason, detail = DropReason.MALFORMED, str(error)
        if constant := _not_finite(payload):
            reason, detail = DropReason.INVALID, f"{constant} is not a finite number"
    return Dropped(reason, detail[:_MAX_DETAIL], facility, cart)


def _not_finite(payload: bytes) -> str | None:
    """The NaN or Infinity in a body that is JSON but for that, as many encoders write it."""
    if b"NaN" not in payload and b"Infinity" not in payload:
        return None
    found: list[str] = []
    try:
        json.loads(payload, parse_constant=found.append)
    except (ValueError, RecursionError):
        return None
    return found[0] if found else None
