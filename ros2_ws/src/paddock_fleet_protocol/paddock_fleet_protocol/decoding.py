"""Decodes JSON with msgspec, and names the reason when that fails."""

import json
import re
from typing import TypeVar

import msgspec

from paddock_fleet_protocol.messages import MAX_PAYLOAD_BYTES, Dropped, DropReason

Value = TypeVar("Value")

# msgspec has one exception for a wrong shape and a wrong value; only its text tells them apart.
_WRONG_SHAPE = re.compile(r"Object missing|Expected `[^`]*`, got |Invalid value .* at `\$\.t`")
_MAX_DETAIL = 200


def decode(
    decoder: msgspec.json.Decoder[Value], payload: bytes, facility: str, cart: str
) -> Value | Dropped:
    if len(payload) > MAX_PAYLOAD_BYTES:
        detail = f"{len(payload)} bytes, and the limit is {MAX_PAYLOAD_BYTES}"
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
    found: list[str] = []
    try:
        json.loads(payload, parse_constant=found.append)
    except (ValueError, RecursionError):
        return None
    return found[0] if found else None
