"""The carts of a day, stepped together. Whoever hosts them carries their messages."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from paddock_core.scan import Scan
from paddock_core.settings.change import changed
from paddock_core.signals import Odometry, Velocity
from paddock_core.site.route import RouteOrders, RoutePhase, RouteState
from paddock_ros import topics
from paddock_ros.channels import Channel
from paddock_ros.component import Component
from paddock_sim.fleet.plan import FACILITY, CartPlan, Plan
from paddock_sim.fleet.scanners import Scanners
from paddock_sim.route.kinematic_cart import PERIOD_S
from paddock_sim.route.simulated_cart import CartParts
from paddock_sim.vehicle.scanner import REACH_M

STEPS_A_SECOND = round(1 / PERIOD_S)
_MISSION_PERIOD_S = 0.5
_NAP_S, _SETTLE_S = 8.0, 2.0
# The mission measures its receiver's scatter by the number of fixes, until it is next to nothing.
_WARM_UP_S = 120.0
# No part fails here, and these would take a nap for a failure.
_PATIENT = {"route.silent_after_s": 10, "route.fix_timeout_s": 10, "site.fix_rate_hz": 1}
_CHARGER_M = 2.0
_STILL = Velocity()
_NEWS: tuple[Channel[Any], ...] = topics.ESTOP, topics.RESUME, topics.PROCEED, topics.ROUTE_MAP


class ClubCart(CartParts):
    """Each second the body steps four times, the mission twice (four by a merge), the bridge once.

    While the cart stands and nothing happens to it, body and mission nap: a step would give them
    the inputs of the last, so one in `_NAP_S` keeps those fresh. The bridge never naps.
    """

    def __init__(self, plan: Plan, number: int, boot_id: str) -> None:
        self.plan: CartPlan = plan.carts[number]
        who = {"fleet.facility": FACILITY, "fleet.cart": self.plan.name}
        settings = changed(
            plan.settings, _PATIENT | who | {"site.battery_pct": self.plan.charge_pct}
        )
        super().__init__(settings, plan.carried, self.plan.start, boot_id)
        self.number, self.state, self.orders = number, RouteState(), RouteOrders()
        self.inbox: list[tuple[Channel[Any], Any]] = []
        self.charged_pct = self.charged_s = self.due_s = 0.0
        self.ran_flat = False
        self.scan: Scan | None = None
        self.scan_m = 0.0  # how far `scan` has looked
        self._awake_until_s = _SETTLE_S
        self.bus.subscribe(topics.ROUTE_STATE, self._on_state)
        self.bus.subscribe(topics.ROUTE_ORDERS, self._on_orders)
        for channel in _NEWS:
            self.bus.subscribe(channel, self._wake)

    def drive(self, now_s: float, naps: bool) -> None:
        body = self.body
        self.bus.now_s = now_s
        self._tick(body, now_s)
        if body.speed_mps:
            self._wake()  # until a fix has told where it halts
        if self.route.wants_scan:
            if self.scan is not None:
                self.bus.publish(topics.SCAN, self.scan)
        elif now_s % _MISSION_PERIOD_S:
            self.due_s = now_s
            return
        self._tick(self.route, now_s)
        if not naps or now_s < self._awake_until_s or self._counts_time():
            self.due_s = now_s
        else:
            nap_s = _NAP_S if now_s > _WARM_UP_S else 1.0
            self.due_s = min(math.floor(now_s) + nap_s, body.gives_up_s)

    def talk(self, now_s: float, ticks: bool) -> None:
        """Give the bridge what has arrived."""
        bus, bridge, body = self.bus, self.bridge, self.body
        bus.now_s = now_s
        if body.now_s != now_s:
            bridge.receive(topics.ODOM, Odometry(now_s, body.pose, _STILL), now_s)
        if self.inbox:
            inbox, self.inbox = self.inbox, []
            for channel, value in inbox:
                bus.publish(channel, value)
        if ticks:
            self._tick(bridge, now_s)

    def _counts_time(self) -> bool:
        """Whether the mission or the bridge waits for a moment, which a nap would put off."""
        phase = self.state.phase
        if phase is RoutePhase.DRIVING:
            return self.route.wants_scan or self.body.gives_up_s == math.inf
        return phase is RoutePhase.HELD and self.orders.released

    def _tick(self, part: Component, now_s: float) -> None:
        for channel, value in part.tick(now_s):
            self.bus.publish(channel, value)

    def _on_state(self, state: RouteState) -> None:
        if state.phase is not self.state.phase:
            self._wake()
        self.state = state

    def _on_orders(self, orders: RouteOrders) -> None:
        if orders is not self.orders:
            self.orders = orders
            self._wake()

    def _wake(self, _: object = None) -> None:
        self.due_s, self._awake_until_s = 0.0, self.bus.now_s + _SETTLE_S


class Club:
    """`poses` has each true rear axle, as x, y and yaw. Without `naps` every cart always steps."""

    def __init__(self, plan: Plan, boot_id: Callable[[int], str], naps: bool = True) -> None:
        self._plan, self._naps, self._steps = plan, naps, 0
        self.carts = [ClubCart(plan, number, boot_id(number)) for number in range(len(plan.carts))]
        self.poses = np.array([(*cart.start.point, cart.start.yaw) for cart in plan.carts])
        self._scanners = Scanners(plan.settings.vehicle, self.poses)
        self._charge_pct = 100 / 60 / plan.settings.site.charge_min * PERIOD_S
        self.now_s = 0.0

    def step(self) -> list[ClubCart]:
        """Those that have moved. All scan before any moves, so a scan is one step old."""
        self.now_s = now_s = self._steps / STEPS_A_SECOND
        ticks = self._steps % STEPS_A_SECOND == 0
        self._steps += 1
        stirred, moved = self._scanners.stirred.tolist(), []
        for cart in self.carts:
            body = cart.body
            if cart.due_s <= now_s or (body.goal and stirred[cart.number]):
                before = body.pose
                if body.goal:
                    self._look(cart, stirred[cart.number])
                cart.drive(now_s, self._naps)
                if body.pose is not before:
                    moved.append(cart)
                if not body.speed_mps:
                    self._charge(cart)
            if ticks or cart.inbox:
                cart.talk(now_s, ticks)
        if moved:
            self._place(moved)
        return moved

    def _look(self, cart: ClubCart, stirred: bool) -> None:
        body, scan = cart.body, cart.scan
        within_m = REACH_M if cart.route.wants_scan else body.guard.reach_m
        if not self._naps:
            within_m = math.inf
        if stirred or within_m != cart.scan_m or not self._naps:
            self._scanners.stirred[cart.number] = False
            cart.scan_m, cart.scan = (
                within_m,
                self._scanners.scan(cart.number, within_m, self.now_s - PERIOD_S),
            )
            body.see(cart.scan)
        elif scan is not None:
            stamp_s = self.now_s - PERIOD_S
            cart.scan = Scan(stamp_s, scan.first_rad, scan.step_rad, scan.reach_m, scan.ranges_m)

    def _charge(self, cart: ClubCart) -> None:
        body = cart.body
        cart.ran_flat |= body.charge_pct <= 0
        if body.charge_pct < 100 and any(
            math.dist(body.pose.point, point) <= _CHARGER_M for point in self._plan.chargers
        ):
            more_pct = min(self._charge_pct, 100 - body.charge_pct)
            body.charge_pct += more_pct
            cart.charged_pct += more_pct
            cart.charged_s = cart.due_s = self.now_s

    def _place(self, moved: list[ClubCart]) -> None:
        flags = np.zeros(len(self.carts), bool)
        for cart in moved:
            pose = cart.body.pose
            self.poses[cart.number], flags[cart.number] = (pose.x, pose.y, pose.yaw), True
        self._scanners.note(flags)
