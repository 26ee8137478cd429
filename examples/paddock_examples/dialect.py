"""A dialect for a simple cart, which says where it is, and can be told to stop and to go.

    plain/FACILITY/CART/at     {"n": 7, "time": 1798200000, "lat": 37.1, "lon": 127.1, "speed": 2}
    plain/FACILITY/CART/do     {"id": "k1", "seq": 41, "word": "stop"}         from the server
    plain/FACILITY/CART/did    {"n": 8, "time": 1798200001, "id": "k1", "ok": true}
    plain/FACILITY/CART/gone   the cart's will, with any payload

Once this package is installed, `paddock fleet serve` speaks it. The subscriptions, the broker's
rules and the console's connection guide all follow from this class.
"""

from typing import Literal

from msgspec import Struct, json

from paddock_fleet_protocol.definition import Ack, Body, Command, Position, Presence, Result, Status
from paddock_fleet_protocol.dialect import Dialect, Traits
from paddock_fleet_protocol.messages import Packet, Stamp, Uplink

Word = Literal["stop", "go"]
WORDS: dict[str, Word] = {"emergency_stop": "stop", "resume": "go"}


class At(Struct):
    n: int  # rises with each message, so that the server can tell a late or repeated one
    time: float
    lat: float
    lon: float
    speed: float | None = None


class Did(Struct):
    n: int
    time: float
    id: str
    ok: bool


class Do(Struct):
    id: str
    seq: int  # rises with each command, so that the cart can ignore a late "go"
    word: Word


class Plain(Dialect):
    name = "plain"
    traits = Traits(commands=frozenset(WORDS))

    def uplink_topics(self, facility: str, cart: str) -> list[str]:
        return [f"plain/{facility}/{cart}/{end}" for end in ("at", "did", "gone")]

    def downlink_topics(self, facility: str, cart: str) -> list[str]:
        return [f"plain/{facility}/{cart}/do"]

    # The server's side. A payload that does not decode, or a latitude of 91, is counted for us.

    def decode_up(self, topic: str, payload: bytes) -> Uplink:
        if topic.endswith("/gone"):
            return Uplink(Presence(online=False))
        said: At | Did = json.decode(payload, type=At if topic.endswith("/at") else Did)
        if isinstance(said, At):
            data: Body = Position(said.lat, said.lon, speed_mps=said.speed)
        else:
            data = Ack(said.id, Result.DONE if said.ok else Result.REFUSED)
        ts_ms = round(said.time * 1000)
        return Uplink(data, msg_id=f"{said.n} {ts_ms}", seq=said.n, ts_ms=ts_ms)

    def encode_down(self, facility: str, cart: str, data: Body, stamp: Stamp) -> Packet | None:
        if not isinstance(data, Command) or data.name not in WORDS:
            return None  # such as headway, for which this cart has no use
        do = Do(data.command_id, data.command_seq, WORDS[data.name])
        return Packet(f"plain/{facility}/{cart}/do", json.encode(do), qos=1)

    # The cart's side is optional. The guide's samples and Paddock's own bridge use it.

    def decode_down(self, topic: str, payload: bytes) -> Body:
        do = json.decode(payload, type=Do)
        return Command(do.id, do.seq, "emergency_stop" if do.word == "stop" else "resume")

    def encode_up(
        self, facility: str, cart: str, data: Body, stamp: Stamp, status: Status | None = None
    ) -> Packet | None:
        at, did, gone = self.uplink_topics(facility, cart)
        n, time = stamp.seq, stamp.ts_ms / 1000
        if isinstance(data, Position):
            return Packet(at, json.encode(At(n, time, data.lat, data.lon, data.speed_mps)), qos=0)
        if isinstance(data, Ack) and data.result is not Result.DEFERRED:
            answer = Did(n, time, data.command_id, data.result is Result.DONE)
            return Packet(did, json.encode(answer), qos=1)
        if isinstance(data, Presence) and not data.online:
            return Packet(gone, b"gone", qos=1)
        return None
