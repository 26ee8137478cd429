"""How much charge a way needs."""

from paddock_core.site.way import Way, length_m
from paddock_fleet_server.domain.carts.cart import Cart
from paddock_fleet_server.domain.day.trips import USE_PCT_PER_KM

# A cart leaves the charger with this much more than it needs, though none fills to the brim.
_SPARE_PCT, _FULL_PCT = 5.0, 95.0


def battery_pct(cart: Cart) -> float | None:
    pct = cart.reported.get("battery_pct")
    return pct if isinstance(pct, int | float) else None


def used_pct(cart: Cart, way: Way) -> float:
    return _used_over(cart, length_m(way))


def _used_over(cart: Cart, distance_m: float) -> float:
    """By the limit, or by its own last round if that used more."""
    per_km: float = max(cart.limits.use_pct_per_km, cart.memory.get(USE_PCT_PER_KM, 0.0))
    return per_km * distance_m / 1000


def needed_pct(cart: Cart, way: Way) -> float:
    """To come home above the battery alarm."""
    return used_pct(cart, way) + cart.limits.low_battery_pct


def charged_pct(cart: Cart, way: Way) -> float:
    return _charged_over(cart, length_m(way))


def _charged_over(cart: Cart, distance_m: float) -> float:
    return min(_used_over(cart, distance_m) + cart.limits.low_battery_pct + _SPARE_PCT, _FULL_PCT)


def is_charged_again(cart: Cart, distance_m: float) -> bool:
    """For another round as long as the last."""
    return (battery_pct(cart) or 0.0) >= _charged_over(cart, distance_m)


def would_be_low(cart: Cart, left_m: float) -> bool:
    return (battery_pct(cart) or 0.0) - _used_over(cart, left_m) < cart.limits.low_battery_pct


def gets_round(cart: Cart, way: Way) -> bool:
    """On its reserve, where it cannot charge first."""
    return (battery_pct(cart) or 0.0) >= used_pct(cart, way) + _SPARE_PCT


def is_low(cart: Cart, way: Way) -> bool:
    pct = battery_pct(cart)
    return pct is not None and pct < min(needed_pct(cart, way), _FULL_PCT)
