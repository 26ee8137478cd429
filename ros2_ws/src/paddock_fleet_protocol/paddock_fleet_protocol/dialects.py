"""The one ingest point, and the addresses of all dialects together.

message = OWN_DIALECTS.ingest(topic, payload)   # an Uplink, or Dropped with its reason
dialect = OWN_DIALECTS[message.dialect]         # its traits and its codec
packet = dialect.encode_down(facility, cart, Command(...), stamper.next(now_ms))
"""

from collections.abc import Iterator

from paddock_fleet_protocol.decoding import Remembered
from paddock_fleet_protocol.definition import (
    Ack,
    Body,
    Command,
    CommandName,
    Position,
    Presence,
    Result,
    Status,
)
from paddock_fleet_protocol.dialect import Dialect
from paddock_fleet_protocol.ids import client_id
from paddock_fleet_protocol.messages import Dropped, DropReason, Packet, Stamp, Uplink
from paddock_fleet_protocol.v1 import V1
from paddock_fleet_protocol.v2 import V2


class Dialects:
    def __init__(self, *dialects: Dialect) -> None:
        self._by_name = {dialect.name: dialect for dialect in dialects}
        self._by_topic = Remembered(
            lambda topic: next((each for each in dialects if each.speaks(topic)), None)
        )

    def __iter__(self) -> Iterator[Dialect]:
        return iter(self._by_name.values())

    def __getitem__(self, name: str) -> Dialect:
        return self._by_name[name]

    def ingest(self, topic: str, payload: bytes) -> Uplink | Dropped:
        """The canonical form of whatever a cart published. It never raises."""
        if (dialect := self._by_topic[topic]) is not None:
            return dialect.decode_up(topic, payload)
        return Dropped(DropReason.MALFORMED, "the topic belongs to no dialect")

    def uplink_topics(self, facility: str = "+", cart: str = "+") -> list[str]:
        """What a server subscribes to; with both ids, all that this cart may write."""
        return [topic for dialect in self for topic in dialect.uplink_topics(facility, cart)]

    def downlink_topics(self, facility: str = "+", cart: str = "+") -> list[str]:
        """What a server writes; with both ids, all that this cart may read."""
        return [topic for dialect in self for topic in dialect.downlink_topics(facility, cart)]

    def connection_guide(self, facility: str, cart: str, now_ms: int) -> dict[str, object]:
        """How one cart connects, as JSON values. The codecs themselves write the samples."""
        stamp = Stamp("m1", "b1", 1, now_ms)
        position = Position(37.1, 127.1, heading_deg=90, speed_mps=3)
        dialects = {}
        for dialect in self:
            sample = dialect.encode_up(facility, cart, position, stamp, Status(battery_pct=81))
            dialects[dialect.name] = {
                "publish": list(dialect.uplink_topics(facility, cart)),
                "subscribe": list(dialect.downlink_topics(facility, cart)),
                "commands": sorted(dialect.traits.commands),
                "sample": _shown(sample),
                **_stop_and_will(dialect, facility, cart, now_ms),
            }
        return {"client_id": client_id(facility, cart), "clean_session": True, "dialects": dialects}


def _stop_and_will(dialect: Dialect, facility: str, cart: str, now_ms: int) -> dict[str, object]:
    """A stop as the cart gets it, its answer, and its will. None for a dialect with no answers."""

    def up(data: Body, number: int) -> Packet | None:
        return dialect.encode_up(facility, cart, data, Stamp(f"m{number}", "b1", number, now_ms))

    stop = Command("k1", now_ms, CommandName.EMERGENCY_STOP)
    answer = up(Ack(stop.command_id, Result.DONE), 2)
    command = answer and dialect.encode_down(facility, cart, stop, Stamp("s1", "s", 1, now_ms))
    will = up(Presence(online=False), 0)
    return {"command": _shown(command), "answer": _shown(answer), "will": _shown(will)}


def _shown(packet: Packet | None) -> dict[str, str] | None:
    return None if packet is None else {"topic": packet.topic, "payload": packet.payload.decode()}


OWN_DIALECTS = Dialects(V2(), V1())
