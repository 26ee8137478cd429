"""The one judgement of what a cart is doing. The API gives it out, and the pages only show it."""

from collections.abc import Callable
from enum import StrEnum, auto

from paddock_fleet_server.domain.carts.cart import Cart
from paddock_fleet_server.domain.carts.stop_states import StopState


class CartState(StrEnum):
    RETIRED = auto()
    MOVING_UNDER_STOP = auto()
    STOP_REFUSED = auto()
    STOP_UNCONFIRMED = auto()
    NEVER_CONNECTED = auto()
    OFFLINE = auto()
    BRAKING = auto()
    DRIVING = auto()
    RESUMING = auto()
    STOPPED = auto()
    HALTED = auto()
    NO_POSITION = auto()
    SPEED_UNKNOWN = auto()
    STANDING = auto()


_C, _S = CartState, StopState
_IN_DOUBT = _S.UNCONFIRMED, _S.RESTARTED, _S.MOVING


def _still_moves(cart: Cart, now_s: float) -> bool:
    if cart.stop_state is not _S.MOVING or not cart.online:
        return False
    return cart.in_motion or cart.fresh_position(now_s) is not None


# The first row that holds at that time is the cart's state.
ROWS: tuple[tuple[CartState, Callable[[Cart, float], bool]], ...] = (
    (_C.RETIRED, lambda cart, _: cart.retired),
    (_C.MOVING_UNDER_STOP, _still_moves),
    (_C.STOP_REFUSED, lambda cart, _: cart.stop_state is _S.REFUSED),
    (_C.STOP_UNCONFIRMED, lambda cart, _: cart.stop_state in _IN_DOUBT),
    (_C.NEVER_CONNECTED, lambda cart, _: cart.dialect is None),
    (_C.OFFLINE, lambda cart, _: not cart.online),
    (_C.BRAKING, lambda cart, now_s: cart.stop_state is _S.CONFIRMED and cart.moves(now_s)),
    (_C.DRIVING, Cart.moves),
    (_C.RESUMING, lambda cart, _: cart.stop_state is _S.RESUMING),
    (_C.STOPPED, lambda cart, _: cart.stop_state is _S.CONFIRMED),
    (_C.HALTED, lambda cart, _: cart.halted),
    (_C.NO_POSITION, lambda cart, now_s: cart.fresh_position(now_s) is None),
    (_C.SPEED_UNKNOWN, lambda cart, now_s: cart.speed_mps(now_s) is None),
    (_C.STANDING, lambda *_: True),
)


def state_of(cart: Cart, now_s: float) -> CartState:
    return next(state for state, holds in ROWS if holds(cart, now_s))
