"""The v2.1 codec, which knows the envelope and takes every stream from `definition`."""

from datetime import datetime
from typing import Any

import msgspec

from paddock_fleet_protocol.decoding import Remembered, decode
from paddock_fleet_protocol.definition import (
    ARGUMENTS,
    DOWN,
    LAST_MS,
    UP,
    Body,
    Envelope,
    Headway,
    Position,
    ServerAlive,
    Status,
)
from paddock_fleet_protocol.dialect import Traits
from paddock_fleet_protocol.ids import BROADCAST, is_id
from paddock_fleet_protocol.messages import Downlink, Dropped, DropReason, Packet, Stamp, Uplink

_PREFIX = "fleet/v2/"
_STREAMS = {"up": UP, "down": DOWN}
_SUFFIXES = {
    body: f"{way}/{stream}" for way, streams in _STREAMS.items() for stream, body in streams.items()
}
_DECODERS: dict[type[Body], msgspec.json.Decoder[Envelope[Any]]] = {
    body: msgspec.json.Decoder(Envelope[body])  # type: ignore[valid-type]
    for body in _SUFFIXES
}
_PERIODIC = (Position, Status, Headway, ServerAlive)  # the next one makes up for a lost one


def topic_of(facility: str, cart: str, body: type[Body]) -> str:
    return f"{_PREFIX}{facility}/{cart}/{_SUFFIXES[body]}"


class V2:
    name = "v2.1"
    traits = Traits(
        frozenset(ARGUMENTS), broadcast=True, boot_id=True, server_alive=True, counter_bits=None
    )

    def speaks(self, topic: str) -> bool:
        return topic.startswith(_PREFIX)

    def uplink_topics(self, facility: str, cart: str) -> tuple[str, ...]:
        # A server hears every stream, so as to name a wrong one. A cart writes only the real ones.
        streams = ("#",) if cart == "+" else UP
        return tuple(f"{_PREFIX}{facility}/{cart}/up/{stream}" for stream in streams)

    def downlink_topics(self, facility: str, cart: str) -> tuple[str, ...]:
        readers = (cart,) if cart in ("+", BROADCAST) else (cart, BROADCAST)
        return tuple(f"{_PREFIX}{facility}/{reader}/down/#" for reader in readers)

    def decode_up(self, topic: str, payload: bytes) -> Uplink | Dropped:
        address = _SENDERS[topic]
        if isinstance(address, Dropped):
            return address
        facility, cart, stream, decoder = address
        body = decode(decoder, payload, facility, cart)
        if isinstance(body, Dropped):
            return body
        ts_ms = round(body.ts.timestamp() * 1000 if isinstance(body.ts, datetime) else body.ts)
        if not 0 <= ts_ms <= LAST_MS:
            return Dropped(DropReason.INVALID, "`ts` is not within 1970 to 9999", facility, cart)
        return Uplink(
            self.name, facility, cart, stream, body.data, body.msg_id, body.boot_id, body.seq, ts_ms
        )

    def decode_down(self, topic: str, payload: bytes) -> Downlink | Dropped:
        address = _address(topic, "down")
        if isinstance(address, Dropped):
            return address
        facility, cart, _, decoder = address
        body = decode(decoder, payload, facility, cart)
        return body if isinstance(body, Dropped) else Downlink(facility, cart, body.data)

    def encode_down(self, facility: str, cart: str, data: Body, stamp: Stamp) -> Packet:
        body = Envelope("2.1", stamp.msg_id, stamp.boot_id, stamp.seq, stamp.ts_ms, data)
        qos = 0 if isinstance(data, _PERIODIC) else 1
        return Packet(topic_of(facility, cart, type(data)), msgspec.json.encode(body), qos)

    def encode_up(
        self, facility: str, cart: str, data: Body, stamp: Stamp, status: Status | None = None
    ) -> Packet:
        return self.encode_down(facility, cart, data, stamp)


def _address(
    topic: str, way: str
) -> tuple[str, str, str, msgspec.json.Decoder[Envelope[Any]]] | Dropped:
    facility, cart, *rest = [*topic.removeprefix(_PREFIX).split("/", 4), ""]
    if not is_id(facility):
        return Dropped(DropReason.MALFORMED, "the topic names no valid facility id")
    if not (is_id(cart) or (way, cart) == ("down", BROADCAST)):
        return Dropped(DropReason.MALFORMED, "the topic names no valid cart id", facility)
    streams = _STREAMS[way]
    if len(rest) != 3 or rest[0] != way or rest[1] not in streams:
        detail = f"the topic must end in {way}/ and one of {', '.join(streams)}"
        return Dropped(DropReason.MALFORMED, detail, facility, cart)
    return facility, cart, rest[1], _DECODERS[streams[rest[1]]]


_SENDERS = Remembered(lambda topic: _address(topic, "up"))
