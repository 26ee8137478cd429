"""What a touring robot knows of itself, each thing only for as long as it is fresh."""

import math
from functools import partial

from paddock_core.battery import charge_pct
from paddock_core.geometry import Pose
from paddock_core.scan import Scan
from paddock_core.settings import Settings
from paddock_core.signals import Battery, Health, Level, StampedPose, Stops
from paddock_core.site.route import RouteOrders
from paddock_missions.locating.localization import LostStop
from paddock_missions.locating.locator import Locator
from paddock_missions.permit import Permit
from paddock_ros import topics
from paddock_ros.component import Component

# The battery reports once a second, and on some vehicles never.
_FIRST_READING_S = 3.0


class Senses:
    def __init__(self, mission: Component, settings: Settings) -> None:
        self._mission, self._settings = mission, settings
        self.locator = Locator(settings)
        self._lost = LostStop(mission, self.locator, settings)
        self._started, self._stops = False, Stops()
        self._scan: Scan | None = None
        self._battery = Battery(-math.inf, None)
        self._reading_due_s = math.inf
        self._permit = Permit(settings.route.silent_after_s)
        mission.listen(topics.ODOM, self.locator.hear_odometry)
        mission.listen(topics.MAP_POSE, self._on_map_pose)
        mission.listen(topics.SCAN, self._on_scan)
        mission.listen(topics.BATTERY, self._on_battery)
        mission.listen(topics.ROUTE_ORDERS, self._on_orders)
        mission.listen(topics.MOTION_HEALTH, self._on_controller)
        mission.listen(topics.STOPS, partial(setattr, self, "_stops"))
        mission.listen(topics.START, self._on_start)
        mission.listen(topics.RESET, self._lost.clear)
        mission.listen(topics.RESUME, self._lost.clear)

    @property
    def speed_share(self) -> float:
        return self._permit.speed_share

    def charge_pct(self) -> float | None:
        return charge_pct(self._battery, self._settings.fleet, self._mission.now_s)

    def fault(self) -> str:
        """Why the robot has been stopped as lost, if it has."""
        in_fleet = self._settings.fleet.broker
        return self._lost.check(self._permit.orders.released if in_fleet else self._started)

    def view(self) -> tuple[Scan, Pose] | str:
        """The newest scan and where it was made, or why the robot may not drive."""
        settings, permit, now_s = self._settings, self._permit, self._mission.now_s
        reason = permit.bridge_objection(now_s) or permit.fleet_objection()
        if reason and settings.fleet.broker:
            return reason
        if not (self._started or settings.fleet.broker):
            return "waiting for START"
        if not self.speed_share * settings.vehicle.top_speed_mps >= settings.tracker.creep_mps:
            return "the speed reduction leaves no speed"
        if reason := permit.controller_objection(now_s):
            return reason
        if self._scan is None or not (pose := self.locator.pose_at(self._scan.stamp_s, now_s)):
            return "no fresh scan"
        self._reading_due_s = min(self._reading_due_s, now_s + _FIRST_READING_S)
        if self._battery.stamp_s == -math.inf and now_s < self._reading_due_s:
            return "no battery reading yet"
        return self._scan, pose

    def _on_start(self, _: None) -> None:
        if self._stops.latched:
            self._mission.log(Level.WARN, f"START refused: stopped by {self._stops.describe()}")
        else:
            self._started = True

    def _on_map_pose(self, fix: StampedPose) -> None:
        if self.locator.hear_map_pose(fix, self._mission.now_s):
            self._mission.emit(topics.MAP_TO_ODOM, self.locator.map_to_odom)

    def _on_scan(self, scan: Scan) -> None:
        self._scan = scan

    def _on_battery(self, battery: Battery) -> None:
        self._battery = battery

    def _on_orders(self, orders: RouteOrders) -> None:
        self._permit.hear_orders(orders, self._mission.now_s)

    def _on_controller(self, health: Health) -> None:
        self._permit.hear_controller(health, self._mission.now_s)
