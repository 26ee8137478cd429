"""Whether the fleet and the controller let a route or a tour drive, and how fast."""

import math
from collections.abc import Callable

from paddock_core.geometry import clamp
from paddock_core.signals import Health
from paddock_core.site.route import RouteOrders
from paddock_ros import topics
from paddock_ros.component import Component


class Permit:
    """Each objection is a reason to halt, or None."""

    def __init__(
        self,
        mission: Component,
        silent_after_s: float,
        on_course: Callable[[], None] = lambda: None,
    ) -> None:
        self.orders, self._controller = RouteOrders(), Health(False)
        self._mission, self._silent_after_s, self._on_course = mission, silent_after_s, on_course
        self._orders_s = self._controller_s = -math.inf
        mission.listen(topics.ROUTE_ORDERS, self._on_orders)
        mission.listen(topics.MOTION_HEALTH, self._on_controller)

    @property
    def speed_share(self) -> float:
        """What the fleet's reduction leaves of every speed."""
        return clamp(1 - self.orders.speed_reduction_pct / 100, 0.0, 1.0)

    def bridge_objection(self) -> str | None:
        silent = self._mission.now_s - self._orders_s > self._silent_after_s
        return "the fleet bridge is silent" if silent else None

    def fleet_objection(self) -> str | None:
        return None if self.orders.released else "waiting for a resume"

    def controller_objection(self) -> str | None:
        if self._mission.now_s - self._controller_s > self._silent_after_s:
            return "the controller is silent"
        if self._controller.ok:
            return None
        return self._controller.reason or "the controller is not ready"

    def _on_orders(self, orders: RouteOrders) -> None:
        before, self.orders, self._orders_s = self.orders, orders, self._mission.now_s
        if orders.task != before.task:
            self._on_course()

    def _on_controller(self, health: Health) -> None:
        self._controller, self._controller_s = health, self._mission.now_s
