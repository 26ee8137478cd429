"""Turns VDA 5050 messages into the canonical form, and puts the header on what is sent."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import msgspec

from paddock_fleet_protocol.definition import Body, CommandName, Position, Presence, Status
from paddock_fleet_protocol.dialect import Traits
from paddock_fleet_protocol.ids import is_id
from paddock_fleet_protocol.messages import Downlink, Dropped, DropReason, Packet, Stamp, Uplink
from paddock_fleet_protocol.vda5050 import wire
from paddock_fleet_protocol.vda5050.orders import pose_of
from paddock_fleet_protocol.vda5050.outgoing import START_PAUSE, STATE_REQUEST, STOP_PAUSE, Outgoing
from paddock_fleet_protocol.vda5050.prefixes import Prefix, VehicleFrame
from paddock_fleet_protocol.vda5050.reading import read_message

# An order starts from where the vehicle is, so a course first asks for a fresh state.
ACTIONS: dict[str, str] = {
    CommandName.EMERGENCY_STOP: START_PAUSE,
    CommandName.RESUME: STOP_PAUSE,
    CommandName.SET_COURSE: STATE_REQUEST,
    CommandName.PROCEED: STATE_REQUEST,
}


@dataclass(slots=True)
class Vehicle:
    """What the wire does not repeat. Whoever accepts a vehicle's messages keeps it up to date."""

    prefix: Prefix | None = None
    version: str = "2.0.0"
    course: str | None = None
    hole: int | None = None
    order_ids: tuple[str | None, ...] = ()  # of the orders that are that course
    awaits_resume: bool = False
    connection_id: str | None = None
    connection_header_id: int | None = None  # of its last ONLINE, while it stays online
    header_ids: Counter[str] = field(default_factory=Counter)

    def stays_connected(self, message: wire.Connection) -> bool:
        """InOrbit's connector repeats ONLINE every 15 s. After a restart it would count afresh."""
        last, this = self.connection_header_id, message.header_id
        return message.connection_state == "ONLINE" and last is not None and (this or 0) > last

    def whereabouts(self, message: wire.Visualization) -> tuple[str | None, int | None]:
        """Its course and hole, unless this state shows that it has lost their order."""
        order_id = message.order_id if isinstance(message, wire.State) else None
        lost = order_id is not None and order_id not in self.order_ids
        return (None, None) if lost else (self.course, self.hole)

    def status(self, state: wire.State) -> Status:
        stopped = state.halted or (self.awaits_resume and state.moves is False)
        unsure = state.paused is None or state.safety_state.e_stop is None
        charge, course = state.battery_state.battery_charge, self.whereabouts(state)[0]
        return Status(charge, stopped or (None if unsure else False), course=course)


@dataclass(frozen=True, slots=True)
class Received:
    prefix: Prefix
    cart: str
    topic: str
    message: wire.Message
    unread: list[str]


