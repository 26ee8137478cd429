"""The way out of the rules: to the broker, and to the rows that wait for the database."""

from collections import Counter
from collections.abc import Callable, Collection
from contextlib import suppress

from paddock_fleet_protocol.definition import Body, Command, CommandName
from paddock_fleet_protocol.dialect import Dialect
from paddock_fleet_protocol.dialects import Dialects
from paddock_fleet_protocol.guards import encode
from paddock_fleet_protocol.messages import Dropped, Packet, Stamper
from paddock_fleet_server.domain.limits import Limits
from paddock_fleet_server.domain.output.backlog import Backlog
from paddock_fleet_server.domain.output.steady_clock import SteadyClock
from paddock_fleet_server.domain.records import Now

_STOP = CommandName.EMERGENCY_STOP
_ID_DIGITS = 11
_TRY_EVERY_S = 1.0


class CommandPacket(Packet, frozen=True, gc=False):
    """It keeps its place among the other commands, whatever its QoS."""


class Outbox:
    """`instance` is new with each start. `publish` says whether the packet left."""

    def __init__(
        self, instance: str, dialects: Dialects, limits: Limits, publish: Callable[[Packet], bool]
    ) -> None:
        self.instance = instance
        self.dialects = dialects
        self.limits = limits
        self.backlog = Backlog(limits)
        self.faults = Counter[str | None]()  # by facility, but for those that cost an uplink
        self._publish = publish
        self._stamper = Stamper(instance)
        self._clock, self._last_id = SteadyClock(), 0
        self.swallowed: Collection[str] = ()  # the facilities whose beacon does not return
        self._tried: set[object] = set()
        self._forget_tried_s = 0.0

    def send(self, dialect: Dialect, facility: str, cart: str, data: Body, now: Now) -> bool | None:
        """Whether it left. None if the dialect cannot say it."""
        if (packet := self.encode(dialect, facility, cart, data, now)) is None:
            return None
        topic, payload, is_command = packet.topic, packet.payload, type(data) is Command
        if packet.qos or is_command:
            # A broker keeps QoS 1 for a persistent session, and only a stop may arrive late.
            is_stop = type(data) is Command and data.name == _STOP
            packet = CommandPacket(topic, payload, int(is_stop))
        if not self._publish(packet):
            return False
        row = facility, cart, "down", topic, payload, False, now.wall_ms, None, None, None
        self.backlog.add((row, None, None, not is_command))
        return True

    def encode(
        self, dialect: Dialect, facility: str, cart: str, data: Body, now: Now
    ) -> Packet | None:
        packet = encode(dialect, facility, cart, data, self._stamper.next(now.wall_ms), None)
        if isinstance(packet, Dropped):
            self.note_fault(packet, now)
            return None
        return packet

    def note_fault(self, fault: Dropped, now: Now) -> None:
        facility, cart, reason = fault.facility, fault.cart, str(fault.reason)
        self.faults[facility] += 1
        if self.first_this_second(fault, now):
            detail = f"{fault.detail} ({self.faults[facility]} faults so far)"
            row = facility, cart, "down", "", b"", False, now.wall_ms, None, reason, detail
            self.backlog.add((row, None, None, True))

    def steady_ms(self, now: Now) -> int:
        """For numbering by time: one wrong moment of the clock would stay in all later numbers."""
        return self._clock.read_ms(now)

    def new_id(self, now: Now) -> str:
        """Ids sort by age. Their end keeps those of two runs apart."""
        self._last_id = max(self._last_id + 1, self.steady_ms(now))
        return f"{self._last_id:0{_ID_DIGITS}x}{self.instance[-5:]}"

    def follow(self, stored_id: str) -> None:
        """New ids come after this one, whatever the clock of its run said."""
        with suppress(ValueError):  # a row that somebody has put in by hand
            self._last_id = max(self._last_id, int(stored_id[:_ID_DIGITS], 16))

    def first_this_second(self, what: object, now: Now) -> bool:
        """For what would else happen with each tick, such as the next try of a stop."""
        if now.s >= self._forget_tried_s:
            self._tried, self._forget_tried_s = set(), now.s + _TRY_EVERY_S
        due = what not in self._tried
        self._tried.add(what)
        return due
