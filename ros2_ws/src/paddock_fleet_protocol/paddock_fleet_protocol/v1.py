"""The v1 codec: flat bodies, a 16-bit counter, seconds and km/h."""

import msgspec

from paddock_fleet_protocol import v1_wire as wire
from paddock_fleet_protocol.definition import (
    Ack,
    Body,
    Command,
    CommandName,
    Event,
    Headway,
    Position,
    Presence,
    Result,
    Status,
)
from paddock_fleet_protocol.dialect import Dialect, Traits
from paddock_fleet_protocol.ids import BROADCAST
from paddock_fleet_protocol.messages import Packet, Stamp, Uplink

_KMH_PER_MPS = 3.6
_HEADWAY_PERIOD_S = 1.0
# A command's word on the wire, and the one argument that travels as `arg`.
_WORDS: dict[str, tuple[str, str | None]] = {
    CommandName.EMERGENCY_STOP: ("ESTOP", None),
    CommandName.RESUME: ("RESUME", None),
    CommandName.SET_SPEED_REDUCTION: ("SLOW", "percent"),
    CommandName.SET_COURSE: ("COURSE", "course"),
}
_NAMES = {word: (name, key) for name, (word, key) in _WORDS.items()}
_Up = wire.Pos | wire.Evt | wire.Ack | wire.Off
_UP: msgspec.json.Decoder[_Up] = msgspec.json.Decoder(_Up)
_DOWN: msgspec.json.Decoder[wire.Cmd | wire.Hw] = msgspec.json.Decoder(wire.Cmd | wire.Hw)


class V1(Dialect):
    name = "v1"
    traits = Traits(commands=frozenset(_WORDS), counter_bits=wire.COUNTER_BITS, self_checked=True)

    def uplink_topics(self, facility: str, cart: str) -> tuple[str, ...]:
        return (f"cart/{facility}/{cart}/up",)

    def downlink_topics(self, facility: str, cart: str) -> tuple[str, ...]:
        return (f"cart/{facility}/{cart}/down",)

    def decode_up(self, topic: str, payload: bytes) -> Uplink:
        flat, status = _UP.decode(payload), None
        data: Body
        if isinstance(flat, wire.Pos):
            speed_mps = None if flat.sp is None else flat.sp / _KMH_PER_MPS
            data = Position(
                flat.lat,
                flat.lon,
                heading_deg=flat.hd,
                speed_mps=speed_mps,
                course=flat.cs or None,
                hole=flat.hl,
            )
            status = None if flat.bt is None else Status(battery_pct=flat.bt)
        elif isinstance(flat, wire.Evt):
            data = Event(flat.code)
        elif isinstance(flat, wire.Ack):
            data = Ack(flat.cid, Result.DONE if flat.ok else Result.REFUSED)
        else:
            return Uplink(Presence(online=False))
        return Uplink(data, flat.id, None, flat.n, round(flat.ts * 1000), status)

    def encode_up(
        self, facility: str, cart: str, data: Body, stamp: Stamp, status: Status | None = None
    ) -> Packet | None:
        head = stamp.msg_id, stamp.seq % 2**wire.COUNTER_BITS, stamp.ts_ms // 1000
        flat: wire.Flat
        if isinstance(data, Position):
            speed_kmh = None if data.speed_mps is None else data.speed_mps * _KMH_PER_MPS
            measures = data.heading_deg, speed_kmh, status.battery_pct if status else None
            hd, sp, bt = map(_brief, measures)
            flat = wire.Pos(*head, data.lat, data.lon, hd, sp, bt, data.course, data.hole)
        elif isinstance(data, Event):
            flat = wire.Evt(*head, data.code)
        elif isinstance(data, Ack) and data.result != Result.DEFERRED:
            flat = wire.Ack(*head, data.command_id, data.result == Result.DONE)
        elif isinstance(data, Presence) and not data.online:
            flat = wire.Off()
        else:
            return None
        (topic,) = self.uplink_topics(facility, cart)
        return Packet(topic, msgspec.json.encode(flat), 0 if isinstance(flat, wire.Pos) else 1)

    def decode_down(self, topic: str, payload: bytes) -> Body:
        flat = _DOWN.decode(payload)
        if isinstance(flat, wire.Hw):
            return Headway("none" if flat.d is None else "ahead", _HEADWAY_PERIOD_S, gap_m=flat.d)
        # An unknown word gets a name that no other dialect's command has.
        name, key = _NAMES.get(flat.cmd, (f"v1:{flat.cmd}", None))
        args = {key: flat.arg} if key and flat.arg is not msgspec.UNSET else {}
        return Command(flat.cid, flat.cn, name, args)

    def encode_down(self, facility: str, cart: str, data: Body, stamp: Stamp) -> Packet | None:
        if cart == BROADCAST:
            return None
        (topic,) = self.downlink_topics(facility, cart)
        if isinstance(data, Headway):
            return Packet(topic, msgspec.json.encode(wire.Hw(_brief(data.gap_m))), 0)
        if isinstance(data, Command) and data.name in _WORDS:
            word, key = _WORDS[data.name]
            arg = (data.args or {})[key] if key else msgspec.UNSET
            arg = _brief(arg) if isinstance(arg, float) else arg
            flat = wire.Cmd(data.command_id, data.command_seq, word, arg)
            return Packet(topic, msgspec.json.encode(flat), 1)
        return None


def _brief(value: float | None) -> float | None:
    """Two decimals, and none on a whole number: old firmware reads `20`, not `20.0`."""
    if value is None:
        return None
    rounded = round(value, 2)
    return int(rounded) if rounded == int(rounded) else rounded
