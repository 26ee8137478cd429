"""Gives a vehicle its dialect's adapter, if that has one. Whatever that raises ends here."""

from collections.abc import Callable
from typing import Protocol, TypeVar

from paddock_fleet_protocol.definition import Command
from paddock_fleet_protocol.dialect import Dialect
from paddock_fleet_protocol.guards import fault
from paddock_fleet_protocol.messages import Dropped, Uplink
from paddock_fleet_server.domain.carts.cart import Cart
from paddock_fleet_server.domain.carts.session import Verdict
from paddock_fleet_server.domain.output.outbox import Outbox
from paddock_fleet_server.domain.records import Now

_T = TypeVar("_T")


class VehicleAdapter(Protocol):
    """For a dialect that needs memory, or whose vehicles do not answer commands themselves."""

    def complete(self, uplink: Uplink, retained: bool) -> None:
        """Fill in what the codec could not know, before the rules judge the message."""

    def heard(self, uplink: Uplink, current: bool, now: Now) -> None:
        """After they have. A repeated, late or retained message is not `current`, nor is a will."""

    def command(self, command: Command, now: Now) -> bool:
        """Send it, in the codec's stead. Whether it left."""

    def tick(self, now: Now) -> None:
        """About ten times a second."""


class Adapters:
    """Of one facility. `makers` are by the dialect's name."""

    def __init__(self, outbox: Outbox) -> None:
        self._outbox = outbox
        self.makers: dict[str, Callable[[Cart], VehicleAdapter]] = {}
        # Until the facility has started, these can say nothing, and that is no fault of theirs.
        self.awaited = {d.name for d in outbox.dialects if type(d).adapters is not Dialect.adapters}
        # A cart that was never heard is stopped in every dialect, so it may have several.
        self._made: dict[tuple[Cart, str], VehicleAdapter] = {}

    def complete(self, cart: Cart, uplink: Uplink, retained: bool) -> Dropped | None:
        result = self._call(cart, uplink.dialect, lambda each: each.complete(uplink, retained))
        return result if isinstance(result, Dropped) else None

    def heard(self, cart: Cart, uplink: Uplink, verdict: Verdict, now: Now) -> None:
        current = verdict in (Verdict.CURRENT, Verdict.NEW_SESSION)
        self.run(cart, uplink.dialect, lambda each: each.heard(uplink, current, now), now)

    def run(
        self, cart: Cart, name: str, job: Callable[[VehicleAdapter], _T], now: Now
    ) -> _T | None:
        """None after a fault, which goes into the traffic."""
        if isinstance(result := self._call(cart, name, job), Dropped):
            self._outbox.note_fault(result, now)
            return None
        return result

    def tick(self, now: Now) -> None:
        for cart, name in list(self._made):
            if cart.retired or (cart.dialect and cart.dialect.name != name):
                del self._made[cart, name]
                cart.barred = {}
            else:
                self.run(cart, name, lambda adapter: adapter.tick(now), now)

    def _call(self, cart: Cart, name: str, job: Callable[[VehicleAdapter], _T]) -> _T | Dropped:
        try:
            if (cart, name) not in self._made:
                self._made[cart, name] = self.makers[name](cart)
            return job(self._made[cart, name])
        except Exception as error:
            return fault(self._outbox.dialects[name], error, cart.facility, cart.id)
