"""For a tick that is done in short steps."""

from collections.abc import Iterable

from paddock_fleet_server.domain.carts.cart import Cart
from paddock_fleet_server.domain.records import Now


def in_groups(carts: Iterable[Cart], size: int) -> list[list[Cart]]:
    listed = list(carts)
    return [listed[start : start + size] for start in range(0, len(listed), size)]


def next_due_s(due_s: float, period_s: float, now: Now) -> float:
    """Keep the beat, but make up for no cycle that a stall has missed."""
    return due_s + period_s if now.s < due_s + period_s else now.s + period_s
