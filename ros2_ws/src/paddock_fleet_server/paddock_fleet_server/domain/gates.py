"""Says why a command must wait. An emergency stop is never asked about."""

from enum import StrEnum

from paddock_fleet_protocol.definition import CommandName
from paddock_fleet_server.domain.cart import Cart

# In the order in which a cart that has forgotten them needs them.
SETTINGS = (CommandName.LOAD_MAP, CommandName.SET_COURSE, CommandName.SET_SPEED_REDUCTION)


class Withheld(StrEnum):
    UNKNOWN_DIALECT = "unknown_dialect"
    OFFLINE = "offline"
    MOVING = "moving"


def gate(cart: Cart, name: str, now_s: float, at_hole_boundary: bool = False) -> Withheld | None:
    if cart.dialect is None:
        return Withheld.UNKNOWN_DIALECT
    # Before speed: a cart that lost its link while parked may be driving by now.
    if not cart.online:
        return Withheld.OFFLINE
    if name == CommandName.SET_SPEED_REDUCTION:
        ready = cart.stands_still(now_s)
    elif name in SETTINGS:
        in_hole = cart.position is not None and cart.position.hole is not None
        ready = at_hole_boundary or (cart.stands_still(now_s) and not in_hole)
    else:
        ready = True
    return None if ready else Withheld.MOVING
