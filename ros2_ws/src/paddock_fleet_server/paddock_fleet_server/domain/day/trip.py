"""Where the server is taking a cart. It is stored with the cart, and so outlasts a restart."""

from enum import StrEnum, auto

import msgspec

from paddock_core.site.way import Way
from paddock_fleet_server.domain.carts.cart import Cart

_MEMORY = "trip"


class Goal(StrEnum):
    HOME = auto()
    CHARGER = auto()


class Trip(msgspec.Struct, kw_only=True):
    """Through `courses`, and on to `goal`. On a map with no home, it ends with the last course."""

    goal: Goal
    by: str
    round_id: str | None = None
    courses: list[str] = []  # those not yet played to their end
    begun_m: float | None = None  # how far along the first of them it has played
    home: str | None = None
    charger: str | None = None

    outdated: bool = True  # it needs a new way
    way_id: str = ""
    legs: Way = ()
    at_m: float = 0.0
    leg: int = 0  # those before it are finished
    by_courses: bool = False  # the cart gets one course at a time
    given_leg: int = -1  # whose course it has been given
    charge_judged: bool = False  # whether it goes home by a charger
    arrived: bool = False  # at its charger
    hindrance: str | None = None  # why no way can be planned

    moved: bool = False
    distance_m: float = 0.0  # of its whole round
    left_at_m: float = 0.0  # the same, when this trip began
    used_pct: float | None = None
    hole: tuple[str, int, int] | None = None  # its course and number, and when it was entered
    holes_done: int = 0
    playing_s: float | None = None  # since the first hole, but for the time under a stop


def stored_trip(cart: Cart) -> Trip | None:
    return msgspec.convert(cart.memory.get(_MEMORY), Trip | None)


def store_trip(cart: Cart, trip: Trip | None) -> None:
    if trip is None:
        cart.memory.pop(_MEMORY, None)
    else:
        cart.memory[_MEMORY] = msgspec.to_builtins(trip)
    cart.save()
