"""The reference page of the fleet's own dialects, for `generate.py`."""

import inspect
from collections.abc import Iterator
from typing import Any

import msgspec

from paddock_fleet_protocol.definition import (
    ARGUMENTS,
    Ack,
    Body,
    Command,
    Event,
    Headway,
    Position,
    Presence,
    Result,
    Status,
    WayLeg,
    Zone,
)
from paddock_fleet_protocol.messages import MAX_PAYLOAD_BYTES, Packet, Stamp
from paddock_fleet_protocol.reference import SCHEMAS, STREAMS, schema_of
from paddock_fleet_protocol.v1 import V1
from paddock_fleet_protocol.v2 import topic_of

_Schema = dict[str, Any]

_HEAD = f"""\
# Fleet protocol

Generated from `paddock_fleet_protocol/definition.py`, which also drives the codec, as are the JSON
Schemas in [{SCHEMAS}/](../{SCHEMAS}).

v2.1 and v1 are Paddock's own MQTT dialects; neither is a public standard.
In both dialects a body is UTF-8 JSON of at most {MAX_PAYLOAD_BYTES // 1024} KiB, and unknown keys \
are ignored. Facility and
cart ids are 1 to 64 letters, digits, `-` and `_`; `all` is reserved. A cart connects as
`FACILITY.CART` with a clean session. A cart retains nothing, and obeys nothing that is retained.
A cart sends positions and statuses at QoS 0, and the rest at QoS 1. The server sends only a stop at
QoS 1, so that a broker keeps no other command for a cart that is away. It repeats what is not
answered.

## v2.1 envelope
"""
_V1 = """\
## v1

v1 is frozen. Its bodies are flat, and `t` names their kind. `n` is one 16-bit counter for all of a
cart's messages, `ts` is in seconds and `sp` in km/h. `hd`, `bt`, `cs` and `hl` are heading,
battery, course and hole, and `d` is the gap in metres. It has no boot id, broadcast, server beacon,
deferred answer, `proceed`, `load_map`, ways, zones or pause. `off` is the will.
"""


def lines() -> Iterator[str]:
    yield _HEAD
    yield from _table(schema_of(Position), {})
    yield "\n## v2.1 streams"
    for way, stream, body in STREAMS:
        topic = topic_of("{facility}", "{cart}", body)
        yield f"\n### {way} `{stream}`\n\n`{topic}`"
        yield from _section(body)
    yield "\n## v2.1 commands"
    for name, body in ARGUMENTS.items():
        yield f"\n### `{name}`"
        yield from _section(body)
    yield "\n## v2.1 parts"
    for title, part in (("A leg of a way", WayLeg), ("A zone", Zone)):
        yield f"\n### {title}"
        yield from _section(part)
    yield f"\n{_V1}\n```"
    yield from (f"{packet.topic:<18} {packet.payload.decode()}" for packet in _v1_samples())
    yield "```"


def _section(body: type[Body]) -> Iterator[str]:
    _, parts = msgspec.json.schema_components([body])
    yield f"\n{inspect.getdoc(body)}"
    if parts[body.__name__]["properties"]:
        yield ""
        yield from _table(parts[body.__name__], parts)


def _table(schema: _Schema, parts: dict[str, _Schema]) -> Iterator[str]:
    yield "| field | required | values | unit | computed by | meaning |"
    yield "| --- " * 6 + "|"
    for name, field in schema["properties"].items():
        required = "yes" if name in schema["required"] else ""
        about = (field.get(key, "") for key in ("x-unit", "x-computed-by", "description"))
        yield f"| `{name}` | {' | '.join((required, _values(field, parts), *about))} |"


def _values(field: _Schema, parts: dict[str, _Schema]) -> str:
    if "$ref" in field:
        return _values(parts.get(field["$ref"].rpartition("/")[2], {"type": "object"}), parts)
    if "anyOf" in field:
        return " or ".join(_values(each, parts) for each in field["anyOf"])
    if "enum" in field:
        return ", ".join(f"`{value}`" for value in field["enum"])
    if "maximum" in field:
        low = f"over {field['exclusiveMinimum']}" if "exclusiveMinimum" in field else None
        return f"{field['type']}, {low or field.get('minimum', 'up')} to {field['maximum']}"
    if "maxLength" in field:
        return f"string of {field.get('minLength', 0)} to {field['maxLength']}"
    return str(field.get("type", "any"))


def _v1_samples() -> list[Packet]:
    position = Position(37.1, 127.1, heading_deg=90, speed_mps=3, course="east", hole=3)
    ups = position, Event("BUMPER"), Ack("c1", Result.DONE), Presence(online=False)
    downs = (
        Command("c1", 41, "emergency_stop"),
        Command("c2", 42, "resume"),
        Command("c3", 43, "set_speed_reduction", {"percent": 20}),
        Command("c4", 44, "set_course", {"course": "east"}),
        Headway("ahead", 1, gap_m=12.5),
        Headway("none", 1),
    )
    stamps = [Stamp(f"m{n}", "", n, 1_798_200_000_000) for n in range(1, len(ups) + 1)]
    status = Status(battery_pct=81)
    packets = [V1().encode_up("F", "CART", *pair, status) for pair in zip(ups, stamps, strict=True)]
    packets += [V1().encode_down("F", "CART", body, stamps[0]) for body in downs]
    return [packet for packet in packets if packet]
