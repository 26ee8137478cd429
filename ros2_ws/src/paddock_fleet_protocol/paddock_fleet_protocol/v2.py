"""The v2.1 codec, which knows the envelope and takes every stream from `definition`."""

from datetime import datetime
from typing import Any

import msgspec

from paddock_core.errors import InputError
from paddock_fleet_protocol.definition import (
    ARGUMENTS,
    DOWN,
    LAST_MS,
    UP,
    Body,
    Envelope,
    Feature,
    Headway,
    Position,
    ServerAlive,
    Status,
    Zones,
)
from paddock_fleet_protocol.dialect import Dialect, Traits
from paddock_fleet_protocol.ids import BROADCAST
from paddock_fleet_protocol.messages import Packet, Stamp, Uplink

_PREFIX = "fleet/v2/"
_SUFFIXES = {body: f"up/{name}" for name, body in UP.items()}
_SUFFIXES |= {body: f"down/{name}" for name, body in DOWN.items()}
_DECODERS: dict[str, msgspec.json.Decoder[Envelope[Any]]] = {
    name: msgspec.json.Decoder(Envelope[body])  # type: ignore[valid-type]
    for name, body in (UP | DOWN).items()
}
_PERIODIC = (Position, Status, Headway, ServerAlive, Zones)  # the next one makes up for a lost one


def topic_of(facility: str, cart: str, body: type[Body]) -> str:
    return f"{_PREFIX}{facility}/{cart}/{_SUFFIXES[body]}"


class V2(Dialect):
    name = "v2.1"
    traits = Traits(
        commands=frozenset(ARGUMENTS),
        features=frozenset(Feature),
        broadcast=True,
        boot_id=True,
        server_alive=True,
        self_checked=True,
    )

    def uplink_topics(self, facility: str, cart: str) -> tuple[str, ...]:
        # A server hears every stream, so as to name a wrong one. A cart writes only the real ones.
        streams = ("#",) if cart == "+" else UP
        return tuple(f"{_PREFIX}{facility}/{cart}/up/{stream}" for stream in streams)

    def downlink_topics(self, facility: str, cart: str) -> tuple[str, ...]:
        readers = (cart,) if cart in ("+", BROADCAST) else (cart, BROADCAST)
        return tuple(f"{_PREFIX}{facility}/{reader}/down/#" for reader in readers)

    def decode_up(self, topic: str, payload: bytes) -> Uplink:
        body = _DECODERS[topic.rpartition("/")[2]].decode(payload)
        ts_ms = round(body.ts.timestamp() * 1000 if isinstance(body.ts, datetime) else body.ts)
        if not 0 <= ts_ms <= LAST_MS:
            raise InputError("`ts` is not within 1970 to 9999")
        return Uplink(body.data, body.msg_id, body.boot_id, body.seq, ts_ms)

    def decode_down(self, topic: str, payload: bytes) -> Body:
        if (stream := topic.split("/", 5)[-1]) not in DOWN:
            raise msgspec.DecodeError(f"the topic must end in down/ and one of {', '.join(DOWN)}")
        data: Body = _DECODERS[stream].decode(payload).data
        return data

    def encode_down(self, facility: str, cart: str, data: Body, stamp: Stamp) -> Packet:
        body = Envelope("2.1", stamp.msg_id, stamp.boot_id, stamp.seq, stamp.ts_ms, data)
        qos = 0 if isinstance(data, _PERIODIC) else 1
        return Packet(topic_of(facility, cart, type(data)), msgspec.json.encode(body), qos)

    def encode_up(
        self, facility: str, cart: str, data: Body, stamp: Stamp, status: Status | None = None
    ) -> Packet:
        return self.encode_down(facility, cart, data, stamp)