class Vda5050:
    """Commands are not its to write: an adapter turns them into `Outgoing` messages."""

    name = "vda5050"
    traits = Traits(
        frozenset(ACTIONS),
        broadcast=False,
        boot_id=False,
        server_alive=False,
        counter_bits=32,
        offline_after_s=70.0,  # one state may be lost, of one every 30 s
        driven_by_server=True,
    )

    def __init__(self, prefixes: Sequence[Prefix]) -> None:
        self._prefixes = {prefix.topic: prefix for prefix in prefixes}
        self._starts = tuple(f"{topic}/" for topic in self._prefixes)
        self._unnumbered = count(1)
        self.frame_of: Callable[[Prefix], VehicleFrame | None] = lambda _: None
        self.vehicles: dict[tuple[str, str], Vehicle] = {}

    def speaks(self, topic: str) -> bool:
        return topic.startswith(self._starts)

    def uplink_topics(self, facility: str, cart: str) -> tuple[str, ...]:
        return self._topics(facility, cart, wire.UP)

    def downlink_topics(self, facility: str, cart: str) -> tuple[str, ...]:
        return self._topics(facility, cart, wire.DOWN)

    def address(self, topic: str) -> tuple[Prefix, str, str] | None:
        """The prefix, the serial number and the last level."""
        start, _, last = topic.rpartition("/")
        start, _, serial = start.rpartition("/")
        return (self._prefixes[start], serial, last) if start in self._prefixes else None

    def read(self, topic: str, payload: bytes) -> Received | Dropped:
        address = self.address(topic)
        if address is None or address[2] not in wire.UP:
            detail = f"the topic must end in a serial number and one of {', '.join(wire.UP)}"
            return Dropped(DropReason.MALFORMED, detail)
        prefix, cart, last = address
        if not is_id(cart):
            detail = "the serial number must be 1 to 64 letters, digits, '-' and '_'"
            return Dropped(DropReason.MALFORMED, detail, prefix.facility)
        result = read_message(last, payload, prefix.facility, cart)
        return result if isinstance(result, Dropped) else Received(prefix, cart, last, *result)

    def decode_up(self, topic: str, payload: bytes) -> Uplink | Dropped:
        received = self.read(topic, payload)
        if isinstance(received, Dropped):
            return received
        facility, cart, message = received.prefix.facility, received.cart, received.message
        unread, ts_ms = received.unread, None
        try:
            ts_ms = None if message.timestamp is None else wire.read_timestamp(message.timestamp)
        except ValueError:
            unread = [*unread, "timestamp"]
        numbered = message.header_id is not None and message.version != ""
        seq = message.header_id if numbered else next(self._unnumbered)
        msg_id = f"{received.topic} {seq} {ts_ms}"
        vehicle = self.vehicles.get((facility, cart)) or Vehicle()
        # `headerId` counts for each topic, so each topic is a stream, whatever it carries.
        data: Body = Status()
        stream, status = received.topic, None
        if isinstance(message, wire.Connection):
            # A will's header dates from before its connection, so neither kind is put in order.
            online = message.connection_state == "ONLINE"
            name = vehicle.connection_id if vehicle.stays_connected(message) else msg_id
            data, stream, seq = Presence(online, name if online else None), "presence", 0
        elif isinstance(message, wire.State):
            status = vehicle.status(message)
            data = self._position(received.prefix, message, vehicle) or status
            # A state with no number of its own is not put in order among those that have one.
            stream = "status" if numbered else stream
        elif isinstance(message, wire.Visualization):
            data, stream = self._position(received.prefix, message, vehicle) or data, "position"
        note = f"unreadable, and taken as unknown: {', '.join(unread)}" if unread else None
        return Uplink(
            self.name, facility, cart, stream, data, msg_id, None, seq, ts_ms, status, note=note
        )

    def encode_down(self, facility: str, cart: str, data: Body, stamp: Stamp) -> Packet | None:
        vehicle = self.vehicles.get((facility, cart))
        if not isinstance(data, Outgoing) or vehicle is None:
            return None
        prefix = data.prefix or vehicle.prefix or self.prefixes(facility)[0]
        header_id = vehicle.header_ids[data.topic]
        vehicle.header_ids[data.topic] += 1
        body = _header(prefix, cart, header_id, stamp, vehicle.version) | data.fields
        return Packet(f"{prefix.topic}/{cart}/{data.topic}", msgspec.json.encode(body), 1)

    def decode_down(self, topic: str, payload: bytes) -> Downlink | Dropped:
        return Dropped(DropReason.MALFORMED, "Paddock's own carts do not speak VDA 5050")

    def encode_up(
        self, facility: str, cart: str, data: Body, stamp: Stamp, status: Status | None = None
    ) -> Packet | None:
        """Only the connection guide's sample: a vehicle at the origin of its frame."""
        if not isinstance(data, Position):
            return None
        prefix = self.prefixes(facility)[0]
        place = wire.AgvPosition(0, 0, "map", position_initialized=True, theta=0)
        body = _header(prefix, cart, stamp.seq, stamp, "2.0.0") | {"agvPosition": place}
        return Packet(f"{prefix.topic}/{cart}/visualization", msgspec.json.encode(body), 0)

    def prefixes(self, facility: str) -> list[Prefix]:
        prefixes = [each for each in self._prefixes.values() if facility in ("+", each.facility)]
        return prefixes or [Prefix.usual(facility)]

    def _topics(self, facility: str, cart: str, ends: Collection[str]) -> tuple[str, ...]:
        return tuple(f"{p.topic}/{cart}/{end}" for p in self.prefixes(facility) for end in ends)

    def _position(
        self, prefix: Prefix, message: wire.Visualization, vehicle: Vehicle
    ) -> Position | None:
        place, frame = message.place, self.frame_of(prefix)
        if place is None or frame is None or place.map_id != frame.map_id:
            return None
        lat, lon, heading_deg = frame.to_geodetic(pose_of(place))
        if abs(lat) > 90:
            return None
        speed_mps = message.speed_mps
        if speed_mps is None and isinstance(message, wire.State) and message.driving is False:
            speed_mps = 0.0
        heading = None if place.theta is None else heading_deg
        return Position(lat, lon, heading, speed_mps, *vehicle.whereabouts(message))


def _header(
    prefix: Prefix, cart: str, header_id: int, stamp: Stamp, version: str
) -> dict[str, Any]:
    return {
        "headerId": header_id % 2**31,  # Isaac's client reads it as a signed number
        "timestamp": wire.write_timestamp(stamp.ts_ms),
        "version": version,
        "manufacturer": prefix.topic.rpartition("/")[2],
        "serialNumber": cart,
    }
