"""What a touring robot knows of itself, each thing only for as long as it is fresh."""

import math
from functools import partial

from paddock_core.battery import charge_pct
from paddock_core.geometry import Pose
from paddock_core.scan import Scan
from paddock_core.settings import Settings
from paddock_core.signals import Battery, Level, Stops
from paddock_missions.locating.locator import Locator
from paddock_missions.permit import Permit
from paddock_ros import topics
from paddock_ros.component import Component

# The battery reports once a second, and on some vehicles never.
_FIRST_READING_S = 3.0


class Inputs:
    def __init__(self, mission: Component, settings: Settings) -> None:
        self._mission, self._settings = mission, settings
        self.locator = Locator(mission, settings)
        self.permit = Permit(mission, settings.route.silent_after_s)
        self._started, self._stops = False, Stops()
        self._scan: Scan | None = None
        self._battery = Battery(-math.inf, None)
        self._reading_due_s = math.inf
        mission.listen(topics.SCAN, partial(setattr, self, "_scan"))
        mission.listen(topics.BATTERY, partial(setattr, self, "_battery"))
        mission.listen(topics.STOPS, partial(setattr, self, "_stops"))
        mission.listen(topics.START, self._on_start)
        mission.listen(topics.RESET, self.locator.clear_stop)
        mission.listen(topics.RESUME, self.locator.clear_stop)

    def charge_pct(self) -> float | None:
        return charge_pct(self._battery, self._settings.fleet, self._mission.now_s)

    def fault(self) -> str:
        """Why the robot has been stopped as lost, if it has."""
        in_fleet = self._settings.fleet.broker
        return self.locator.stop_if_lost(self.permit.orders.released if in_fleet else self._started)

    def view(self) -> tuple[Scan, Pose] | str:
        """The newest scan and where it was made, or why the robot may not drive."""
        settings, permit, now_s = self._settings, self.permit, self._mission.now_s
        reason = permit.bridge_objection() or permit.fleet_objection()
        if reason and settings.fleet.broker:
            return reason
        if not (self._started or settings.fleet.broker):
            return "waiting for START"
        if not permit.speed_share * settings.vehicle.top_speed_mps >= settings.tracker.creep_mps:
            return "the speed reduction leaves no speed"
        if reason := permit.controller_objection():
            return reason
        if self._scan is None or not (pose := self.locator.pose_at(self._scan.stamp_s)):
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
