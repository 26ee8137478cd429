"""The way out of the rules: to the broker, and to the rows that wait for the database."""

from collections.abc import Callable, Collection
from contextlib import suppress

from paddock_fleet_protocol.definition import Body, Command, CommandName
from paddock_fleet_protocol.dialect import Dialect
from paddock_fleet_protocol.dialects import Dialects
from paddock_fleet_protocol.messages import Packet, Stamper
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
        # By dialect, whoever turns its commands into messages: (facility, cart, command, now).
        self.adapters: dict[str, Callable[[str, str, Command, Now], bool]] = {}
        self._publish = publish
        self._stamper = Stamper(instance)
        self._clock, self._last_id = SteadyClock(), 0
        self.swallowed: Collection[str] = ()  # the facilities whose beacon does not return
        self._tried: set[tuple[str, str, str]] = set()
        self._forget_tried_s = 0.0

    def send(self, dialect: Dialect, facility: str, cart: str, data: Body, now: Now) -> bool:
        """While the broker seems to swallow all, a stop is still tried, but not called sent."""
        if type(data) is not Command:
            return self._send(dialect, facility, cart, data, now)
        in_doubt = facility in self.swallowed
        if in_doubt and not (data.name == _STOP and self._due((dialect.name, facility, cart), now)):
            return False
        if adapter := self.adapters.get(dialect.name):
            return adapter(facility, cart, data, now) and not in_doubt
        return self._send(dialect, facility, cart, data, now) and not in_doubt

    def encode(
        self, dialect: Dialect, facility: str, cart: str, data: Body, now: Now
    ) -> Packet | None:
        return dialect.encode_down(facility, cart, data, self._stamper.next(now.wall_ms))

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

    def _send(self, dialect: Dialect, facility: str, cart: str, data: Body, now: Now) -> bool:
        packet = self.encode(dialect, facility, cart, data, now)
        if packet is None:
            return False
        topic, payload = packet.topic, packet.payload
        if packet.qos:
            # A broker keeps QoS 1 for a persistent session, and only a stop may arrive late.
            packet = CommandPacket(
                topic, payload, int(type(data) is Command and data.name == _STOP)
            )
        if not self._publish(packet):
            return False
        row = facility, cart, "down", topic, payload, False, now.wall_ms, None, None, None
        self.backlog.add((row, None, None, not isinstance(data, Command)))
        return True

    def _due(self, receiver: tuple[str, str, str], now: Now) -> bool:
        """A stop that has failed is offered again with each tick."""
        if now.s >= self._forget_tried_s:
            self._tried, self._forget_tried_s = set(), now.s + _TRY_EVERY_S
        due = receiver not in self._tried
        self._tried.add(receiver)
        return due
