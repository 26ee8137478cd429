"""Reads VDA 5050 messages, and puts the header on what is sent."""

from collections.abc import Sequence

import msgspec

from paddock_fleet_protocol.definition import Body, CommandName, Feature, Position, Presence, Status
from paddock_fleet_protocol.dialect import Dialect, Traits
from paddock_fleet_protocol.messages import MAX_PAYLOAD_BYTES, Packet, Stamp, Uplink
from paddock_fleet_protocol.vda5050 import wire
from paddock_fleet_protocol.vda5050.outgoing import START_PAUSE, STATE_REQUEST, STOP_PAUSE, Outgoing
from paddock_fleet_protocol.vda5050.prefixes import Prefix, parse_prefixes
from paddock_fleet_protocol.vda5050.reading import read_message

# An order starts from where the vehicle is, so a course first asks for a fresh state.
ACTIONS: dict[str, str] = {
    CommandName.EMERGENCY_STOP: START_PAUSE,
    CommandName.RESUME: STOP_PAUSE,
    CommandName.SET_COURSE: STATE_REQUEST,
    CommandName.SET_WAY: STATE_REQUEST,
    CommandName.PROCEED: STATE_REQUEST,
}
FEATURES = Feature.WAYS, Feature.ZONES  # the server obeys the zones for it
# A state lists every instant action since the last order: this is room for 9,000 of them.
MAX_STATE_BYTES = 2**20
# `headerId` counts for each topic, so each topic is a stream, whatever it carries.
_STREAMS = {"state": "status", "visualization": "position", "connection": "presence"}


class Vda5050(Dialect):
    """A place, a status and a command all depend on the vehicle, so they are an adapter's job."""

    name = "vda5050"
    traits = Traits(
        commands=frozenset(ACTIONS),
        features=frozenset(FEATURES),
        counter_bits=32,
        offline_after_s=70.0,  # one state may be lost, of one every 30 s
        driven_by_server=True,
        two_connections=True,  # as Isaac's client does
        only_pauses="VDA 5050",
        self_checked=True,
    )

    def __init__(self, options: Sequence[str] = (), facilities: Sequence[str] = ()) -> None:
        """Each option is a prefix. With none, the dialect is not in use."""
        prefixes = parse_prefixes(options, facilities) if options else ()
        self._prefixes = {prefix.topic: prefix for prefix in prefixes}

    def prefixes(self, facility: str) -> list[Prefix]:
        prefixes = [each for each in self._prefixes.values() if facility in ("+", each.facility)]
        return prefixes or ([Prefix.usual(facility)] if self._prefixes else [])

    def uplink_topics(self, facility: str, cart: str) -> list[str]:
        return [f"{p.topic}/{cart}/{end}" for p in self.prefixes(facility) for end in wire.UP]

    def downlink_topics(self, facility: str, cart: str) -> list[str]:
        return [f"{p.topic}/{cart}/{end}" for p in self.prefixes(facility) for end in wire.DOWN]

    def address(self, topic: str) -> tuple[str, str]:
        start, serial, _ = topic.rsplit("/", 2)
        return self._prefixes[start].facility, serial

    def max_bytes(self, topic: str) -> int:
        return MAX_STATE_BYTES if topic.endswith("/state") else MAX_PAYLOAD_BYTES

    def decode_up(self, topic: str, payload: bytes) -> Uplink:
        """`native` is the prefix and the message. `seq` is None if the vehicle does not count."""
        start, _, last = topic.rsplit("/", 2)
        (message, unread), ts_ms = read_message(last, payload), None
        try:
            ts_ms = None if message.timestamp is None else wire.read_timestamp(message.timestamp)
        except ValueError:
            unread.append("timestamp")
        note = f"unreadable, and taken as unknown: {', '.join(unread)}" if unread else None
        seq = None if message.version == "" else message.header_id
        # A state with no number of its own is not put in order among those that have one.
        stream = last if (last, seq) == ("state", None) else _STREAMS.get(last, last)
        data = Presence(message.online) if isinstance(message, wire.Connection) else Status()
        native = self._prefixes[start], message
        return Uplink(data, f"{last} {seq} {ts_ms}", None, seq, ts_ms, None, note, native, stream)

    def encode_down(self, facility: str, cart: str, data: Body, stamp: Stamp) -> Packet | None:
        return _packet(data, cart, stamp, 1) if isinstance(data, Outgoing) else None

    def encode_up(
        self, facility: str, cart: str, data: Body, stamp: Stamp, status: Status | None = None
    ) -> Packet | None:
        """Only the connection guide's sample: a vehicle at the origin of its frame."""
        fields = {"agvPosition": wire.AgvPosition(0, 0, "map", position_initialized=True, theta=0)}
        sample = Outgoing("visualization", fields, self.prefixes(facility)[0].topic, stamp.seq)
        return _packet(sample, cart, stamp, 0) if isinstance(data, Position) else None


def _packet(message: Outgoing, cart: str, stamp: Stamp, qos: int) -> Packet:
    header = {
        "headerId": message.header_id % 2**31,  # Isaac's client reads it as a signed number
        "timestamp": wire.write_timestamp(stamp.ts_ms),
        "version": message.version,
        "manufacturer": message.prefix.rpartition("/")[2],
        "serialNumber": cart,
    }
    payload = msgspec.json.encode(header | message.fields)
    return Packet(f"{message.prefix}/{cart}/{message.topic}", payload, qos)
