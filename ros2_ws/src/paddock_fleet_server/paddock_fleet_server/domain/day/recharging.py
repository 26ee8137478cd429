"""Takes a cart that would come home low by a free charger first."""

from paddock_fleet_server.domain.day.charge import battery_pct, is_charged_again, would_be_low
from paddock_fleet_server.domain.day.planners import homes_passed
from paddock_fleet_server.domain.day.routing import Routing
from paddock_fleet_server.domain.day.sighting import Sighting
from paddock_fleet_server.domain.day.trip import Goal, Trip
from paddock_maps.roads.network import Berth, NoWayError

# A cart whose charge has not risen in this time goes home as it is.
_DEAD_S = 600.0


def changes_goal(routing: Routing, sighting: Sighting, trip: Trip, now_s: float) -> bool:
    """Of a round that is past its last hole. If so, the trip needs a new way."""
    cart = sighting.cart
    if trip.goal is Goal.CHARGER:
        if not _leaves_charger(routing, sighting, trip, now_s):
            return False
        trip.goal, trip.charger = Goal.HOME, None
        return True
    # It is decided once, at the last hole. Later the charger may lie behind it.
    if trip.charge_judged or cart.way is None or battery_pct(cart) is None:
        return False
    trip.charge_judged = True
    if not would_be_low(cart, cart.way.left_m) or not (charger := _on_its_way(routing, sighting)):
        return False
    trip.goal, trip.charger = Goal.CHARGER, charger.name
    return True


def _leaves_charger(routing: Routing, sighting: Sighting, trip: Trip, now_s: float) -> bool:
    cart = sighting.cart
    if not trip.arrived:
        # The queue at home may have grown past the charger, or past the turning to it.
        ahead = () if trip.outdated else trip.legs[trip.leg :]
        return trip.hindrance is not None or bool(routing.parked_on(ahead, cart))
    taken_away = sighting.stands and sighting.charger is None
    dead = cart.reported.get("charging") is False and now_s - sighting.here_from_s >= _DEAD_S
    return taken_away or dead or is_charged_again(cart, trip.distance_m)


def _on_its_way(routing: Routing, sighting: Sighting) -> Berth | None:
    """Not one behind the carts that wait at home, and not one with no way home."""
    network = routing.roads.network
    homes = [spot for home in network.homes for spot in home.spots]
    usable = [
        berth
        for berth, way in routing.chargers(sighting)
        if not homes_passed(network, way) and network.way_to(berth.spots, homes) is not None
    ]
    try:
        return routing.free_charger(
            sighting, lambda way: not routing.parked_on(way, sighting.cart), usable
        )
    except NoWayError:
        return None
