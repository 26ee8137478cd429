"""Whether the fleet and the controller let a route or a tour drive, and how fast."""

import math

from paddock_core.geometry import clamp
from paddock_core.signals import Health
from paddock_core.site.route import RouteOrders


class Permit:
    """Each objection is a reason to halt, or None."""

    def __init__(self, silent_after_s: float) -> None:
        self.orders = RouteOrders()
        self._silent_after_s = silent_after_s
        self._controller = Health(False)
        self._orders_s = self._controller_s = -math.inf

    def hear_orders(self, orders: RouteOrders, now_s: float) -> None:
        self.orders, self._orders_s = orders, now_s

    def hear_controller(self, health: Health, now_s: float) -> None:
        self._controller, self._controller_s = health, now_s

    @property
    def speed_share(self) -> float:
        """What the fleet's reduction leaves of every speed."""
        return clamp(1 - self.orders.speed_reduction_pct / 100, 0.0, 1.0)

    def bridge_objection(self, now_s: float) -> str | None:
        silent = now_s - self._orders_s > self._silent_after_s
        return "the fleet bridge is silent" if silent else None

    def fleet_objection(self) -> str | None:
        return None if self.orders.released else "waiting for a resume"

    def controller_objection(self, now_s: float) -> str | None:
        if now_s - self._controller_s > self._silent_after_s:
            return "the controller is silent"
        if self._controller.ok:
            return None
        return self._controller.reason or "the controller is not ready"
