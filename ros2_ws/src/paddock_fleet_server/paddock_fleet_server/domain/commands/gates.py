"""Says why a command must wait. An emergency stop is never asked about."""

from enum import StrEnum

from paddock_fleet_protocol.definition import CommandName
from paddock_fleet_server.domain.carts.cart import Cart
from paddock_fleet_server.domain.commands.errands import ERRANDS
from paddock_fleet_server.domain.records import Args

# In the order in which a cart that has forgotten them needs them.
SETTINGS = (CommandName.LOAD_MAP, CommandName.SET_COURSE, CommandName.SET_SPEED_REDUCTION)


class Withheld(StrEnum):
    UNKNOWN_DIALECT = "unknown_dialect"
    OFFLINE = "offline"
    NO_POSITION = "no_position"
    SPEED_UNKNOWN = "speed_unknown"
    MOVING = "moving"
    IN_HOLE = "in_hole"
    ENDING_ROUND = "ending_round"


def gate(cart: Cart, name: str, now_s: float, at_hole_boundary: bool = False) -> str | None:
    if cart.dialect is None:
        return Withheld.UNKNOWN_DIALECT
    # Before speed: a cart that lost its link while parked may be driving by now.
    if not cart.online:
        return Withheld.OFFLINE
    changes_the_way = name != CommandName.SET_SPEED_REDUCTION
    if name not in SETTINGS or (changes_the_way and at_hole_boundary):
        return None
    position = cart.position_within(cart.limits.speed_fresh_s, now_s)
    if position is None or cart.position_session != cart.session.number:
        return Withheld.NO_POSITION
    if position.speed_mps is None:
        return Withheld.SPEED_UNKNOWN
    if not cart.stands_still(now_s):
        return Withheld.MOVING
    return Withheld.IN_HOLE if changes_the_way and position.hole is not None else None


def bar(cart: Cart, name: str, args: Args) -> str | None:
    """Why the command is dropped, and not kept for later. A round may always be ended."""
    ends_round = name == CommandName.SET_COURSE and args["course"] is None
    return None if ends_round else cart.barred.get(name)


def supports(cart: Cart, name: str) -> bool:
    if name in ERRANDS:
        return supports(cart, CommandName.SET_COURSE) or supports(cart, CommandName.SET_WAY)
    return cart.dialect is None or cart.dialect.can(name, cart.features)
