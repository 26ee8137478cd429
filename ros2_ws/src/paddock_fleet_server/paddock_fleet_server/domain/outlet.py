"""The way out of the rules: to the broker, and to the rows that wait for the database."""

from collections.abc import Callable

from paddock_fleet_protocol.definition import Body, Command
from paddock_fleet_protocol.dialect import Dialect
from paddock_fleet_protocol.dialects import Dialects
from paddock_fleet_protocol.messages import Packet, Stamper
from paddock_fleet_server.domain.backlog import Backlog
from paddock_fleet_server.domain.limits import Limits
from paddock_fleet_server.domain.records import Now


class Outlet:
    """`instance` is new with each start. `publish` says whether the packet left."""

    def __init__(
        self, instance: str, dialects: Dialects, limits: Limits, publish: Callable[[Packet], bool]
    ) -> None:
        self.instance = instance
        self.dialects = dialects
        self.limits = limits
        self.backlog = Backlog(limits)
        self._publish = publish
        self._stamper = Stamper(instance)
        self._last_id = 0

    def send(self, dialect: Dialect, facility: str, cart: str, data: Body, now: Now) -> bool:
        packet = dialect.encode_down(facility, cart, data, self._stamper.next(now.wall_ms))
        if packet is None or not self._publish(packet):
            return False
        topic, payload = packet.topic, packet.payload
        row = facility, cart, "down", topic, payload, False, now.wall_ms, None, None, None
        self.backlog.add((row, None, None, not isinstance(data, Command)))
        return True

    def new_id(self, now: Now) -> str:
        """Ids sort by age. Their end keeps them apart if the clock goes back over a restart."""
        self._last_id = max(self._last_id + 1, now.wall_ms)
        return f"{self._last_id:011x}{self.instance[-5:]}"
