"""Does for each VDA 5050 vehicle what a Paddock cart's bridge does: it answers the commands.

The rules see a dialect like any other. This takes the commands that they send, reads each state
that they accept, and gives them the acknowledgements and events that it implies.
"""

from paddock_fleet_protocol.definition import Command
from paddock_fleet_protocol.vda5050 import wire
from paddock_fleet_protocol.vda5050.codec import Received, Vda5050
from paddock_fleet_server.domain.carts.cart import Cart
from paddock_fleet_server.domain.facility import Facility
from paddock_fleet_server.domain.fleet import Fleet, Refusal
from paddock_fleet_server.domain.output.outbox import Outbox
from paddock_fleet_server.domain.records import Now
from paddock_fleet_server.vda5050.adapter import Supervisor
from paddock_fleet_server.vda5050.frames import Frames
from paddock_fleet_server.vda5050.vehicle_link import VehicleLink

_REFUSALS = Refusal.DUPLICATE, Refusal.REGRESSION, Refusal.RATE_LIMITED


class VehicleAdapter:
    def __init__(self, dialect: Vda5050, fleet: Fleet, outbox: Outbox) -> None:
        self.dialect, self._fleet, self._outbox = dialect, fleet, outbox
        self._frames = {name: Frames(each, dialect) for name, each in fleet.facilities.items()}
        self._supervisors: dict[tuple[str, str], Supervisor] = {}
        dialect.frame_of = lambda prefix: self._frames[prefix.facility].of(prefix)
        outbox.adapters[dialect.name] = self._command

    def pin_frames(self) -> None:
        """At the start, once each facility has its map and before another can be published."""
        for frames in self._frames.values():
            frames.restore()

    def receive(self, topic: str, payload: bytes, retained: bool, now: Now) -> None:
        """In place of `Fleet.receive`."""
        if not self.dialect.speaks(topic) or (address := self.dialect.address(topic)) is None:
            self._fleet.receive(topic, payload, retained, now)
            return
        prefix, name, last = address
        facility, frames = self._fleet.facilities[prefix.facility], self._frames[prefix.facility]
        carts, refused = facility.carts, _refused(facility)
        known = self._supervisor(carts[name]) if name in carts else None
        received = None
        # The rules may place the vehicle, and send it a stop, on this very message.
        if known is None or known.link.state is None or frames.of(prefix) is None:
            received = self.dialect.read(topic, payload)
            if isinstance(received, Received):
                frames.use(prefix, None if retained else _map_id(received.message))
                if known is not None:
                    known.link.learn_address(received)
        self._fleet.receive(topic, payload, retained, now)
        if (cart := carts.get(name)) is None or last not in ("state", "connection"):
            return
        accepted = cart.heard_at_s == now.s and not retained and _refused(facility) == refused
        if not accepted and last == "state":
            return
        received = received or self.dialect.read(topic, payload)
        if isinstance(received, Received):
            self._supervisor(cart).hear(received, accepted, now)

    def tick(self, now: Now) -> None:
        for key, supervisor in list(self._supervisors.items()):
            cart = supervisor.link.cart
            retired = self._fleet.facilities[cart.facility].carts.get(cart.id) is not cart
            if retired or cart.dialect not in (None, self.dialect):
                del self._supervisors[key], self.dialect.vehicles[key]
                cart.barred = {}
            else:
                supervisor.tick(now)

    def _command(self, facility: str, name: str, command: Command, now: Now) -> bool:
        cart = self._fleet.facilities[facility].carts.get(name)
        return cart is not None and self._supervisor(cart).command(command, now)

    def _supervisor(self, cart: Cart) -> Supervisor:
        """Of a cart that the rules know, so there are never more than they allow."""
        key = cart.facility, cart.id
        if key not in self._supervisors or self._supervisors[key].link.cart is not cart:
            facility = self._fleet.facilities[cart.facility]
            self._supervisors[key] = Supervisor(
                VehicleLink(cart, facility, self.dialect, self._outbox)
            )
        return self._supervisors[key]


def _refused(facility: Facility) -> int:
    """How many readable messages the rules have not acted on."""
    return sum(facility.tally.dropped[reason] for reason in _REFUSALS)


def _map_id(message: wire.Message) -> str | None:
    place = message.place if isinstance(message, wire.Visualization) else None
    return None if place is None else place.map_id
