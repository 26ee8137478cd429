"""Carries out `go_home` and `charge`."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from paddock_core.errors import InputError
from paddock_fleet_server.domain.carts.cart import Cart, TrackedCommand
from paddock_fleet_server.domain.commands.command_states import CommandEvent
from paddock_fleet_server.domain.commands.courses import listed
from paddock_fleet_server.domain.commands.errands import Errand
from paddock_fleet_server.domain.commands.sender import CommandSender
from paddock_fleet_server.domain.day.charge import battery_pct
from paddock_fleet_server.domain.day.queues import MOVES_UP
from paddock_fleet_server.domain.day.round_book import RoundBook
from paddock_fleet_server.domain.day.routing import Routing
from paddock_fleet_server.domain.day.sighting import Sightings
from paddock_fleet_server.domain.day.trip import Goal, Trip
from paddock_fleet_server.domain.day.trips import Trips
from paddock_fleet_server.domain.records import Now, RoundState


@dataclass(eq=False)
class Errands:
    _sender: CommandSender
    _book: RoundBook
    _trips: Trips
    _sightings: Sightings
    _routing: Callable[[], Routing]  # an InputError while there is no map

    def trip_for(self, cart: Cart, name: str, by: str, now: Now) -> Trip:
        """An InputError if there can be none."""
        routing, sighting, last = self._routing(), self._sightings[cart], self._trips.get(cart)
        sighting.update(routing.roads, now.s)
        if cart.barred:
            raise InputError(next(iter(cart.barred.values())))
        trip = Trip(goal=Goal.HOME, by=by, home=last.home if last else None)
        if name == Errand.CHARGE:
            charger = routing.free_charger(sighting)
            # A vehicle that the server steers need not have a scanner to queue by.
            queues = cart.dialect is not None and not cart.dialect.traits.driven_by_server
            for other in routing.parked_on(routing.first(sighting, charger), cart):
                if not (queues and self._book.leaving(other.id, now)):
                    raise InputError(f"{other.id} is parked in its way")
            trip.goal, trip.charger = Goal.CHARGER, charger.name
        else:
            _, trip.home = routing.through(sighting, (), (), trip.home)
        return trip

    def give(self, cart: Cart, command: TrackedCommand, now: Now) -> None:
        name, by = command.record.name, command.record.issued_by
        last, reason = self._trips.get(cart), f"{by} gave {name}"
        try:
            trip = self.trip_for(cart, name, by, now)
        except InputError as error:
            self._sender.fire(command, CommandEvent.REJECTED, str(error), now)
            return
        self.cancel_rounds(cart, reason, now, name == Errand.GO_HOME)
        cart.memory.pop(MOVES_UP, None)
        if not cart.held:
            cart.give_leave()
        if last and last.goal is trip.goal is Goal.HOME and not last.courses:
            trip = last  # it is on its way there, and need not halt for the same way again
            self._trips.save(cart)
        else:
            self._trips.begin(cart, trip, now)
        self._sender.take_place(cart, command, now)
        self._sender.fire(command, CommandEvent.DEFERRED, "it has yet to take its way", now)

    def cancel_rounds(self, cart: Cart, reason: str, now: Now, also_next: bool = False) -> None:
        """The one under way, and with `also_next` those whose request has begun to leave."""
        for each in self._book.of(cart.id):
            begun = also_next and each.group_start_ms <= now.wall_ms
            if each.state is not RoundState.SCHEDULED or begun:
                self._book.end(each.id, RoundState.CANCELLED, reason, self._trips.get(cart), now)

    def order(self, carts: Iterable[Cart], name: str) -> list[Cart]:
        """The lowest get the free chargers."""
        if name != Errand.CHARGE:
            return list(carts)
        return sorted(carts, key=lambda cart: 101 if (pct := battery_pct(cart)) is None else pct)

    def warnings(self, carts: Sequence[Cart]) -> list[str]:
        named = {
            "Stopped, so they go only after a resume": [c.id for c in carts if c.held],
            "Paused, so they go only after go_on": [
                cart.id for cart in carts if cart.reported.get("paused") is True
            ],
            "They have a later round, which stays scheduled": [
                cart.id for cart in carts if self._book.has(cart.id)
            ],
        }
        return [f"{words}: {listed(ids)}." for words, ids in named.items() if ids]
